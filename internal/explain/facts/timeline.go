package facts

import (
	"slices"
	"time"

	"github.com/klogspan/klogspan/internal/explain/internal/period"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/spans"
)

// A Timeline tiles an operation, and says where each piece of its time went.
type Timeline []Stretch

// A Stretch is a piece of a timeline.
type Stretch struct {
	period.Period
	Class Class
	// Cause is unknown while the time is unexplained, even if its class is known.
	Cause    Cause
	Inferred bool
	// Loose means that the log gives only an upper bound for the end.
	Loose bool
}

// AnyStretch lets Paint cover everything.
func AnyStretch(Stretch) bool { return true }

// Paint gives the time that with covers to with, wherever over allows it. It
// leaves t as it is, and copies it only if something changes.
func (t Timeline) Paint(with Stretch, over func(Stretch) bool) Timeline {
	changes := func(old Stretch) bool {
		same := old.Class == with.Class && old.Cause == with.Cause && with.Contains(old.Period)
		return old.Shared(with.Period) > 0 && over(old) && (!same || old.Inferred != with.Inferred)
	}
	if !slices.ContainsFunc(t, changes) {
		return t
	}
	out := make(Timeline, 0, 16)
	for _, old := range t {
		if !changes(old) {
			out = append(out, old)
			continue
		}
		before, middle, after := old, with, old
		middle.Period = period.Of(max(old.From, with.From), min(old.To, with.To))
		before.To, after.From = middle.From, middle.To
		for _, piece := range [...]Stretch{before, middle, after} {
			if piece.Length() > 0 {
				out = append(out, piece)
			}
		}
	}
	return append(make(Timeline, 0, len(out)), out...)
}

func (t Timeline) timeOf(cause Cause) (total time.Duration) {
	for _, s := range t {
		if s.Cause == cause {
			total += s.Length()
		}
	}
	return total
}

// CutAt parts the time before a request's block from the time in it.
func (t Timeline) CutAt(handler period.Period) Timeline {
	return t.Paint(Stretch{Period: handler}, func(s Stretch) bool { return s.Class == 0 })
}

// measure makes the timeline of what the spans themselves time.
func (op *Operation) measure(root *spans.Span) Timeline {
	t := make(Timeline, 0, 16)
	model.Sweep(root, func(from, to time.Duration, span *spans.Span) {
		next := Stretch{Period: period.Of(op.From+from, op.From+to), Cause: op.CauseOf("")}
		if span != nil {
			next.Class, next.Cause = ClassOf(span.Class), op.CauseOf(span.Class)
			next.Loose = span.Inferred&spans.InferredEnd != 0 && len(span.Children) == 0
		}
		last := len(t) - 1
		if last >= 0 && t[last].Class == next.Class {
			t[last].To = next.To
		} else {
			t = append(t, next)
		}
	})
	measured := append(make(Timeline, 0, len(t)), t...)
	for _, call := range op.Calls {
		measured = measured.Paint(Stretch{Period: call.Period, Class: ClassOf(spans.ClassAdmission), Cause: CauseWebhook}, AnyStretch)
	}
	return measured.CutAt(op.Handler)
}

// CauseOf says what time of one class means in an operation like this.
func (l *Labels) CauseOf(class spans.Class) Cause {
	if l.Role == k8s.RoleConversion {
		return CauseConversion
	}
	switch class {
	case spans.ClassStorage:
		return CauseStorage
	case spans.ClassResponse:
		return CauseResponse
	case spans.ClassSerialization, spans.ClassCache:
		if l.IsRead() || l.IsList() || l.Role == k8s.RoleResponse {
			return CauseResponse
		}
	case spans.ClassQueue:
		return CauseQueue
	case spans.ClassAuth:
		return CauseAuth
	case spans.ClassEncryption:
		return CauseEncryption
	case spans.ClassUpload:
		return CauseUpload
	}
	return CauseUnknown
}
