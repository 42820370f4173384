package render

import (
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/klogspan/klogspan/internal/explain"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/term"
)

const (
	// screenLines is the height that the text keeps to, at 80 columns or more.
	screenLines = 45
	maxWidth    = 120
	minWidth    = 40
	// glue stands for a space at which a line must not break.
	glue = "\ue000"
)

// A plan says how much goes on the screen. Past inFull, a diagnosis gets one
// sentence; past listed, it is only counted.
type plan struct{ inFull, listed, reasons int }

// Text writes one screen for a terminal.
func Text(w io.Writer, r *explain.Result, o Options) error {
	all := len(r.Diagnoses)
	p := plan{all, all, len(r.Findings) + screenLines}
	if !o.All {
		p = plan{inFull: deserveFull(r, 3), listed: min(len(r.Problems()), 9), reasons: 5}
	}
	lines := layOut(r, o, p)
	for !o.All && len(lines) > screenLines && p.shrink() {
		lines = layOut(r, o, p)
	}
	_, err := io.WriteString(w, strings.Join(lines, "\n")+"\n")
	return err
}

func (p *plan) shrink() bool {
	switch {
	case p.inFull > 2:
		p.inFull--
	case p.reasons > 3:
		p.reasons--
	case p.listed > 4:
		p.listed--
	case p.inFull > 1:
		p.inFull--
	case p.listed > 1:
		p.listed--
	default:
		return false
	}
	return true
}

type page struct {
	Options
	plan
	result *explain.Result
	width  int
	lines  []string
	// namedTrace is true once a trace has been given by its ID alone.
	namedTrace bool
}

func layOut(r *explain.Result, o Options, plan plan) []string {
	p := page{Options: o, plan: plan, result: r, width: min(max(o.Screen.Width, minWidth), maxWidth)}
	style := term.Bold
	if r.Healthy {
		style = term.Green
	}
	for _, sentence := range r.Verdict {
		p.wrap("", "", style, sentence)
	}
	for i, d := range r.Diagnoses[:p.listed] {
		if i <= p.inFull {
			p.gap()
		}
		if i < p.inFull {
			p.full(i+1, d)
		} else {
			p.brief(i+1, d)
		}
	}
	if len(r.Problems()) == 0 && !p.All {
		p.harmless()
	}
	p.timeline()
	p.requests()
	p.startups()
	p.footer()
	return p.lines
}

func (p *page) gap() { p.lines = append(p.lines, "") }

// wrap adds text as lines that start with first, and then with rest.
func (p *page) wrap(first, rest string, style term.Style, text string) {
	// A command stays on one line where it can, so that it can be copied.
	width, parts := p.width-len(rest), strings.Split(term.Safe(text), "`")
	for i := 1; i < len(parts); i += 2 {
		if term.Cells(parts[i]+"``.") <= width {
			parts[i] = strings.ReplaceAll(parts[i], " ", glue)
		}
	}
	for _, line := range term.Wrap(strings.Join(parts, "`"), width) {
		p.lines = append(p.lines, first+p.Screen.Paint(style, strings.ReplaceAll(line, glue, " ")))
		first = rest
	}
}

// labelled adds a line such as "Next: …", unless it has no text.
func (p *page) labelled(indent, label string, style term.Style, text string) {
	const column = len("Ruled out: ")
	if text != "" {
		p.wrap(indent+term.Pad(label, column), indent+strings.Repeat(" ", column), style, text)
	}
}

var severityStyles = map[k8s.Harm]term.Style{
	k8s.Harmless: term.Green, k8s.Minor: term.Bold, k8s.Degraded: term.Yellow, k8s.Failing: term.Red,
}

// clock leaves out the date where all the logs are of one day.
func (p *page) clock(t time.Time) string {
	if sameDay(p.result.Start, p.result.End) {
		return t.Format(time.TimeOnly)
	}
	return t.Format(time.DateOnly) + glue + t.Format(time.TimeOnly)
}

func (p *page) brief(n int, d *explain.Diagnosis) {
	number := fmt.Sprintf("%d. ", n)
	text := fmt.Sprintf("%s [%s,%s%s]", d.Summary, d.Severity, glue, p.clock(d.Start))
	p.wrap(p.Screen.Paint(severityStyles[d.Severity], number), strings.Repeat(" ", len(number)), "", text)
}

