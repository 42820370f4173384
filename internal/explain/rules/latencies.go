package rules

import (
	"slices"
	"strings"
	"time"

	"github.com/klogspan/klogspan/internal/explain/facts"
	"github.com/klogspan/klogspan/internal/explain/internal/list"
	"github.com/klogspan/klogspan/internal/explain/internal/period"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/spans"
)

// layerOrder places the layers at the ends of a request first, and storage last.
var layerOrder = []spans.Class{spans.ClassAuth, spans.ClassQueue, spans.ClassResponse, spans.ClassAdmission, spans.ClassStorage}

// placeLatencies puts on the timeline what the annotations measured and no block
// showed. They have a length but no start, so each goes to the first or last free
// time, as its layer comes early or late in a request.
func (op *Op) placeLatencies() {
	for _, class := range layerOrder {
		var length time.Duration
		var longest model.Latency
		for _, l := range op.Latencies {
			if l.Class != class {
				continue
			}
			length += l.Duration
			if l.Duration > longest.Duration {
				longest = l
			}
		}
		if length > 0 {
			op.placeLayers(class, length, longest)
		}
	}
}

func (op *Op) placeLayers(class spans.Class, length time.Duration, longest model.Latency) {
	cause, over := op.CauseOf(class), unexplained
	switch class {
	case spans.ClassAdmission:
		cause = CauseWebhook
	case spans.ClassResponse:
		length = longest.Duration // one layer includes the other
		over = func(s Stretch) bool { return unexplained(s) || s.Loose }
	}
	backwards := class == spans.ClassResponse || class == spans.ClassStorage && !op.IsRead()
	missing := length - op.Wait(cause).Lost
	if missing <= 0 {
		return
	}
	at := op.room(missing, backwards, over)
	op.paint(Stretch{Period: at, Class: facts.ClassOf(class), Cause: cause}, over)
	if cause == CauseWebhook && len(op.Calls) == 0 && at.Length() > 0 {
		op.setCall(facts.Call{Period: at, Webhook: op.onlyWebhook(longest)})
	}
}

// onlyWebhook names the webhook behind an annotation, if there is only one that
// it can be. An audit event lists mutating webhooks, never validating ones.
func (op *Op) onlyWebhook(layer model.Latency) string {
	if strings.HasPrefix(layer.Layer, "mutating") && len(op.Mutators) == 1 {
		return op.Mutators[0]
	}
	return ""
}

// room returns the period, at one end of the timeline, that holds this much free time.
func (op *Op) room(need time.Duration, backwards bool, free func(Stretch) bool) period.Period {
	pieces := list.Where(op.Timeline, free)
	if backwards {
		slices.Reverse(pieces)
	}
	var at period.Period
	for _, piece := range pieces {
		take := min(need, piece.Length())
		if take <= 0 {
			break
		}
		need -= take
		if backwards {
			at = at.Join(period.Of(piece.To-take, piece.To))
		} else {
			at = at.Join(period.Of(piece.From, piece.From+take))
		}
	}
	return at
}
