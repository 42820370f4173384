// Package diff writes what changed between two sets of logs.
package diff

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/klogspan/klogspan/internal/compare"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/output/grid"
	"github.com/klogspan/klogspan/internal/term"
)

// A View is what is to be shown.
type View struct {
	*compare.Result
	// All lists every change, and not one screen of them.
	All    bool
	Screen term.Screen
}

// Formats holds the ways to write a View, by their names.
var Formats = map[string]func(io.Writer, View) error{
	"text":     func(w io.Writer, v View) error { return v.write(w, &grid.Page{Screen: v.Screen}) },
	"markdown": func(w io.Writer, v View) error { return v.write(w, &grid.Page{Markdown: true}) },
	"json":     writeJSON,
}

func (v View) write(w io.Writer, p *grid.Page) error {
	p.Say(term.Bold, "%s", headline(v.Result))
	v.listTotals(p)
	v.listChanges(p, compare.Regression, "Regressions", term.Red, 12)
	v.listChanges(p, compare.Changed, "Other changes", "", 6)
	v.listChanges(p, compare.Improvement, "Improvements", term.Green, 4)
	p.Gap()
	v.sayClients(p, "New", v.New())
	v.sayClients(p, "Gone", v.Gone())
	if len(v.Notes) > 0 {
		p.Gap()
		p.Say(term.Dim, "%s", strings.Join(v.Notes, " "))
	}
	_, err := io.WriteString(w, p.String())
	return err
}

// headline counts the changes in a sentence.
func headline(r *compare.Result) string {
	regressions := r.Count(compare.Regression)
	if !r.Comparable && regressions == 0 {
		return "Too little to compare: the two sides have no kind of request, startup or verdict in common."
	}
	parts := []string{"No regression"}
	if regressions > 0 {
		parts[0] = term.Count(regressions, "regression")
	}
	if n := r.Count(compare.Improvement); n > 0 {
		parts = append(parts, term.Count(n, "improvement"))
	}
	if n := r.Count(compare.Changed); n > 0 {
		parts = append(parts, term.Count(n, "other change"))
	}
	return strings.Join(parts, ", ") + "."
}

func (v View) listTotals(p *grid.Page) {
	g := grid.Table{Columns: []grid.Column{{Kind: grid.Words}, {Heading: "from (UTC)", Kind: grid.Words}}}
	for _, heading := range []string{"for", "requests", "per s", "p50", "p99", "5xx", "429", "401/403"} {
		g.Columns = append(g.Columns, grid.Column{Heading: heading})
	}
	for i, t := range []compare.Totals{v.Before, v.After} {
		if t.Count == 0 {
			continue
		}
		p50, p99 := "-", "-"
		if t.Timed > 0 {
			p50, p99 = term.Latency(t.Quantile(0.5)), term.Latency(t.Quantile(0.99))
		}
		var row []grid.Cell
		for _, text := range []string{
			[]string{"before", "after"}[i], t.Start.Format(time.DateTime), term.Duration(t.End.Sub(t.Start)), term.Number(t.Count),
			term.Rate(t.PerSecond), p50, p99, term.Number(t.Failed), term.Number(t.Throttled), term.Number(t.Denied),
		} {
			row = append(row, grid.Cell{Text: text})
		}
		g.Rows = append(g.Rows, row)
	}
	p.Table(g)
}

func (v View) listChanges(p *grid.Page, verdict compare.Verdict, title string, style term.Style, most int) {
	changes := slices.DeleteFunc(slices.Clone(v.Changes), func(c compare.Change) bool { return c.Verdict != verdict })
	shown := changes
	if !v.All {
		shown = mostTelling(changes, most)
	}
	g := grid.Table{Columns: []grid.Column{
		{Heading: title, Kind: grid.Name}, {Heading: "what", Kind: grid.Words},
		{Heading: "before"}, {Heading: "after"}, {Heading: "factor"}, {Heading: "requests"},
	}}
	for _, c := range shown {
		g.Rows = append(g.Rows, []grid.Cell{
			{Text: subject(c)}, {Text: measures[c.Measure]}, {Text: value(c.Measure, c.Before)}, {Text: value(c.Measure, c.After), Style: style},
			{Text: factor(c)}, {Text: requests(c)},
		})
	}
	p.Table(g)
	if more := len(changes) - len(shown); more > 0 {
		p.Say(term.Dim, "%s more: --all lists them.", term.Number(more))
	}
	for _, c := range shown {
		if c.Diagnosis != nil && verdict == compare.Regression {
			p.Gap()
			p.Say("", "%s", p.Name(c.Diagnosis.Summary))
		}
	}
}

// mostTelling takes the measures in turns, so that many changes of one do not hide the others.
func mostTelling(changes []compare.Change, most int) []compare.Change {
	// A change's turn is its place among those of its own measure.
	type entry struct{ place, turn int }
	entries := make([]entry, len(changes))
	taken := map[compare.Measure]int{}
	for i, c := range changes {
		entries[i] = entry{i, taken[c.Measure]}
		taken[c.Measure]++
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return a.turn - b.turn })
	entries = entries[:min(len(entries), most)]
	slices.SortFunc(entries, func(a, b entry) int { return a.place - b.place })
	return each(entries, func(e entry) compare.Change { return changes[e.place] })
}

var measures = map[compare.Measure]string{
	compare.Severity: "diagnosis", compare.FailedShare: "5xx, 429", compare.DeniedShare: "401, 403",
	compare.P50: "p50", compare.P99: "p99", compare.StartupLength: "length", compare.PerSecond: "per second",
}

func subject(c compare.Change) string {
	switch {
	case c.Of == compare.OfAll:
		return "all requests"
	case c.Of == compare.OfStartup:
		return "startup: " + c.Name
	case c.Of == compare.OfDiagnosis && c.Diagnosis.Culprit != "":
		return c.Name + ": " + c.Diagnosis.Culprit
	}
	return cmp.Or(c.Name, "unnamed clients")
}

func value(measure compare.Measure, n float64) string {
	switch measure {
	case compare.Severity:
		if n == 0 {
			return "none"
		}
		return k8s.Harm(n).String()
	case compare.FailedShare, compare.DeniedShare:
		return term.Percent(n)
	case compare.PerSecond:
		return term.Rate(n)
	}
	return term.Latency(time.Duration(n * float64(time.Millisecond)))
}

func factor(c compare.Change) string {
	switch {
	case c.Measure == compare.Severity || c.Before == 0 || c.After == 0:
		return ""
	case c.After > c.Before:
		return "×" + term.Rate(c.After/c.Before)
	}
	return "÷" + term.Rate(c.Before/c.After)
}

func requests(c compare.Change) string {
	if c.Requests == [2]int64{} {
		return ""
	}
	return term.Number(c.Requests[0]) + " → " + term.Number(c.Requests[1])
}

func (v View) sayClients(p *grid.Page, title string, clients []compare.Pair) {
	const usual = 3
	if len(clients) == 0 {
		return
	}
	var names []string
	for i, client := range clients {
		if i == usual && !v.All {
			names = append(names, fmt.Sprintf("and %s more", term.Number(len(clients)-i)))
			break
		}
		names = append(names, fmt.Sprintf("%s (%s)", p.Name(client.Name), term.Count(client.Before.Count+client.After.Count, "request")))
	}
	p.Say("", "%s: %s.", title, strings.Join(names, ", "))
}
