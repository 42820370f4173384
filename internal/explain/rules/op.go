package rules

import (
	"slices"
	"time"

	"github.com/klogspan/klogspan/internal/explain/facts"
	"github.com/klogspan/klogspan/internal/explain/internal/limit"
	"github.com/klogspan/klogspan/internal/explain/internal/period"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/spans"
)

// An Op is an operation, with what has been worked out about its time.
type Op struct {
	*facts.Operation
	// Timeline tiles the operation.
	Timeline []Stretch
	// Calls are the operation's own webhook calls, and those that were worked out.
	Calls []facts.Call
	// conversions holds the length of each call to a conversion webhook that was part of it.
	conversions []time.Duration
	// Parts are the other traces that the engine says belong to it.
	Parts []facts.Key
	// rank numbers the scene's operations, each sort of them in order of time.
	rank int32
}

// A Stretch is a piece of an operation's timeline.
type Stretch struct {
	period.Period
	Class spans.Class
	// Cause is unknown while the time is unexplained, even if its class is known.
	Cause    Cause
	Inferred bool
	// loose means that the log gives only an upper bound for the end.
	loose bool
}

func unexplained(s Stretch) bool { return s.Cause == CauseUnknown }

func anyStretch(Stretch) bool { return true }

func newOps(operations []*facts.Operation, firstRank int) []*Op {
	ops, room := make([]*Op, len(operations)), make([]Op, len(operations))
	for i, operation := range operations {
		op := &room[i]
		*op = Op{Operation: operation, Calls: slices.Clip(operation.Calls), rank: int32(firstRank + i)}
		op.Timeline = make([]Stretch, len(op.Slices))
		for j, slice := range op.Slices {
			op.Timeline[j] = Stretch{Period: slice.Period, Class: slice.Class, Cause: op.causeOf(slice.Class), loose: slice.Loose}
		}
		for _, call := range op.Calls {
			op.paint(Stretch{Period: call.Period, Class: spans.ClassAdmission, Cause: CauseWebhook}, anyStretch)
		}
		op.cutAtHandler()
		ops[i] = op
	}
	return ops
}

// cutAtHandler parts the time before the request's block from the time in it.
func (op *Op) cutAtHandler() {
	op.paint(Stretch{Period: op.Handler}, func(s Stretch) bool { return s.Class == "" })
}

func (op *Op) causeOf(class spans.Class) Cause {
	if op.Role == k8s.RoleConversion {
		return CauseConversion
	}
	switch class {
	case spans.ClassStorage:
		return CauseStorage
	case spans.ClassResponse:
		return CauseResponse
	case spans.ClassSerialization, spans.ClassCache:
		if op.IsRead() || op.IsList() || op.Role == k8s.RoleResponse {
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

// paint gives the time that with covers to with, wherever over allows it.
func (op *Op) paint(with Stretch, over func(Stretch) bool) {
	for i := 0; i < len(op.Timeline); i++ {
		old := op.Timeline[i]
		if old.Shared(with.Period) == 0 || !over(old) {
			continue
		}
		before, middle, after := old, with, old
		middle.Period = period.Of(max(old.From, with.From), min(old.To, with.To))
		before.To, after.From = middle.From, middle.To
		pieces := slices.DeleteFunc([]Stretch{before, middle, after}, func(s Stretch) bool { return s.Length() == 0 })
		op.Timeline = slices.Replace(op.Timeline, i, i+1, pieces...)
		i += len(pieces) - 1
	}
}

// infer gives the unexplained time within at to a cause.
func (op *Op) infer(at period.Period, class spans.Class, cause Cause) {
	op.paint(Stretch{Period: at, Class: class, Cause: cause, Inferred: true}, unexplained)
}

// servesRequest is true of a request and of its parts, and false of an informer's block.
func (op *Op) servesRequest() bool { return op.IsRequest() || op.Role.IsPart() }

// HasBlock reports whether the apiserver's own log timed the operation.
func (op *Op) HasBlock() bool { return !op.IsRequest() || !op.Handler.IsZero() }

// IsList is also true of the storage call behind a list.
func (op *Op) IsList() bool { return op.Verb == "LIST" || op.Access == k8s.AccessList }

// IsLarge reports whether a response is large.
func IsLarge(items, size int64) bool { return items >= limit.LargeItems || size >= limit.LargeBytes }

// MainCause returns the cause that took the most time, if that hurt.
func (op *Op) MainCause() Cause {
	main, most := CauseUnknown, op.Wait(CauseUnknown).Lost
	for _, s := range op.Timeline {
		if s.Cause == main || unexplained(s) {
			continue
		}
		w := op.Wait(s.Cause)
		if w.hurts() && w.Lost > most {
			main, most = s.Cause, w.Lost
		}
	}
	return main
}

// isWholeSeconds reports whether d looks like a time limit rather than like work.
func isWholeSeconds(d time.Duration) bool {
	over := d - d.Round(time.Second)
	return d > limit.Slow && over > -limit.PrintSlack && over < limit.PastDeadline
}
