package explain

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/klogspan/klogspan/spans"
)

// queueRule reports requests that priority and fairness held back or turned away.
var queueRule = rule{name: "queueing", find: findQueueing, sum: sumQueueing}

// isRejected leaves out the 429s of a disruption budget, and of a watch cache that is loading.
func isRejected(op *operation) bool {
	return op.status == http.StatusTooManyRequests && op.subresource != "eviction" && !op.longRunning
}

func findQueueing(s *scene) []*episode {
	waits := s.waits(CauseQueue)
	for _, op := range slices.Concat(s.slow, s.failures) {
		if isRejected(op) && !op.wait(CauseQueue).hurts() && !s.inLifecycle(op.interval) {
			op.infer(op.interval, spans.ClassQueue, CauseQueue)
			// An HTTP line that names a priority level shows where a write was stopped.
			waits = append(waits, wait{interval: op.interval, op: op, lost: op.length(), inferred: op.isRead() || op.priorityLevel == ""})
		}
	}
	level := func(w wait) string { return w.op.priorityLevel }
	return perRun(waits, level, 5*noticeable, s.queueing)
}

func (s *scene) queueing(waits []wait) *episode {
	e := ofWaits(CauseQueue, "Queueing", waits)
	e.brief, e.Summary = "queueing in priority and fairness", sumQueueing([]*episode{e})
	if level := waits[0].op.priorityLevel; level != "" {
		e.brief = "queueing at level " + level
	}
	if clients := distinct(waits, clientName); len(clients) > 1 {
		e.say("The clients were %s.", some(clients, 3))
	}
	if e.Basis == Inferred {
		e.say("The log shows only the status 429, which can also come from a watch cache that is loading.")
	}
	if len(s.stalls.during(e.interval)) > 0 {
		e.say("Storage stalled at the same time, and stalled requests keep their seats: look at that first.")
	}
	e.Next = "See how full each level is: `kubectl get --raw /debug/api_priority_and_fairness/dump_priority_levels`. Slow the busiest client down, or raise the level's `nominalConcurrencyShares`."
	return e
}

func sumQueueing(episodes []*episode) string {
	waits := allWaits(episodes)
	rejected := where(waits, func(w wait) bool { return isRejected(w.op) })
	queued := where(waits, func(w wait) bool { return !isRejected(w.op) })
	var did []string
	if len(queued) > 0 {
		did = append(did, fmt.Sprintf("queued %s for %s", whom(queued), upTo(queued)))
	}
	if len(rejected) > 0 {
		did = append(did, fmt.Sprintf("turned away %s with status 429", whom(rejected)))
	}
	level := ""
	if name := waits[0].op.priorityLevel; name != "" {
		level = " at level " + name
	}
	return fmt.Sprintf("Priority and fairness %s%s%s%s.", hedge(episodes...), some(did, 2), level, inEpisodes(episodes))
}
