package process

import (
	"slices"

	"go.opentelemetry.io/otel/trace"

	"github.com/klogspan/klogspan/converter/internal/record"
)

// One line can begin two pieces: etcd's "lost leader" begins an election and a
// run of errors. If only one of them is open at a checkpoint, a restart takes the
// line as new, and makes both again. handedOut remembers the finished one, so that
// it is dropped then.
type handedOut struct {
	recent []finishedPiece
	// kept is how many were left by the last tidying.
	kept int
	// recalled has the span IDs from before a restart that have not come again yet.
	recalled []string
}

type finishedPiece struct {
	first record.Mark
	id    trace.SpanID
}

// heldFunc is Process.Held.
type heldFunc func(visit func(record.Mark))

// isRepeat notes a finished piece, and reports whether it went out before a restart.
func (h *handedOut) isRepeat(p *record.Piece, goesOutAtOnce bool) bool {
	i := -1
	if len(h.recalled) > 0 {
		i = slices.Index(h.recalled, p.Root.ID.String())
	}
	if i >= 0 {
		h.recalled = slices.Delete(h.recalled, i, i+1)
	}
	if i >= 0 || goesOutAtOnce {
		h.recent = append(h.recent, finishedPiece{p.Marks[0], p.Root.ID})
	}
	return i >= 0
}

// tidy forgets, now and then, the pieces whose first lines nothing holds. The
// line at next may be about to be held.
func (h *handedOut) tidy(held heldFunc, next record.Mark) {
	const batch = 256
	if len(h.recent) < 2*h.kept+batch {
		return
	}
	marks := marksOf(held)
	h.recent = slices.DeleteFunc(h.recent, func(p finishedPiece) bool { return !marks[p.first] && p.first != next })
	h.kept = len(h.recent)
}

// stored returns the IDs that a restart must not hand out again.
func (h *handedOut) stored(held heldFunc) []string {
	ids, marks := slices.Clone(h.recalled), marksOf(held)
	for _, p := range h.recent {
		if marks[p.first] {
			ids = append(ids, p.id.String())
		}
	}
	return ids
}

func marksOf(held heldFunc) map[record.Mark]bool {
	marks := map[record.Mark]bool{}
	held(func(m record.Mark) { marks[m] = true })
	return marks
}
