package lifecycle

import (
	"time"

	"github.com/klogspan/klogspan/converter/internal/record"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/spans"
)

const (
	longestNotes = 10 * time.Minute
	// mostNotes is as many as a span has room for events, so that none is folded away.
	mostNotes = 64
)

// notes gathers the Service allocations and quota evaluators of a running
// server, where no other span is open to hold them.
type notes struct {
	opening
	last   time.Time
	count  int
	events record.Events
}

// Note takes a line for which IsNote holds, and which no other span has taken.
func (t *Tracker) Note(e *record.Entry, l Line) {
	if t.notes == nil {
		if e.Mark.Replayed {
			return
		}
		t.notes = &notes{opening: openedBy(e)}
	}
	n := t.notes
	n.last = record.Later(n.last, e.Time)
	n.count++
	n.events.AddAs(l.String(), e, l.String())
	if n.count == mostNotes {
		t.closeNotes()
	}
}

func (n *notes) overBy(now time.Time) bool {
	return now.Sub(n.last) > Gap || now.Sub(n.first.Time) > longestNotes
}

func (t *Tracker) closeNotes() {
	n := t.notes
	if n == nil {
		return
	}
	t.notes = nil
	root := &spans.Span{
		Kind: spans.KindIncident, Name: model.ServicesAndQuotas, Start: n.first.Time, End: n.last,
		Events: n.events.List(), Origin: n.origin(),
	}
	record.AddValue(root, spans.KeyCount.Int(n.count))
	p := record.NewPiece(root, &n.first, root.Name, n.printed)
	p.Service = k8s.ServiceAPIServer
	t.Emit(p)
}
