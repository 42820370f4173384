package show

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/klogspan/klogspan/spans"
)

// An axis lays the time of one trace over the column of bars.
type axis struct {
	root  *spans.Span
	cells int
}

func (p *page) axis(root *spans.Span) axis { return axis{root, p.Width - p.nameCells() - lengthCells} }

// place returns the first cell of a stretch of time and the number that it fills, which may be 0.
func (a axis) place(start, end time.Time) (first, cells int) {
	cell := func(t time.Time) int {
		share := float64(t.Sub(a.root.Start)) / float64(max(a.root.Duration(), 1))
		return int(math.Round(min(max(share, 0), 1) * float64(a.cells)))
	}
	return min(cell(start), a.cells-1), cell(end) - cell(start)
}

// bar fills the cells that the spans cover. If they are too short to fill any, a
// sliver shows where the first is.
func (a axis) bar(glyph string, of ...*spans.Span) string {
	row := slices.Repeat([]string{" "}, a.cells)
	for _, s := range of {
		first, cells := a.place(s.Start, s.End)
		for i := range cells {
			row[first+i] = glyph
		}
	}
	if !slices.Contains(row, glyph) {
		first, _ := a.place(of[0].Start, of[0].End)
		row[first] = "▏"
	}
	return strings.TrimRight(strings.Join(row, ""), " ")
}
