package top

import (
	"cmp"
	"time"

	"github.com/klogspan/klogspan/internal/output/grid"
	"github.com/klogspan/klogspan/internal/term"
	"github.com/klogspan/klogspan/internal/traffic"
)

// A column says how to show something about each row.
type column struct {
	grid.Column
	cell func(*traffic.Row) grid.Cell
}

// none stands for a value that the log does not have.
const none = "-"

// tabulate puts a table's keys, the first of them under the title if there is one, before the given columns.
func tabulate(t *traffic.Table, title string, columns ...column) grid.Table {
	var g grid.Table
	for _, key := range t.By {
		g.Columns = append(g.Columns, grid.Column{Heading: string(key), Kind: grid.Name})
	}
	g.Columns[0].Heading = cmp.Or(title, g.Columns[0].Heading)
	for _, c := range columns {
		g.Columns = append(g.Columns, c.Column)
	}
	for _, row := range t.Rows {
		var cells []grid.Cell
		for _, value := range row.Values {
			cells = append(cells, grid.Cell{Text: cmp.Or(value, none)})
		}
		for _, c := range columns {
			cells = append(cells, c.cell(row))
		}
		g.Rows = append(g.Rows, cells)
	}
	return g
}

func figure(heading string, text func(*traffic.Row) string) column {
	return column{grid.Column{Heading: heading}, func(r *traffic.Row) grid.Cell { return grid.Cell{Text: text(r)} }}
}

func latency(heading string, of func(*traffic.Row) time.Duration) column {
	return figure(heading, func(r *traffic.Row) string {
		if r.Timed == 0 {
			return none
		}
		return term.Latency(of(r))
	})
}

// trouble is a count that stands out unless it is zero.
func trouble(heading string, of func(*traffic.Row) int64) column {
	return column{grid.Column{Heading: heading}, func(r *traffic.Row) grid.Cell {
		if of(r) == 0 {
			return grid.Cell{Text: "0", Style: term.Dim}
		}
		return grid.Cell{Text: term.Number(of(r)), Style: term.Red}
	}}
}

func errorsOf(r *traffic.Row) int64 { return r.Failed + r.Throttled + r.Denied }

func share(t *traffic.Table) column {
	return figure("share", func(r *traffic.Row) string { return term.Percent(float64(r.Count) / float64(t.Total.Count)) })
}

var (
	requests  = figure("requests", func(r *traffic.Row) string { return term.Number(r.Count) })
	perSecond = figure("per s", func(r *traffic.Row) string { return term.Rate(r.PerSecond) })
	peak      = figure("peak", func(r *traffic.Row) string { return term.Rate(r.Peak) })
	p50       = latency("p50", func(r *traffic.Row) time.Duration { return r.Quantile(0.5) })
	p99       = latency("p99", func(r *traffic.Row) time.Duration { return r.Quantile(0.99) })
	maximum   = latency("max", func(r *traffic.Row) time.Duration { return r.Max })
	timeSpent = latency("time", func(r *traffic.Row) time.Duration { return r.Sum })
	slow      = trouble("slow", func(r *traffic.Row) int64 { return r.Slow })
	failed    = trouble("5xx", func(r *traffic.Row) int64 { return r.Failed })
	throttled = trouble("429", func(r *traffic.Row) int64 { return r.Throttled })
	denied    = trouble("401/403", func(r *traffic.Row) int64 { return r.Denied })
	errored   = trouble("errors", errorsOf)

	objective = column{grid.Column{Heading: "p99 objective", Kind: grid.Words}, func(r *traffic.Row) grid.Cell {
		switch {
		case r.Objective == 0 || r.Timed == 0:
			return grid.Cell{Text: none, Style: term.Dim}
		case r.MissesObjective():
			return grid.Cell{Text: "MISSES " + r.Objective.String(), Style: term.Red}
		}
		return grid.Cell{Text: "within " + r.Objective.String()}
	}}
)
