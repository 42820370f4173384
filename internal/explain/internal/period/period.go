// Package period works with stretches of time, and with lists of things that have one.
package period

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/klogspan/klogspan/internal/explain/internal/list"
)

// A Period holds two times as offsets from the Unix epoch, in a third of the
// room that time.Time would take. The zero Period holds nothing.
type Period struct{ From, To time.Duration }

// Offset returns t as a Period holds it, and 0 for the zero time.
func Offset(t time.Time) time.Duration {
	if t.IsZero() {
		return 0
	}
	return time.Duration(t.UnixNano())
}

// Clock undoes Offset, in UTC.
func Clock(at time.Duration) time.Time {
	if at == 0 {
		return time.Time{}
	}
	return time.Unix(0, int64(at)).UTC()
}

// Of returns the period between two offsets.
func Of(from, to time.Duration) Period { return Period{from, to} }

// At returns a period with no length.
func At(at time.Duration) Period { return Period{at, at} }

// Between returns the period between two times.
func Between(start, end time.Time) Period { return Period{Offset(start), Offset(end)} }

// When makes Timed of everything that embeds a Period.
func (a Period) When() Period { return a }

// Times returns the period's ends as times, in UTC.
func (a Period) Times() (start, end time.Time) { return Clock(a.From), Clock(a.To) }

// Length returns how long a lasts.
func (a Period) Length() time.Duration { return a.To - a.From }

// IsZero reports whether a holds nothing.
func (a Period) IsZero() bool { return a == Period{} }

// Touches reports whether a and b have an instant in common.
func (a Period) Touches(b Period) bool { return a.From <= b.To && b.From <= a.To }

// Contains reports whether all of b lies in a.
func (a Period) Contains(b Period) bool { return a.From <= b.From && b.To <= a.To }

// Has reports whether an instant lies in a.
func (a Period) Has(at time.Duration) bool { return a.From <= at && at <= a.To }

// Shared returns how long a and b overlap.
func (a Period) Shared(b Period) time.Duration {
	return max(0, min(a.To, b.To)-max(a.From, b.From))
}

// Widen returns a with an earlier start and a later end.
func (a Period) Widen(before, after time.Duration) Period {
	return Period{a.From - before, a.To + after}
}

// Around widens a at both ends.
func (a Period) Around(by time.Duration) Period { return a.Widen(by, by) }

// Join returns the least period that holds both.
func (a Period) Join(b Period) Period {
	switch {
	case a.IsZero():
		return b
	case b.IsZero():
		return a
	}
	return Period{min(a.From, b.From), max(a.To, b.To)}
}

// Timed is anything that embeds a Period.
type Timed interface{ When() Period }

// Hull returns the least period that holds all the items.
func Hull[T Timed](items []T) Period {
	var all Period
	for _, item := range items {
		all = all.Join(item.When())
	}
	return all
}

// All returns the period of each item.
func All[T Timed](items []T) []Period { return list.Map(items, T.When) }

// Longest returns the first of the longest items. There must be an item.
func Longest[T Timed](items []T) T {
	return list.Greatest(items, func(item T) time.Duration { return item.When().Length() })
}

// LongestFirst returns a copy of the items in that order.
func LongestFirst[T Timed](items []T) []T {
	return slices.SortedStableFunc(slices.Values(items), func(a, b T) int { return cmp.Compare(b.When().Length(), a.When().Length()) })
}

// During returns the items that touch at. An Index is quicker for many searches.
func During[T Timed](items []T, at Period) []T {
	return list.Where(items, func(item T) bool { return item.When().Touches(at) })
}

// Compare orders by start, and then by end.
func Compare[T Timed](a, b T) int {
	x, y := a.When(), b.When()
	if x.From != y.From {
		return cmp.Compare(x.From, y.From)
	}
	return cmp.Compare(x.To, y.To)
}

// Sorted returns the items in order of start. It copies them only if it must.
func Sorted[T Timed](items []T) []T {
	if slices.IsSortedFunc(items, Compare) {
		return items
	}
	items = slices.Clone(items)
	slices.SortStableFunc(items, Compare)
	return items
}

// Runs orders the items, and cuts them wherever nothing goes on for longer than gap.
func Runs[T Timed](items []T, gap time.Duration) [][]T {
	items = Sorted(items)
	var out [][]T
	for from := 0; from < len(items); {
		to, end := from+1, items[from].When().To
		for ; to < len(items) && items[to].When().From <= end+gap; to++ {
			end = max(end, items[to].When().To)
		}
		out = append(out, items[from:to:to])
		from = to
	}
	return out
}

// Endings counts the separate moments, more than gap apart, at which the items ended.
func Endings[T Timed](items []T, gap time.Duration) int {
	return len(Runs(list.Map(items, func(item T) Period { return At(item.When().To) }), gap))
}

// Merge returns the hull of each run.
func Merge[T Timed](items []T, gap time.Duration) []Period {
	return list.Map(Runs(items, gap), Hull[T])
}

// An Index finds the items that touch a period.
type Index[T Timed] struct {
	// Items are in order of start.
	Items []T
	// reach[i] is the latest end among Items[:i+1].
	reach []time.Duration
}

// NewIndex indexes the items.
func NewIndex[T Timed](items []T) Index[T] {
	x := Index[T]{Sorted(items), make([]time.Duration, len(items))}
	var reach time.Duration
	for i, item := range x.Items {
		reach = max(reach, item.When().To)
		x.reach[i] = reach
	}
	return x
}

// Near returns a stretch of x.Items that holds all those that touch at, and no
// others if the items do not overlap. It copies nothing.
func (x Index[T]) Near(at Period) []T {
	from := sort.Search(len(x.Items), func(i int) bool { return x.reach[i] >= at.From })
	to := sort.Search(len(x.Items), func(i int) bool { return x.Items[i].When().From > at.To })
	return x.Items[min(from, to):to]
}

// During returns the items that touch at, in order of start.
func (x Index[T]) During(at Period) []T { return During(x.Near(at), at) }

// Any reports whether an item touches at.
func (x Index[T]) Any(at Period) bool { return len(x.Near(at)) > 0 }
