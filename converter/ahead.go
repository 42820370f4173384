package converter

import (
	"runtime"
	"sync"
	"time"

	"github.com/klogspan/klogspan/converter/internal/reader/request"
	"github.com/klogspan/klogspan/converter/internal/record"
)

const (
	// aheadBatch is about a millisecond of work, beside which waking a goroutine costs little.
	aheadBatch = 256
	// leastAhead is the bytes that must wait, for a few batches.
	leastAhead = 256 << 10
	// mostAhead is more than the apiservers of a cluster. Each holds about 2 MB.
	mostAhead = 8
)

// lookaheads make the pieces of waiting audit events on other cores, during one
// merge. In a storm that is a quarter of the merge's work, and it needs nothing but the event.
type lookaheads map[*part]*lookahead

type lookahead struct {
	// ready is the rest of the latest batch. Both are in the order of the part's queue.
	ready   []*record.Piece
	batches chan []*record.Piece
	stopped chan struct{}
	running sync.WaitGroup
}

// pieceOf returns the piece of the event at the head of a part's queue, or nil if it was not made ahead.
func (all lookaheads) pieceOf(p *part, mark record.Mark) *record.Piece {
	a := all[p]
	if a == nil {
		if len(all) == mostAhead || p.Queue.Size() < leastAhead || runtime.GOMAXPROCS(0) == 1 {
			return nil
		}
		a = startLookahead(p)
		all[p] = a
	}
	if len(a.ready) == 0 {
		a.ready = <-a.batches
	}
	// They part ways only if the scratch space fails, which the Converter reports.
	if len(a.ready) == 0 || a.ready[0].Marks[0] != mark {
		return nil
	}
	piece := a.ready[0]
	a.ready[0], a.ready = nil, a.ready[1:]
	if p.Queue.Size() == 0 && len(a.ready) == 0 {
		a.stop()
		delete(all, p)
	}
	return piece
}

func startLookahead(p *part) *lookahead {
	a := &lookahead{batches: make(chan []*record.Piece, 1), stopped: make(chan struct{})}
	queue := p.Queue.Copy()
	a.running.Go(func() {
		defer close(a.batches)
		for !queue.Empty() {
			batch := make([]*record.Piece, 0, aheadBatch)
			for ; len(batch) < aheadBatch && queue.Peek() != nil; queue.Pop() {
				r := queue.Peek()
				entry := p.entry(r, record.Moment{Time: time.Unix(0, r.Instant).UTC()})
				batch = append(batch, request.FromAudit(&entry))
			}
			select {
			case a.batches <- batch:
			case <-a.stopped:
				return
			}
		}
	})
	return a
}

// stop returns once the goroutine has ended.
func (a *lookahead) stop() {
	close(a.stopped)
	a.running.Wait()
}

func (all lookaheads) stop() {
	for _, a := range all {
		a.stop()
	}
}
