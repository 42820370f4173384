package model

import (
	"bytes"
	"cmp"
	"container/heap"
	"slices"
	"time"

	"github.com/klogspan/klogspan/spans"
)

// A Sort is a set of traces that are ranked together: any startup outlasts most slow requests.
type Sort int

// The sorts, in the order in which a reader wants them. Sorts is their number.
const (
	SortRequests Sort = iota // requests and blocks
	SortLifecycle
	SortIncidents
	SortEtcd
	Sorts
)

// SortOf returns the sort of a trace.
func SortOf(root *spans.Span) Sort {
	switch root.Kind {
	case spans.KindRequest, spans.KindBlock:
		return SortRequests
	case spans.KindStartup, spans.KindShutdown:
		return SortLifecycle
	case spans.KindEtcd:
		return SortEtcd
	}
	return SortIncidents
}

// A Rank says how bad a trace is beside others of its sort. It is the one
// ranking of every view, and can be kept without its trace.
type Rank struct {
	// Weight is the trace's length, but at least FailureWeight for a failure, and
	// zero for a watch or another stream, whose length is its client's choice.
	Weight time.Duration

	// grade comes before Weight for incidents: the worst have no length.
	grade  int8
	length time.Duration
	start  int64
	id     [8]byte
}

// FailureWeight lets a quick failure outrank a request that was barely slow,
// without letting a flood of rejections push out the stall that caused it.
const FailureWeight = time.Second

const (
	gradeError = iota + 1
	gradeExit
)

// RankOf returns the rank of a trace's root.
func RankOf(root *spans.Span) Rank {
	r := Rank{Weight: root.Duration(), length: root.Duration(), start: root.Start.UnixNano(), id: root.ID}
	switch {
	case root.Value(KeyLongRunning).AsBool():
		r.Weight = 0
	case root.Error != "":
		r.Weight = max(r.Weight, FailureWeight)
	}
	switch {
	case root.Kind != spans.KindIncident:
	case root.Value(KeyExits).AsBool(), root.Name == Fatal, root.Name == Panic, root.Name == LeaderElectionLost:
		r.grade = gradeExit
	case root.Error != "":
		r.grade = gradeError
	}
	return r
}

// Compare is negative if r is worse than other, so that it sorts the worst
// first. Of two that are as bad the earlier wins, and IDs break any tie.
func (r Rank) Compare(other Rank) int {
	return cmp.Or(
		cmp.Compare(other.grade, r.grade), cmp.Compare(other.Weight, r.Weight), cmp.Compare(other.length, r.length),
		cmp.Compare(r.start, other.start), bytes.Compare(r.id[:], other.id[:]),
	)
}

// Worst keeps the worst items that it is given, whatever their order.
type Worst[T any] struct {
	// Limit is how many are kept. Zero keeps all.
	Limit int
	// Dropped counts the others, and WorstDropped is the greatest Weight among them.
	Dropped      int
	WorstDropped time.Duration

	kept mildestFirst[T]
}

// Add offers an item.
func (w *Worst[T]) Add(rank Rank, item T) {
	offered := ranked[T]{rank, item}
	if w.Limit == 0 || len(w.kept) < w.Limit {
		heap.Push(&w.kept, offered)
		return
	}
	if rank.Compare(w.kept[0].rank) < 0 {
		offered, w.kept[0] = w.kept[0], offered
		heap.Fix(&w.kept, 0)
	}
	w.Dropped++
	w.WorstDropped = max(w.WorstDropped, offered.rank.Weight)
}

// Wants reports whether Add would keep an item of this rank.
func (w *Worst[T]) Wants(rank Rank) bool {
	return w.Limit == 0 || len(w.kept) < w.Limit || rank.Compare(w.kept[0].rank) < 0
}

// Len returns how many items are kept.
func (w *Worst[T]) Len() int { return len(w.kept) }

// Items returns what is kept, the worst first.
func (w *Worst[T]) Items() []T {
	sorted := slices.SortedFunc(slices.Values(w.kept), func(a, b ranked[T]) int { return a.rank.Compare(b.rank) })
	items := make([]T, len(sorted))
	for i := range sorted {
		items[i] = sorted[i].item
	}
	return items
}

type ranked[T any] struct {
	rank Rank
	item T
}

// mildestFirst is a heap.Interface.
type mildestFirst[T any] []ranked[T]

func (h mildestFirst[T]) Len() int           { return len(h) }
func (h mildestFirst[T]) Less(i, j int) bool { return h[i].rank.Compare(h[j].rank) > 0 }
func (h mildestFirst[T]) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *mildestFirst[T]) Push(x any)        { *h = append(*h, x.(ranked[T])) }

func (h *mildestFirst[T]) Pop() any {
	last := len(*h) - 1
	mildest := (*h)[last]
	*h = (*h)[:last]
	return mildest
}
