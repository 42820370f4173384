package top

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/klogspan/klogspan/internal/output/grid"
	"github.com/klogspan/klogspan/internal/term"
	"github.com/klogspan/klogspan/internal/traffic"
)

// An overview answers the usual questions on one screen.
type overview struct {
	View
	page  *grid.Page
	total *traffic.Table
}

func (o overview) write() {
	o.saySurge()
	o.drawCharts()
	o.listOverTime("Heaviest clients", traffic.Client, 5)
	if len(o.Store.Logs()) > 1 {
		o.listOverTime("Servers", traffic.Server, 3)
	}
	o.listSlowest()
	o.listErrors()
	o.listUnpaginated()
}

// query returns the user's query with other keys, and more filters.
func (o overview) query(rows int, by []traffic.Key, where ...traffic.Filter) traffic.Query {
	q := o.Query
	q.By, q.Limit, q.Where = by, o.limit(rows), slices.Concat(q.Where, where)
	return q
}

func (o overview) saySurge() {
	s := traffic.FindSurge(o.Store, o.Query)
	if s == nil {
		return
	}
	o.page.Gap()
	o.page.Say(term.Yellow, "Surge from %s to %s: %s requests a second from all clients, against a usual %s.",
		clock(o.total, s.Start), clock(o.total, s.End), term.Rate(s.PerSecond), term.Rate(s.Usual))
	if s.Share > 0.5 && s.Client != "" && s.Client != traffic.Others {
		o.page.Say(term.Yellow, "%s sent %s of it, chiefly %s.", o.page.Name(s.Client), term.Percent(s.Share), o.chiefRequests(s))
	} else {
		o.page.Say(term.Yellow, "No one client sent most of it.")
	}
}

// chiefRequests names what a surge's sender sent: one kind of request, or two if no kind is clearly most.
func (o overview) chiefRequests(s *traffic.Surge) string {
	q := o.query(0, []traffic.Key{traffic.Request}, traffic.Is(traffic.Client, s.Client))
	q.Start, q.End, q.Limit = s.Start, s.End, 2
	t := traffic.NewTable(o.Store, q)
	first := o.page.Name(t.Rows[0].Values[0])
	if 3*t.Rows[0].Count >= 2*t.Total.Count {
		return first
	}
	return first + " and " + o.page.Name(t.Rows[1].Values[0])
}

// listOverTime lists who has most requests, each with a sparkline. All have one
// scale, so that a flood towers over the rest.
func (o overview) listOverTime(title string, key traffic.Key, rows int) {
	q := o.query(rows, []traffic.Key{key})
	t := traffic.NewTable(o.Store, q)
	if key == traffic.Server && len(t.Rows)+t.MoreRows < 2 {
		return
	}
	const mostDrawn = 50 // each takes a pass over the Store
	steps := min(40, max(8, (o.page.Screen.Width-60)/2))
	rates, height := map[*traffic.Row][]float64{}, 0.0
	for _, row := range t.Rows[:min(len(t.Rows), mostDrawn)] {
		rates[row] = valuesOf(traffic.NewSeries(o.Store, q.Within(row), steps), rateOf)
		height = max(height, slices.Max(rates[row]))
	}
	overTime := column{grid.Column{Heading: "over time", Kind: grid.Words}, func(r *traffic.Row) grid.Cell {
		return grid.Cell{Text: sparkline(rates[r], height), Style: term.Cyan}
	}}
	columns := []column{requests, share(t), p99, overTime}
	if errorsOf(&t.Total) > 0 {
		columns = []column{requests, share(t), p99, errored, overTime}
	}
	o.page.Table(tabulate(t, titled(title, t), columns...))
}

func (o overview) listSlowest() {
	q := o.query(4, []traffic.Key{traffic.Request})
	limit := q.Limit
	q.Sort, q.Limit = "p99", 0
	t := traffic.NewTable(o.Store, q)
	var misses, within []*traffic.Row
	for _, row := range t.Rows {
		switch {
		case row.MissesObjective():
			misses = append(misses, row)
		case row.Timed > 0:
			within = append(within, row)
		}
	}
	// A miss matters more than a slower LIST that is within its own objective.
	t.Rows = slices.Concat(misses, within)
	t.Cut(limit)
	o.page.Table(tabulate(t, titled("Slowest requests", t), requests, slow, p50, p99, maximum, objective))
	if more := len(misses) - len(t.Rows); more > 0 {
		o.page.Say(term.Dim, "The objective is missed by %s more: --by request --sort p99 lists them.", term.Number(more))
	}
}

func (o overview) listErrors() {
	isError := traffic.Filter{Key: traffic.Status, Matches: func(value string) bool {
		status, _ := strconv.Atoi(value) // an empty one is no error
		return traffic.IsError(status)
	}}
	q := o.query(4, []traffic.Key{traffic.Request, traffic.Status}, isError)
	t := traffic.NewTable(o.Store, q)
	o.page.Table(tabulate(t, titled("Most errors", t), requests, o.mostlyFrom(q)))
}

func (o overview) listUnpaginated() {
	q := o.query(3, []traffic.Key{traffic.Request, traffic.Client}, traffic.Is(traffic.Paging, traffic.Unpaginated))
	q.Sort = "time"
	t := traffic.NewTable(o.Store, q)
	o.page.Table(tabulate(t, titled("Unpaginated lists", t), requests, p99, timeSpent))
}

func (o overview) mostlyFrom(q traffic.Query) column {
	return column{grid.Column{Heading: "mostly from", Kind: grid.Name}, func(r *traffic.Row) grid.Cell {
		client, _ := traffic.Commonest(o.Store, q.Within(r), traffic.Client)
		return grid.Cell{Text: cmp.Or(client, none)}
	}}
}

// titled says in a table's title how much of it is shown.
func titled(title string, t *traffic.Table) string {
	if t.MoreRows == 0 {
		return title
	}
	return fmt.Sprintf("%s (%d of %s)", title, len(t.Rows), term.Number(len(t.Rows)+t.MoreRows))
}
