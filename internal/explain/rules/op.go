package rules

import (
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
	// Timeline starts as the measured one.
	Timeline facts.Timeline
	// Parts are the other traces that the engine says belong to it.
	Parts []facts.Key
	// rank numbers the scene's operations, each sort of them in order of time.
	rank      int32
	isRequest bool
}

// A Stretch is a piece of an operation's timeline.
type Stretch = facts.Stretch

func unexplained(s Stretch) bool { return s.Cause == CauseUnknown }

func newOps(operations []*facts.Operation, firstRank int) []*Op {
	ops, room := make([]*Op, len(operations)), make([]Op, len(operations))
	for i, operation := range operations {
		room[i] = Op{Operation: operation, Timeline: operation.Measured, rank: int32(firstRank + i), isRequest: operation.IsRequest()}
		ops[i] = &room[i]
	}
	return ops
}

// IsRequest is asked so often that it does not look at the labels.
func (op *Op) IsRequest() bool { return op.isRequest }

// change edits a copy of the fact, which other calls of Explain share.
func (op *Op) change(edit func(*facts.Operation, *facts.Rare)) {
	whole, rare := *op.Operation, *op.Rare
	whole.Rare = &rare
	edit(&whole, &rare)
	op.Operation = &whole
}

func (op *Op) setCall(call facts.Call) {
	op.change(func(_ *facts.Operation, rare *facts.Rare) { rare.Calls = []facts.Call{call} })
}

func (op *Op) paint(with Stretch, over func(Stretch) bool) {
	op.Timeline = op.Timeline.Paint(with, over)
}

// infer gives the unexplained time within at to a cause.
func (op *Op) infer(at period.Period, class spans.Class, cause Cause) {
	op.paint(Stretch{Period: at, Class: facts.ClassOf(class), Cause: cause, Inferred: true}, unexplained)
}

// servesRequest is true of a request and of its parts, and false of an informer's block.
func (op *Op) servesRequest() bool { return op.IsRequest() || op.Role.IsPart() }

// isLoopback is true of the apiserver's requests to itself.
func (op *Op) isLoopback() bool {
	return op.User == k8s.LoopbackUser || op.Agent == k8s.ServiceAPIServer
}

// HasBlock reports whether the apiserver's own log timed the operation.
func (op *Op) HasBlock() bool { return !op.IsRequest() || !op.Handler.IsZero() }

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
