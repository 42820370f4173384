package explain

import (
	"slices"
	"strings"
	"time"

	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/spans"
)

// A stretch is a piece of an operation's timeline. The pieces tile the operation.
type stretch struct {
	interval
	class spans.Class
	// cause is empty while the time is unexplained, even if its class is known.
	cause    Cause
	inferred bool
	// loose means that the log gives only an upper bound for the end.
	loose bool
}

func unexplained(s stretch) bool { return s.cause == "" }

// draw makes the timeline from the spans.
func (op *operation) draw(root *spans.Span) {
	for _, slice := range model.Breakdown(root) {
		next := stretch{
			interval: interval{offset(slice.Start), offset(slice.End)},
			class:    slice.Class, cause: op.causeOfClass(slice.Class),
			loose: slice.Span != nil && slice.Span.Inferred&spans.InferredEnd != 0 && len(slice.Span.Children) == 0,
		}
		if last := len(op.timeline) - 1; last >= 0 && op.timeline[last].class == next.class {
			op.timeline[last].end = next.end
		} else {
			op.timeline = append(op.timeline, next)
		}
	}
	for _, c := range op.calls {
		op.paint(stretch{interval: c.interval, class: spans.ClassAdmission, cause: CauseWebhook}, func(stretch) bool { return true })
	}
	op.setHandler(op.handler)
}

// setHandler records the time of the request's block, and cuts the timeline at its edges.
func (op *operation) setHandler(at interval) {
	op.handler = at
	op.paint(stretch{interval: at}, func(s stretch) bool { return s.class == "" })
}

func (op *operation) causeOfClass(class spans.Class) Cause {
	switch class {
	case spans.ClassStorage:
		return CauseStorage
	case spans.ClassResponse:
		return CauseResponse
	case spans.ClassSerialization, spans.ClassCache:
		if op.isRead() || op.isList() || op.name == "SerializeObject" {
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
	return ""
}

// paint gives the time that with covers to with, wherever over allows it.
func (op *operation) paint(with stretch, over func(stretch) bool) {
	out := make([]stretch, 0, len(op.timeline)+2)
	for _, old := range op.timeline {
		if old.shared(with.interval) == 0 || !over(old) {
			out = append(out, old)
			continue
		}
		before, middle, after := old, with, old
		middle.start, middle.end = max(old.start, with.start), min(old.end, with.end)
		before.end, after.start = middle.start, middle.end
		for _, piece := range []stretch{before, middle, after} {
			if piece.length() > 0 {
				out = append(out, piece)
			}
		}
	}
	op.timeline = out
}

// infer gives the unexplained time within at to a cause.
func (op *operation) infer(at interval, class spans.Class, cause Cause) {
	op.paint(stretch{interval: at, class: class, cause: cause, inferred: true}, unexplained)
}

// placeLatencies puts on the timeline what the annotations measured and no block
// showed. They have a length but no start, so each goes to the first or last free
// time, as its layer comes early or late in a request.
func (op *operation) placeLatencies() {
	stage := func(l model.Latency) int {
		return slices.Index([]spans.Class{spans.ClassAuth, spans.ClassQueue, spans.ClassResponse, spans.ClassAdmission, spans.ClassStorage}, l.Class)
	}
	layers := where(op.latencies, func(l model.Latency) bool { return stage(l) >= 0 })
	slices.SortStableFunc(layers, func(a, b model.Latency) int { return stage(a) - stage(b) })

	for _, same := range groupBy(layers, stage) {
		class, cause := same[0].Class, op.causeOfClass(same[0].Class)
		length := total(same, latencyLength)
		over := unexplained
		switch class {
		case spans.ClassAdmission:
			cause = CauseWebhook
		case spans.ClassResponse:
			length = greatest(same, latencyLength).Duration // one layer includes the other
			over = func(s stretch) bool { return unexplained(s) || s.loose }
		}
		backwards := class == spans.ClassResponse || class == spans.ClassStorage && !op.isRead()
		at := op.room(length-op.wait(cause).lost, backwards, over)
		op.paint(stretch{interval: at, class: class, cause: cause}, over)
		if cause == CauseWebhook && len(op.calls) == 0 && at.length() > 0 {
			op.calls = append(op.calls, op.annotatedCall(at, greatest(same, latencyLength)))
		}
	}
}

func latencyLength(l model.Latency) time.Duration { return l.Duration }

// annotatedCall names the webhook behind an annotation, if there is only one
// that it can be. An audit event lists mutating webhooks, never validating ones.
func (op *operation) annotatedCall(at interval, layer model.Latency) call {
	if strings.HasPrefix(layer.Layer, "mutating") && len(op.mutators) == 1 {
		return call{interval: at, webhook: op.mutators[0]}
	}
	return call{interval: at}
}

// room returns the interval, at one end of the timeline, that holds this much free time.
func (op *operation) room(need time.Duration, backwards bool, free func(stretch) bool) interval {
	pieces := where(op.timeline, free)
	if backwards {
		slices.Reverse(pieces)
	}
	var at interval
	for _, piece := range pieces {
		take := min(need, piece.length())
		if take <= 0 {
			break
		}
		need -= take
		if backwards {
			at = at.join(interval{piece.end - take, piece.end})
		} else {
			at = at.join(interval{piece.start, piece.start + take})
		}
	}
	return at
}

// A wait is the time that one operation lost to one cause.
type wait struct {
	interval
	op       *operation
	cause    Cause
	lost     time.Duration
	inferred bool
}

// wait adds up the time that went to a cause. The cause "" is the unexplained time.
func (op *operation) wait(cause Cause) wait {
	w := op.waitIn(func(s stretch) bool { return s.cause == cause })
	w.cause = cause
	return w
}

func (op *operation) waitIn(counts func(stretch) bool) wait {
	w := wait{op: op}
	var guessed time.Duration
	var main interval
	for _, s := range op.timeline {
		if !counts(s) {
			continue
		}
		w.interval, w.lost = w.join(s.interval), w.lost+s.length()
		if s.inferred {
			guessed += s.length()
		}
		if s.length() > main.length() {
			main = s.interval
		}
	}
	// A moment of the same cause at the far end must not stretch the wait over all between.
	if main.length() >= w.lost*9/10 || w.length() > 2*w.lost {
		w.interval = main
	}
	w.inferred = guessed > w.lost/2
	return w
}

// hurts reports whether the wait makes its operation a victim.
func (w wait) hurts() bool { return w.lost > 0 && (w.lost >= halfSecond || w.lost > w.op.length()/2) }

func lostTime(w wait) time.Duration { return w.lost }

// mainCause returns the cause that took the most time, if that hurt.
func (op *operation) mainCause() Cause {
	main, most := CauseUnknown, op.wait("").lost
	for _, s := range op.timeline {
		if w := op.wait(s.cause); s.cause != "" && w.hurts() && w.lost > most {
			main, most = s.cause, w.lost
		}
	}
	return main
}
