package top

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/klogspan/klogspan/internal/output/grid"
	"github.com/klogspan/klogspan/internal/term"
	"github.com/klogspan/klogspan/internal/traffic"
)

// A chart is one of the sparklines under the overview's time axis.
type chart struct {
	label string
	style term.Style
	value func(traffic.Point) float64
	// leastTop keeps a lone error, or a healthy p99, from filling the line. The report's charts have the same.
	leastTop float64
	spell    func(float64) string
}

var charts = []chart{
	{"requests", term.Cyan, rateOf, 8, spellRate},
	{"p99", term.Yellow, func(p traffic.Point) float64 { return float64(p.P99) }, float64(time.Second), spellLatency},
	{"errors", term.Red, func(p traffic.Point) float64 { return p.Errors }, 8, spellRate},
}

func rateOf(p traffic.Point) float64 { return p.PerSecond }

func spellRate(perSecond float64) string { return term.Rate(perSecond) + " a second" }

func spellLatency(nanoseconds float64) string { return term.Latency(time.Duration(nanoseconds)) }

// drawCharts leaves out a chart that is zero throughout.
func (o overview) drawCharts() {
	const labels = len("requests  ") + len("  up to 10,000 a second")
	series := traffic.NewSeries(o.Store, o.Query, max(10, o.page.Screen.Width-labels))
	g := grid.Table{Columns: []grid.Column{{Kind: grid.Words}, {Heading: o.axis(series), Kind: grid.Words}, {Kind: grid.Words}}}
	if series.Step > time.Second {
		g.Columns[2].Heading = "in steps of " + term.Duration(series.Step)
	}
	for _, c := range charts {
		values := valuesOf(series, c.value)
		if most := slices.Max(values); most > 0 {
			line := sparkline(values, max(most, c.leastTop))
			g.Rows = append(g.Rows, []grid.Cell{{Text: c.label}, {Text: line, Style: c.style}, {Text: "up to " + c.spell(most)}})
		}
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

func valuesOf(series traffic.Series, of func(traffic.Point) float64) []float64 {
	values := make([]float64, len(series.Points))
	for i, p := range series.Points {
		values[i] = of(p)
	}
	return values
}

// sparkline draws values against the given height. A zero is a dot, so that silence shows.
func sparkline(values []float64, height float64) string {
	bars := []rune("▁▂▃▄▅▆▇█")
	line := make([]rune, len(values))
	for i, value := range values {
		line[i] = '·'
		if value > 0 {
			level := int(math.Ceil(value / height * float64(len(bars))))
			line[i] = bars[min(level, len(bars))-1]
		}
	}
	return string(line)
}
