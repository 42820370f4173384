package explain

import (
	"cmp"
	"fmt"

	"github.com/klogspan/klogspan/internal/term"
	"github.com/klogspan/klogspan/spans"
)

// responseRule reports large lists and slow readers, by client.
var responseRule = rule{name: "slow-response", find: findSlowResponses, sum: sumResponses}

func findSlowResponses(s *scene) []*episode {
	return perRun(s.waits(CauseResponse), clientName, noticeable, slowResponse)
}

func slowResponse(waits []wait) *episode {
	e := ofWaits(CauseResponse, "Slow response", waits)
	worst := e.worst()
	op := worst.op
	e.brief = "slow responses to " + cmp.Or(op.client, "a client")
	if op.isList() && isLarge(op.items, op.size) {
		e.Title = "Large list"
	}
	e.Summary = sumResponses([]*episode{e})

	if op.size > 0 {
		rate := int64(float64(op.size) / worst.lost.Seconds())
		e.say("%s was %s, sent at %s/s.", plural(len(waits), "It", "The slowest"), bulk(op.items, op.size), term.Bytes(rate))
	} else if op.items > 0 {
		e.say("%s held %s.", plural(len(waits), "It", "The slowest"), bulk(op.items, 0))
	}
	writing := op.waitIn(func(s stretch) bool { return s.class == spans.ClassResponse })
	switch {
	case worst.inferred:
		e.say("The block has no step for this time. A slow storage call would have been printed, which leaves the response.")
	case writing.lost < worst.lost/2:
		e.say("The time went to copying, filtering and encoding in the apiserver, not to etcd.")
	default:
		e.say("The time went to encoding and to waiting for the client to read, not to etcd.")
	}
	e.Next = "Check the client's CPU and network. Have it page (`limit=500`), use selectors, or watch through an informer."
	return e
}

func sumResponses(episodes []*episode) string {
	waits := allWaits(episodes)
	kinds := some(distinct(waits, func(w wait) string { return w.op.what() }), 2)
	return fmt.Sprintf("Sending %s (%s) to %s %stook %s.", term.Count(len(waits), "response"), kinds,
		cmp.Or(waits[0].op.client, "a client"), hedge(episodes...), upTo(waits))
}
