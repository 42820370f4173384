package explain

import (
	"slices"
	"time"

	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/internal/term"
)

const (
	// A suspect began within suspectLead of a stall, and had not been over for suspectLull.
	suspectLead = 30 * time.Second
	suspectLull = time.Second
	// writeBurst is the fewest writes from one client that count as a burst.
	writeBurst = 20
)

// remarkSuspects names what came just before a stall. Nothing in a log proves that it was the cause.
func remarkSuspects(s *scene, e *episode) {
	if e.rule.name != stallName || e.topic == topicLists {
		return
	}
	before := interval{e.start - suspectLull, e.start}

	lists := where(s.lists.during(before), func(op *operation) bool {
		return op.start >= e.start-suspectLead && !slices.ContainsFunc(e.waits, func(w wait) bool { return w.op == op })
	})
	if len(lists) > 0 {
		op := greatest(lists, func(op *operation) int64 { return op.size + op.items })
		e.say("Suspect: %s (%s) began %s before.", op.describe(), bulk(op.items, op.size), term.Duration(e.start-op.start))
		for _, op := range lists {
			e.Suspects = append(e.Suspects, op.trace)
		}
	}

	if bursts := named(s.events.during(before), model.RegisterAPIs); len(bursts) > 0 {
		e.say("Suspect: new APIs were being registered just before, as when a chart installs its CRDs.")
		e.Suspects = append(e.Suspects, bursts[0].trace)
	}

	// Only slow requests are logged, so a burst shows as one client's writes at the head of the stall.
	early := where(e.waits, func(w wait) bool { return w.op.start < e.start+suspectLull })
	for _, writes := range groupBy(where(early, func(w wait) bool { return w.op.isWrite() && w.op.lease == "" }), clientName) {
		if client := writes[0].op.client; client != "" && len(writes) >= writeBurst && len(writes) > len(early)/2 {
			e.say("Suspect: %s sent %s as it began, which then waited too.", client, term.Count(len(writes), "write"))
		}
	}
}
