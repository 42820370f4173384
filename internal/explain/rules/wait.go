package rules

import (
	"cmp"
	"slices"
	"time"

	"github.com/klogspan/klogspan/internal/explain/internal/limit"
	"github.com/klogspan/klogspan/internal/explain/internal/list"
	"github.com/klogspan/klogspan/internal/explain/internal/period"
	"github.com/klogspan/klogspan/internal/explain/internal/say"
	"github.com/klogspan/klogspan/internal/term"
)

// A Wait is the time that one operation lost to one cause.
type Wait struct {
	period.Period
	Op       *Op
	Lost     time.Duration
	Cause    Cause
	Inferred bool
	// TimedOut is true if it went unanswered and ended at a well-known time limit.
	TimedOut bool
}

// Failed reports whether the operation failed.
func (w Wait) Failed() bool { return w.Op.Failed || w.TimedOut }

// Wait adds up the time that went to a cause.
func (op *Op) Wait(cause Cause) Wait {
	w := op.waitIn(func(s Stretch) bool { return s.Cause == cause })
	w.Cause = cause
	return w
}

func (op *Op) waitIn(counts func(Stretch) bool) Wait {
	w := Wait{Op: op}
	var guessed time.Duration
	var main period.Period
	for _, s := range op.Timeline {
		if !counts(s) {
			continue
		}
		w.Period, w.Lost = w.Join(s.Period), w.Lost+s.Length()
		if s.Inferred {
			guessed += s.Length()
		}
		if s.Length() > main.Length() {
			main = s.Period
		}
	}
	// A moment of the same cause at the far end must not stretch the wait over all between.
	oneStretch := float64(main.Length()) >= limit.MainShare*float64(w.Lost)
	if oneStretch || w.Length() > 2*w.Lost {
		w.Period = main
	}
	w.Inferred = guessed > w.Lost/2
	return w
}

// unexplainedInHandler leaves out the time before a request's block began, when
// it had not yet reached admission or storage.
func (op *Op) unexplainedInHandler() Wait {
	return op.waitIn(func(s Stretch) bool { return unexplained(s) && s.To > op.Handler.From })
}

// hurts reports whether the wait makes its operation a victim.
func (w Wait) hurts() bool { return w.Lost > 0 && (w.Lost >= limit.Slow || w.Lost > w.Op.Length()/2) }

// Wholly returns waits that last as long as their operations.
func Wholly(ops []*Op) []Wait {
	return list.Map(ops, func(op *Op) Wait { return Wait{Period: op.Period, Op: op, Lost: op.Length()} })
}

// Counted returns the waits that count as victims: those of requests, or all if
// none is. A storage call that the engine could not place may be part of one of them.
func Counted(waits []Wait) []Wait {
	isRequest := func(w Wait) bool { return w.Op.IsRequest() }
	isPart := func(w Wait) bool { return !isRequest(w) }
	if slices.ContainsFunc(waits, isPart) && slices.ContainsFunc(waits, isRequest) {
		return list.Where(waits, isRequest)
	}
	return waits
}

// Victims lists each operation that some findings hit once, with its longest wait, the longest first.
func Victims(findings []*Finding) []Wait {
	findings = list.Where(findings, func(f *Finding) bool { return len(f.Hit) > 0 && f.Cause != CauseBenign && f.Rule != OtherBlock })
	if len(findings) == 1 {
		return findings[0].Hit
	}
	waits := list.Gather(findings, func(f *Finding) []Wait { return f.Hit })
	slices.SortStableFunc(waits, func(a, b Wait) int { return cmp.Compare(b.Lost, a.Lost) })
	seen := map[int32]bool{}
	return Counted(slices.DeleteFunc(waits, func(w Wait) bool {
		repeated := seen[w.Op.rank]
		seen[w.Op.rank] = true
		return repeated
	}))
}

// VictimsInOrder returns the slow operations that some findings hit, in order of time.
func (s *Scene) VictimsInOrder(findings []*Finding) []*Op {
	hit := make([]bool, len(s.Slow)+len(s.Failures)+len(s.Streams))
	for _, f := range findings {
		for _, w := range f.Hit {
			hit[w.Op.rank] = hit[w.Op.rank] || f.Cause != CauseBenign
		}
	}
	return list.Where(s.Ops, func(op *Op) bool { return hit[op.rank] })
}

// Lost returns how long it waited.
func Lost(w Wait) time.Duration { return w.Lost }

// Client returns who waited.
func Client(w Wait) string { return w.Op.Client }

// Resource returns what was asked for.
func Resource(w Wait) string { return w.Op.Resource }

// kindsOf returns "GET pods and PUT leases".
func kindsOf(waits []Wait) string {
	return say.Some(list.Distinct(waits, func(w Wait) string { return w.Op.What() }), 2)
}

// CountVictims returns "13 requests from 6 clients", or "1 request (PUT leases by kubelet)".
func CountVictims(waits []Wait) string {
	waits = Counted(waits)
	if len(waits) == 0 {
		return "no request"
	}
	first := waits[0].Op
	count := term.Count(len(waits), "operation")
	if first.IsRequest() {
		count = term.Count(len(waits), "request")
	}
	clients := list.Distinct(waits, Client)
	switch {
	case len(waits) == 1:
		return count + " (" + first.Describe() + ")"
	case len(clients) == 1:
		return count + " from " + clients[0]
	case len(clients) > 1:
		return count + " from " + term.Count(len(clients), "client")
	}
	return count
}

// UpTo gives the longest of some waits: "2.50s" for one, "up to 2.50s" for more.
func UpTo(waits []Wait) string {
	return say.UpTo(len(waits), list.Greatest(waits, Lost).Lost)
}
