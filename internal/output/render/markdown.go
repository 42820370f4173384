package render

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/klogspan/klogspan/internal/explain"
	"github.com/klogspan/klogspan/internal/explain/causes"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/term"
)

// Without --all, a post-mortem keeps to this many of each.
const (
	mostSections = 5
	mostItems    = 10
	mostMoments  = 40
	mostNames    = 5
)

// A document is a post-mortem in the making.
type document struct {
	Options
	strings.Builder
	result *explain.Result
}

// Markdown writes the draft of a post-mortem.
func Markdown(w io.Writer, r *explain.Result, o Options) error {
	doc := &document{Options: o, result: r}
	doc.line("# %s\n", titleOf(r))
	doc.line("**%s**", prose(strings.Join(r.Verdict, " ")))
	if !r.Start.IsZero() {
		doc.line("\n%s", strings.TrimSpace(fmt.Sprintf("Status: %s. The logs run from %s. %s", r.Status, when(r.Start, r.End), trafficSentence(r))))
	}
	doc.sources()
	inFull := r.Diagnoses
	if !o.All {
		inFull = inFull[:deserveFull(r, mostSections)]
	}
	for i, d := range inFull {
		doc.diagnosis(i+1, d)
	}
	doc.timeline(inFull)
	doc.others(r.Problems()[min(len(inFull), len(r.Problems())):])
	doc.figures()
	for _, note := range r.Notes {
		doc.line("\n> %s", prose(note))
	}
	_, err := io.WriteString(w, doc.String())
	return err
}

func titleOf(r *explain.Result) string {
	problems := r.Problems()
	if len(problems) == 0 {
		return "Control plane check"
	}
	return "Control plane incident of " + problems[0].Start.Format(time.DateOnly)
}

func (doc *document) line(format string, args ...any) { fmt.Fprintf(doc, format+"\n", args...) }

// item adds "- **Label:** text", unless it has no text.
func (doc *document) item(label, markdown string) {
	if markdown != "" {
		doc.line("- **%s:** %s", label, markdown)
	}
}

// sources says which logs the document rests on.
func (doc *document) sources() {
	if len(doc.result.Sources) > 0 {
		doc.line("\nLogs read:\n")
		doc.list(each(doc.result.Sources, prose))
	}
}

// list writes the first few items, or with --all every one.
func (doc *document) list(items []string) {
	for i, item := range items {
		if i == mostItems && !doc.All {
			doc.line("- %s more not shown; `--all` lists them.", term.Number(len(items)-i))
			return
		}
		doc.line("- %s", item)
	}
}

func (doc *document) diagnosis(n int, d *explain.Diagnosis) {
	label := "Root cause"
	if d.RootCause == k8s.Unknown {
		label = "Cause unknown"
	}
	doc.line("\n## %d. %s: %s\n", n, label, prose(d.Title))
	if !saidInVerdict(doc.result, d) {
		doc.line("%s\n", prose(d.Summary))
	}
	doc.item("Diagnosis", term.Code(blame(d))+" ("+prose(circumstances(d))+")")
	doc.item("Requests hit", prose(hit(d.Impact)))
	doc.item("Users hit", names(d.Impact.Users))
	doc.item("Namespaces hit", names(d.Impact.Namespaces))
	link := doc.diagnosisLink(d)
	if link != "" {
		doc.item("Trace", "<"+link+">")
	}
	if len(d.Reasons) > 0 {
		doc.line("\n### Evidence\n")
	}
	for _, reason := range d.Reasons {
		doc.line("- %s%s", prose(reason.Text), doc.source(reason.Evidence))
	}
	doc.item("Ruled out", prose(ruledOut(d)))
	doc.item("Not ruled out", prose(alternatives(d)))
	if d.Next != "" {
		doc.line("\n### Next step\n\n%s", prose(d.Next))
	}
	if d.Command != "" {
		doc.line("\n```sh\n%s\n```", d.Command)
	}
	if !doc.All {
		return
	}
	doc.line("\n### Findings\n")
	for _, f := range d.Findings {
		doc.line("- %s (%s, %s)", prose(strings.Join(f.Sentences(), " ")), f.Severity, when(f.Start, f.End))
		for _, e := range f.Evidence[:min(1, len(f.Evidence))] {
			doc.line("  See:%s", doc.source(e))
		}
	}
}

