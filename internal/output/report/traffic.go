package report

import (
	"cmp"
	"iter"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/traffic"
)

// The page adds up the counts of all requests itself, for whichever range is
// selected. These limits keep that within one frame.
const (
	maxSeries  = 300     // names in one tally; the rarest are folded into one more
	maxBuckets = 2_000   // in one tally
	maxNumbers = 400_000 // in one tally
)

// steps are the widths that a tally's buckets can have. They are those of
// traffic.Store, so that none of its buckets is cut.
var steps = traffic.Widths()

// A grouping names the series of a cell, or reports false to leave the cell out.
type grouping func(traffic.Cell) (seriesName, bool)

// nameOf spells a cell's value for a key as top does.
func nameOf(key traffic.Key, c traffic.Cell) string {
	return clip(cmp.Or(key.Of(c.RequestKind, ""), "(unknown)"), maxCell)
}

func byUser(c traffic.Cell) (seriesName, bool) {
	name := nameOf(traffic.Sender, c)
	return seriesName{Name: name, Rest: name == traffic.Others}, true
}

func byKind(c traffic.Cell) (seriesName, bool) {
	name := seriesName{Name: nameOf(traffic.Request, c)}
	if traffic.IsResource(c.RequestKind) {
		name.Objective = millis(k8s.LatencyObjective(c.Verb))
	}
	return name, true
}

func byUnpaginatedList(c traffic.Cell) (seriesName, bool) {
	if !c.Unpaginated {
		return seriesName{}, false
	}
	name, _ := byKind(c)
	name.Detail = nameOf(traffic.Sender, c)
	return name, true
}

// newTraffic lays out a Store that is not empty. places has the lane of each of its processes.
func newTraffic(store *traffic.Store, places map[int]int) *allTraffic {
	var always time.Time
	byServer := func(c traffic.Cell) (seriesName, bool) { return seriesName{Server: places[c.Process]}, true }
	t := tallier{lowestBin: math.MaxInt}
	t.first, t.last = store.Range()
	for cell := range store.Totals(always, always) {
		cell.Bins(func(bin int, _ int64) { t.lowestBin, t.highestBin = min(t.lowestBin, bin), max(t.highestBin, bin) })
	}

	out := &allTraffic{
		Covers:    strings.Join(store.Coverage(), " "),
		Latencies: []float64{},
		Servers:   t.tally(store.Totals(always, always), byServer),
		Users:     t.tally(store.Cells(always, always), byUser),
		Kinds:     t.tally(store.Cells(always, always), byKind),
		Lists:     t.tally(store.Cells(always, always), byUnpaginatedList),
	}
	for bin := t.lowestBin; bin <= t.highestBin; bin++ {
		out.Latencies = append(out.Latencies, millis(traffic.BinLatency(bin)))
	}
	return out
}

// A tallier knows what the tallies of one Store share.
type tallier struct {
	first, last           time.Time
	lowestBin, highestBin int
}

// tally adds up cells in the narrowest buckets that keep within the limits.
func (t *tallier) tally(cells iter.Seq[traffic.Cell], group grouping) tally {
	group = foldRarest(cells, group)
	var out tally
	for _, step := range steps {
		var fits bool
		out, fits = t.tallyBy(step, cells, group)
		if fits {
			break
		}
	}
	return out
}

// foldRarest returns a grouping that tells only the commonest series apart.
func foldRarest(cells iter.Seq[traffic.Cell], group grouping) grouping {
	requests := map[seriesName]int64{}
	for cell := range cells {
		if name, counted := group(cell); counted {
			requests[name] += cell.Count
		}
	}
	if len(requests) <= maxSeries {
		return group
	}
	commonestFirst := slices.SortedFunc(maps.Keys(requests), func(a, b seriesName) int {
		return cmp.Or(cmp.Compare(requests[b], requests[a]), a.compare(b))
	})
	for _, name := range commonestFirst[maxSeries:] {
		delete(requests, name)
	}
	return func(c traffic.Cell) (seriesName, bool) {
		name, counted := group(c)
		if _, common := requests[name]; !common {
			name = seriesName{Name: traffic.Others, Rest: true}
		}
		return name, counted
	}
}

func (a seriesName) compare(b seriesName) int {
	return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Detail, b.Detail), cmp.Compare(a.Server, b.Server))
}

// A sum is the requests of one series in one bucket.
type sum struct {
	traffic.Summary
	bins map[int]int64
}

// tallyBy gives up as soon as it is past a limit, unless there is no wider step.
func (t *tallier) tallyBy(step time.Duration, cells iter.Seq[traffic.Cell], group grouping) (out tally, fits bool) {
	out = tally{Step: millis(step), Buckets: []period{}, Series: []series{}}
	counts := map[seriesName][][]float64{}
	numbers := 0
	open := map[seriesName]*sum{} // of the last bucket
	closeBucket := func() {
		for name, s := range open {
			row := t.countsOf(len(out.Buckets)-1, s)
			counts[name] = append(counts[name], row)
			numbers += len(row)
		}
		clear(open)
	}

	var end time.Time // of the last bucket
	for cell := range cells {
		name, counted := group(cell)
		if !counted {
			continue
		}
		if !cell.Start.Before(end) {
			closeBucket()
			full := len(out.Buckets) >= maxBuckets || numbers > maxNumbers
			if full && step != steps[len(steps)-1] {
				return out, false
			}
			var start time.Time
			start, end = t.bucketOf(cell, step)
			out.Buckets = append(out.Buckets, periodOf(start, end))
		}
		if open[name] == nil {
			open[name] = &sum{bins: map[int]int64{}}
		}
		s := open[name]
		s.Add(cell)
		cell.Bins(func(bin int, count int64) { s.bins[bin] += count })
	}
	closeBucket()

	for _, name := range slices.SortedFunc(maps.Keys(counts), seriesName.compare) {
		out.Series = append(out.Series, series{name, counts[name]})
	}
	return out, true
}

// bucketOf returns the step that holds a cell, or the cell's own time if that is wider.
func (t *tallier) bucketOf(cell traffic.Cell, step time.Duration) (start, end time.Time) {
	seconds := int64(step / time.Second)
	start = time.Unix(cell.Start.Unix()/seconds*seconds, 0)
	end = slices.MaxFunc([]time.Time{start.Add(step), cell.Start.Add(cell.Width)}, time.Time.Compare)
	if start.Before(t.first) {
		start = t.first
	}
	if end.After(t.last) {
		end = t.last
	}
	return start, end
}

// countsOf spells a sum as series.Counts describes.
func (t *tallier) countsOf(bucket int, s *sum) []float64 {
	row := make([]float64, 0, 7+2*len(s.bins))
	row = append(row, float64(bucket), float64(s.Count), float64(s.Failed), float64(s.Throttled), float64(s.Denied), millis(s.Max), millis(s.Sum))
	for _, bin := range slices.Sorted(maps.Keys(s.bins)) {
		row = append(row, float64(bin-t.lowestBin), float64(s.bins[bin]))
	}
	return row
}