func (p *page) full(n int, d *explain.Diagnosis) {
	number := fmt.Sprintf("%d. ", n)
	indent := strings.Repeat(" ", len(number))
	heading, remark := number+blame(d), "("+circumstances(d)+")"
	if term.Cells(heading+" "+remark) <= p.width {
		p.lines = append(p.lines, p.Screen.Paint(severityStyles[d.Severity], heading)+" "+p.Screen.Paint(term.Dim, remark))
	} else {
		p.wrap("", indent, severityStyles[d.Severity], heading)
		p.wrap(indent, indent, term.Dim, remark)
	}
	if !saidInVerdict(p.result, d) {
		p.wrap(indent, indent, "", d.Summary)
	}
	for _, reason := range d.Reasons[:min(len(d.Reasons), p.reasons)] {
		p.wrap(indent+"- ", indent+"  ", "", reason.Text+bracketed(podUID.ReplaceAllString(place(reason.Evidence), "_*/")))
	}
	p.labelled(indent, "Ruled out:", "", ruledOut(d))
	p.labelled(indent, "Could be:", "", alternatives(d))
	if d.Impact.Requests > 0 || len(d.Impact.Statuses) > 0 {
		p.labelled(indent, "Hit:", "", hit(d.Impact))
	}
	p.labelled(indent, "Trace:", term.Dim, p.traceOf(d))
	p.labelled(indent, "Next:", "", d.Next)
	if d.Command != "" { // never wrapped, so that it can be copied
		p.lines = append(p.lines, indent+"Run:       "+p.Screen.Paint(term.Bold, term.Safe(d.Command)))
	}
	if p.All {
		p.findings(indent, d)
	}
}

// podUID is the long part of a path under /var/log/pods. A shell finds the file without it.
var podUID = regexp.MustCompile(`_[0-9a-f-]{32,36}/`)

func bracketed(text string) string {
	if text == "" {
		return ""
	}
	return " [" + text + "]"
}

// traceOf points at the diagnosis in the UI, or else names its worst victim for `klogspan show --trace`.
func (p *page) traceOf(d *explain.Diagnosis) string {
	link := p.diagnosisLink(d)
	if link != "" || len(d.Impact.Worst) == 0 {
		return link
	}
	op := d.Impact.Worst[0].Op
	p.namedTrace = true
	return fmt.Sprintf("%s (%s, %s)", op.Trace, op.What(), term.Duration(op.Length()))
}

func (p *page) findings(indent string, d *explain.Diagnosis) {
	inner := indent + "    "
	for _, f := range d.Findings {
		p.wrap(indent+"  * ", inner, "", fmt.Sprintf("%s [%s, %s]", strings.Join(f.Sentences(), " "), f.Severity, when(f.Start, f.End)))
		for i, e := range f.Evidence {
			label, text := "     ", fmt.Sprintf("%s (%s)", place(e), e.What)
			if i == 0 {
				label = "See: "
			}
			link := p.link(e.Trace)
			if link != "" {
				text += " " + link
			} else if e.Trace.IsValid() {
				text += " trace " + e.Trace.String()
			}
			p.wrap(inner+label, inner+"     ", term.Dim, text)
		}
	}
}

// harmless says what a calm verdict has looked at and cleared.
func (p *page) harmless() {
	var reasons []string
	for _, d := range p.result.Diagnoses {
		reasons = append(reasons, d.ReasonTexts()...)
	}
	if len(reasons) > 0 {
		p.gap()
		p.heading("Harmless", "")
	}
	for _, reason := range reasons[:min(len(reasons), p.reasons)] {
		p.wrap("   - ", "     ", "", reason)
	}
}

func (p *page) footer() {
	r := p.result
	var hints []string
	n := len(r.Problems()) - p.listed
	if n > 0 {
		hints = append(hints, term.Number(n)+" more not shown.")
	}
	if !p.All && len(r.Findings) > 1 {
		hints = append(hints, fmt.Sprintf("--all lists the %s and the timeline.", term.Count(len(r.Findings), "finding")))
	}
	if p.namedTrace {
		hints = append(hints, "`klogspan show PATH --trace ID` draws a trace.")
	}
	if len(r.Notes)+len(hints) > 0 {
		p.gap()
	}
	for _, note := range r.Notes {
		p.wrap("Note: ", "      ", "", note)
	}
	if len(hints) > 0 {
		p.wrap("", "", term.Dim, strings.Join(hints, " "))
	}
}
