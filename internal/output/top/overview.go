package top

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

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
	o.drawTime()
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
	text := fmt.Sprintf("Surge from %s to %s: %s a second, against a usual %s.",
		clock(o.total, s.Start), clock(o.total, s.End), grid.Rate(s.PerSecond), grid.Rate(s.Usual))
	o.page.Say(term.Yellow, "%s", text)
	if s.Share > 0.5 && s.Client != "" && s.Client != traffic.Others {
		o.page.Say(term.Yellow, "%s sent %s of it, chiefly %s.", o.page.Name(s.Client), grid.Percent(s.Share), o.page.Name(s.Request))
	} else {
		o.page.Say(term.Yellow, "No one client sent most of it.")
	}
}

// drawTime draws the rate, p99 and errors under one time axis.
func (o overview) drawTime() {
	const labels = len("requests  ") + len("  up to 10,000 a second")
	series := traffic.NewSeries(o.Store, o.Query, max(10, o.page.Screen.Width-labels))
	g := grid.Table{Columns: []grid.Column{{Kind: grid.Words}, {Heading: o.axis(series), Kind: grid.Words}, {Kind: grid.Words}}}
	draw := func(label string, style term.Style, of func(traffic.Point) float64, height func(float64) string) {
		values := valuesOf(series, of)
		if most := slices.Max(values); most > 0 {
			const leastHeight = 8 // so that one error is the lowest bar, and not the highest
			line := grid.Sparkline(values, max(most, leastHeight))
			g.Rows = append(g.Rows, []grid.Cell{{Text: label}, {Text: line, Style: style}, {Text: "up to " + height(most)}})
		}
	}
	rate := func(most float64) string { return grid.Rate(most) + " a second" }
	draw("requests", term.Cyan, rateOf, rate)
	draw("p99", term.Yellow, func(p traffic.Point) float64 { return float64(p.P99) }, func(most float64) string { return grid.Latency(time.Duration(most)) })
	draw("errors", term.Red, func(p traffic.Point) float64 { return p.Errors }, rate)
	if series.Step > time.Second {
		g.Columns[2].Heading = "in steps of " + series.Step.String()
	}
	o.page.Table(g)
}

// axis puts the start and the end over the two ends of a sparkline, if it is long enough.
func (o overview) axis(series traffic.Series) string {
	from, to := o.total.Start.Format(time.DateTime), clock(o.total, o.total.End)+" UTC"
	room := len(series.Points) - len(from) - len(to)
	if room < len(" to ") || o.page.Markdown {
		return from + " to " + to
	}
	return fmt.Sprintf("%s%*s%s", from, room, "", to)
}

func rateOf(p traffic.Point) float64 { return p.PerSecond }

func valuesOf(series traffic.Series, of func(traffic.Point) float64) []float64 {
	values := make([]float64, len(series.Points))
	for i, p := range series.Points {
		values[i] = of(p)
	}
	return values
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
		return grid.Cell{Text: grid.Sparkline(rates[r], height), Style: term.Cyan}
	}}
	columns := []column{requests, share(t), p99, overTime}
	if all := &t.Total; all.Failed+all.Throttled+all.Denied > 0 {
		columns = []column{requests, share(t), p99, errored, overTime}
	}
	o.page.Table(tabulate(t, titled(title, t), columns...))
}

func (o overview) listSlowest() {
	q := o.query(4, []traffic.Key{traffic.Request})
	limit := q.Limit
	q.Sort, q.Limit = "p99", 0
	t := traffic.NewTable(o.Store, q)
	t.Rows = slices.DeleteFunc(t.Rows, func(r *traffic.Row) bool { return r.Timed == 0 })
	// A miss matters more than a slower LIST that is within its own objective.
	slices.SortStableFunc(t.Rows, func(a, b *traffic.Row) int { return cmp.Compare(rank(b), rank(a)) })
	misses := 0
	for _, row := range t.Rows {
		misses += rank(row)
	}
	t.Cut(limit)
	o.page.Table(tabulate(t, titled("Slowest requests", t), requests, slow, p50, p99, maximum, objective))
	if more := misses - len(t.Rows); more > 0 {
		o.page.Say(term.Dim, "The objective is missed by %s more: --by request --sort p99 lists them.", term.Number(more))
	}
}

func rank(r *traffic.Row) int {
	if r.MissesObjective() {
		return 1
	}
	return 0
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
	return column{grid.Column{Heading: "most went to", Kind: grid.Name}, func(r *traffic.Row) grid.Cell {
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
