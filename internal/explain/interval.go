package explain

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/klogspan/klogspan/spans"
)

// An interval holds two times as offsets from the Unix epoch, in a third of the
// room that time.Time would take.
type interval struct{ start, end time.Duration }

func offset(t time.Time) time.Duration { return time.Duration(t.UnixNano()) }

func clock(at time.Duration) time.Time { return time.Unix(0, int64(at)).UTC() }

func intervalOf(s *spans.Span) interval { return interval{offset(s.Start), offset(s.End)} }

func (a interval) when() interval        { return a }
func (a interval) length() time.Duration { return a.end - a.start }

func (a interval) touches(b interval) bool { return a.start <= b.end && b.start <= a.end }

func (a interval) contains(b interval) bool { return a.start <= b.start && b.end <= a.end }

// shared returns how long a and b overlap.
func (a interval) shared(b interval) time.Duration {
	return max(0, min(a.end, b.end)-max(a.start, b.start))
}

func (a interval) widen(before, after time.Duration) interval {
	return interval{a.start - before, a.end + after}
}

// join returns the least interval that holds both. The zero interval holds nothing.
func (a interval) join(b interval) interval {
	if a == (interval{}) {
		return b
	}
	return interval{min(a.start, b.start), max(a.end, b.end)}
}

// timed is anything that embeds an interval.
type timed interface{ when() interval }

func hull[T timed](items []T) interval {
	var all interval
	for _, item := range items {
		all = all.join(item.when())
	}
	return all
}

func intervals[T timed](items []T) []interval {
	out := make([]interval, len(items))
	for i, item := range items {
		out[i] = item.when()
	}
	return out
}

func sortByStart[T timed](items []T) {
	slices.SortStableFunc(items, func(a, b T) int {
		return cmp.Or(cmp.Compare(a.when().start, b.when().start), cmp.Compare(a.when().end, b.when().end))
	})
}

// runs sorts items, and cuts them wherever nothing goes on for longer than gap.
func runs[T timed](items []T, gap time.Duration) [][]T {
	sortByStart(items)
	var out [][]T
	for from := 0; from < len(items); {
		to, end := from+1, items[from].when().end
		for ; to < len(items) && items[to].when().start <= end+gap; to++ {
			end = max(end, items[to].when().end)
		}
		out = append(out, items[from:to:to])
		from = to
	}
	return out
}

// An index finds the items that touch an interval.
type index[T timed] struct {
	items []T
	// reach[i] is the latest end among items[:i+1].
	reach []time.Duration
}

func newIndex[T timed](items []T) index[T] {
	x := index[T]{slices.Clone(items), make([]time.Duration, len(items))}
	sortByStart(x.items)
	for i, item := range x.items {
		x.reach[i] = item.when().end
		if i > 0 {
			x.reach[i] = max(x.reach[i], x.reach[i-1])
		}
	}
	return x
}

// near returns a stretch of x.items that holds all those that touch at.
func (x index[T]) near(at interval) []T {
	from := sort.Search(len(x.items), func(i int) bool { return x.reach[i] >= at.start })
	to := sort.Search(len(x.items), func(i int) bool { return x.items[i].when().start > at.end })
	return x.items[min(from, to):to]
}

// during returns the items that touch at, in order of start.
func (x index[T]) during(at interval) []T {
	return where(x.near(at), func(item T) bool { return item.when().touches(at) })
}
