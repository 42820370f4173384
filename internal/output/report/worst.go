package report

import (
	"bytes"
	"cmp"
	"container/heap"
	"fmt"
	"time"

	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/internal/term"
	"github.com/klogspan/klogspan/spans"
)

// failureWeight lets a quick failure outlast a request that was barely slow,
// without letting a flood of rejections push out the stall that caused it.
const failureWeight = time.Second

// worst keeps the worst traces of one sort, up to a limit.
type worst struct {
	limit  int
	plural string

	kept    mildestFirst
	dropped int
	// worstDropped is the greatest weight among the traces that were dropped.
	worstDropped time.Duration
}

type weighed struct {
	trace  *spans.Trace
	weight time.Duration
}

func weigh(t *spans.Trace) weighed {
	switch {
	case t.Root.Value(model.KeyLongRunning).AsBool():
		return weighed{t, 0} // its length is its client's choice
	case t.Root.Error != "":
		return weighed{t, max(t.Root.Duration(), failureWeight)}
	}
	return weighed{t, t.Root.Duration()}
}

func (w *worst) add(t *spans.Trace) {
	heap.Push(&w.kept, weigh(t))
	if len(w.kept) > w.limit {
		w.dropped++
		w.worstDropped = max(w.worstDropped, heap.Pop(&w.kept).(weighed).weight)
	}
}

func (w *worst) traces() []*spans.Trace {
	out := make([]*spans.Trace, len(w.kept))
	for i, k := range w.kept {
		out[i] = k.trace
	}
	return out
}

// apology says what was dropped, and how to see it.
func (w *worst) apology() string {
	which := "watches, other streams or instants"
	if w.worstDropped > 0 {
		which = "streams, or took " + term.Duration(w.worstDropped) + " or less"
	}
	return fmt.Sprintf("This page holds the worst %s of %s %s. The other %s are %s. The findings count them all; use --since and --until to see them.",
		term.Number(len(w.kept)), term.Number(len(w.kept)+w.dropped), w.plural, term.Number(w.dropped), which)
}

// compareIDs breaks ties, so that a page does not depend on the order of its input.
func compareIDs(a, b *spans.Trace) int {
	return cmp.Or(bytes.Compare(a.ID[:], b.ID[:]), bytes.Compare(a.Root.ID[:], b.Root.ID[:]))
}

// mildestFirst is a heap.Interface.
type mildestFirst []weighed

func (h mildestFirst) Len() int      { return len(h) }
func (h mildestFirst) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *mildestFirst) Push(x any)   { *h = append(*h, x.(weighed)) }

func (h mildestFirst) Less(i, j int) bool {
	if h[i].weight != h[j].weight {
		return h[i].weight < h[j].weight
	}
	return compareIDs(h[i].trace, h[j].trace) < 0
}

func (h *mildestFirst) Pop() any {
	last := len(*h) - 1
	mildest := (*h)[last]
	*h = (*h)[:last]
	return mildest
}