func names(counts []causes.Count) string {
	var parts []string
	for _, c := range counts[:min(len(counts), mostNames)] {
		parts = append(parts, fmt.Sprintf("%s (%s)", term.Code(c.Name), term.Number(c.Count)))
	}
	rest := len(counts) - len(parts)
	if rest > 0 {
		parts = append(parts, "and "+term.Number(rest)+" more")
	}
	return strings.Join(parts, ", ")
}

// source returns " (`file:line`)", as a link if there is a UI.
func (doc *document) source(e explain.Evidence) string {
	if e.File == "" {
		return ""
	}
	link := doc.link(e.Trace)
	if link != "" {
		return fmt.Sprintf(" ([%s](<%s>))", term.Code(place(e)), link)
	}
	return " (" + term.Code(place(e)) + ")"
}

// timeline keeps to the diagnoses that have a section, and the starts and stops of their time.
func (doc *document) timeline(diagnoses []*explain.Diagnosis) {
	moments := doc.result.Timeline
	if !doc.All && len(diagnoses) > 0 {
		moments = slices.DeleteFunc(slices.Clone(moments), func(m explain.Moment) bool {
			return !slices.ContainsFunc(diagnoses, func(d *explain.Diagnosis) bool { return belongsWith(m, d) })
		})
	}
	if len(moments) == 0 {
		return
	}
	layout := time.TimeOnly
	if !sameDay(moments[0].Time, moments[len(moments)-1].Time) {
		layout = time.DateTime
	}
	rows := [][]string{{"UTC", "Where", "What"}}
	for _, m := range moments {
		rows = append(rows, []string{m.Time.Format(layout), m.Server, m.What})
	}
	left := len(moments) - mostMoments
	if left > 0 && !doc.All {
		rows = slices.Replace(rows, 1+mostMoments/2, len(rows)-mostMoments/2, []string{"…", "", term.Number(left) + " more; `--all` lists them."})
	}
	doc.line("\n## Timeline\n")
	doc.table(rows)
}

func belongsWith(m explain.Moment, d *explain.Diagnosis) bool {
	if m.DiagnosisID != "" && m.Kind != explain.MomentElection {
		return m.DiagnosisID == d.ID
	}
	const margin = 10 * time.Second
	return m.Time.After(d.Start.Add(-margin)) && m.Time.Before(d.End.Add(margin))
}

func (doc *document) others(diagnoses []*explain.Diagnosis) {
	if len(diagnoses) == 0 {
		return
	}
	doc.line("\n## Also in these logs\n")
	doc.list(each(diagnoses, func(d *explain.Diagnosis) string { return prose(d.Summary + " (" + circumstances(d) + ")") }))
}

func (doc *document) figures() {
	r := doc.result
	shares, startups := doc.limits(r)
	if r.Time.Requests > 0 {
		doc.line("\n## Where the slow time went\n\n%s.\n", prose(timeHeading(r.Time)))
		for _, row := range shareRows(r.Time, shares) {
			doc.item(strings.ToUpper(row.label[:1])+row.label[1:], prose(row.shares))
		}
	}
	if doc.All && len(r.Startups.Rows) > 0 || slices.ContainsFunc(r.Startups.Rows, standsOut) {
		rows, legend := startupRows(r.Startups, startups)
		doc.line("\n## Startups\n")
		doc.table(rows)
		if legend != "" {
			doc.line("\n(%s)", prose(legend))
		}
	}
}

func (doc *document) table(rows [][]string) {
	for i, row := range rows {
		for _, cell := range row {
			fmt.Fprintf(doc, "| %s ", inTable(cell))
		}
		doc.line("|")
		if i == 0 {
			doc.line("%s|", strings.Repeat("|---", len(row)))
		}
	}
}
