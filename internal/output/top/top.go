// Package top writes figures over all requests: one screen that sums them up, or
// any one table.
package top

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/klogspan/klogspan/internal/output/grid"
	"github.com/klogspan/klogspan/internal/term"
	"github.com/klogspan/klogspan/internal/traffic"
)

// A View is what is to be shown.
type View struct {
	Store *traffic.Store
	// Query has no keys for the overview. Its Limit is DefaultLimit unless the user set one.
	Query traffic.Query
	// Notes say what the figures do not cover, besides the Store's own Coverage. They hold no log text.
	Notes  []string
	Screen term.Screen
	// Piped is true if a program may read the text, so that a table by keys must have its names whole.
	Piped bool
}

// DefaultLimit leaves the number of rows to the format: a screen of them for
// people, and all for programs.
const DefaultLimit = -1

// Formats holds the ways to write a View, by their names.
var Formats = map[string]func(io.Writer, View) error{
	"text": func(w io.Writer, v View) error { return v.write(w, &grid.Page{Screen: v.Screen}) },
	"markdown": func(w io.Writer, v View) error {
		return v.write(w, &grid.Page{Screen: term.Screen{Width: term.DefaultWidth}, Markdown: true})
	},
	"json": writeJSON,
	"csv":  writeCSV,
}

func (v View) write(w io.Writer, p *grid.Page) error {
	all := v.Query
	all.By, all.Sort = nil, ""
	total := traffic.NewTable(v.Store, all)
	switch {
	case v.Store.Empty():
		p.Say(term.Bold, "No requests to count.")
	case total.Total.Count == 0:
		p.Say(term.Bold, "No request passes --where. To see the values that a key has, use --by KEY.")
	case len(v.Query.By) == 0:
		sayTotal(p, total)
		overview{v, p, total}.write()
	default:
		sayTotal(p, total)
		v.writeTable(p)
	}
	p.Gap()
	p.Say(term.Dim, "%s", strings.Join(v.notes(), " "))
	_, err := io.WriteString(w, p.String())
	return err
}

func (v View) notes() []string {
	if v.Store.Empty() && len(v.Notes) > 0 {
		return v.Notes
	}
	return append(v.Store.Coverage(), v.Notes...)
}

// limit returns the user's limit, or else the given one.
func (v View) limit(usual int) int {
	if v.Query.Limit == DefaultLimit {
		return usual
	}
	return v.Query.Limit
}

func sayTotal(p *grid.Page, t *traffic.Table) {
	all := &t.Total
	p.Say(term.Bold, "%s in %s: %s a second, and %s at the peak (%s).", term.Count(all.Count, "request"),
		term.Duration(t.End.Sub(t.Start)), term.Rate(all.PerSecond), term.Rate(all.Peak), clock(t, all.PeakAt))

	var parts []string
	if all.Timed > 0 {
		parts = append(parts, fmt.Sprintf("p50 %s, p99 %s, max %s; %s slow (500ms or more)",
			term.Latency(all.Quantile(0.5)), term.Latency(all.Quantile(0.99)), term.Latency(all.Max), term.Number(all.Slow)))
	}
	parts = append(parts, term.Number(all.Failed)+" failed (5xx)")
	if all.Throttled > 0 {
		parts = append(parts, term.Number(all.Throttled)+" throttled (429)")
	}
	if all.Denied > 0 {
		parts = append(parts, term.Number(all.Denied)+" denied (401, 403)")
	}
	p.Say("", "%s.", strings.Join(parts, ", "))
}

// clock writes a time in a table's range, with its day if the range has several.
func clock(t *traffic.Table, at time.Time) string {
	if t.End.Sub(t.Start) >= 24*time.Hour {
		return at.Format(time.DateTime)
	}
	return at.Format(time.TimeOnly)
}

func (v View) writeTable(p *grid.Page) {
	const usualRows = 20
	q := v.Query
	q.Limit = v.limit(usualRows)
	t := traffic.NewTable(v.Store, q)
	p.Say("", "From %s.", term.Period(t.Start, t.End))

	columns := []column{requests, share(t), perSecond, peak, p50, p99, maximum, failed, throttled}
	if t.Total.Denied > 0 || q.Sort == "denied" {
		columns = append(columns, denied)
	}
	switch q.Sort {
	case "slow":
		columns = append(columns, slow)
	case "time":
		columns = append(columns, timeSpent)
	}
	if slices.ContainsFunc(t.Rows, (*traffic.Row).MissesObjective) {
		columns = append(columns, objective)
	}
	table := tabulate(t, "", columns...)
	table.Whole = v.Piped
	p.Table(table)
	if t.MoreRows > 0 {
		p.Say(term.Dim, "%s, with %s: --limit 0 shows all.", term.Count(t.MoreRows, "more row"), term.Count(t.MoreRequests, "request"))
	}
}
