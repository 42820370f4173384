package rules

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/klogspan/klogspan/internal/explain/internal/limit"
	"github.com/klogspan/klogspan/internal/explain/internal/list"
	"github.com/klogspan/klogspan/internal/explain/internal/say"
	"github.com/klogspan/klogspan/internal/k8s"
)

// isRejected leaves out the 429s of a disruption budget, and of a watch cache that is loading.
func isRejected(op *Op) bool {
	return op.Status == http.StatusTooManyRequests && op.Subresource != "eviction" && !op.LongRunning
}

// findQueueing reports requests that priority and fairness held back or turned away.
func findQueueing(s *Scene, ops []*Op) []*Finding {
	waits := waitsFor(ops, CauseQueue)
	for _, op := range slices.Concat(list.Where(ops, isRejected), list.Where(s.Failures, isRejected)) {
		if op.Wait(CauseQueue).hurts() || s.Unsettled(op.Program(), op.Period) || s.isFlooding(op) {
			continue
		}
		// An HTTP line that names a priority level shows where a write was stopped.
		waits = append(waits, Wait{Period: op.Period, Op: op, Lost: op.Length(), Cause: CauseQueue, Inferred: op.IsRead() || op.PriorityLevel == ""})
	}
	return perRun(waits, func(w Wait) string { return w.Op.PriorityLevel }, limit.SameSpell, queueing)
}

func queueing(waits []Wait) *Finding {
	f := ofWaits(Queueing, CauseQueue, "Queueing", waits)
	f.Summary = SumQueueing(waits, f.Basis.Probably()) + "."
	clients := list.Distinct(waits, Client)
	if len(clients) > 1 {
		f.say("The clients were %s.", say.Some(clients, 3))
	}
	if f.Basis == Inferred {
		f.say("The log shows only the status 429, which can also come from a watch cache that is loading.")
	}
	if list.Count(waits, Wait.Failed) > limit.Few {
		f.atLeast(k8s.Failing) // clients retry a few by themselves
	}
	f.Next = "See how full each level is. Slow the busiest client down, or raise the level's `nominalConcurrencyShares`."
	f.Command = "kubectl get --raw /debug/api_priority_and_fairness/dump_priority_levels"
	return f
}

// SumQueueing words what priority and fairness did to some requests.
func SumQueueing(waits []Wait, probably string) string {
	rejected, queued := list.Split(waits, func(w Wait) bool { return isRejected(w.Op) })
	var did []string
	if len(queued) > 0 {
		did = append(did, fmt.Sprintf("queued %s for %s", CountVictims(queued), UpTo(queued)))
	}
	if len(rejected) > 0 {
		did = append(did, fmt.Sprintf("turned away %s with status 429", CountVictims(rejected)))
	}
	level := waits[0].Op.PriorityLevel
	return "Priority and fairness " + probably + say.Some(did, 2) + say.If(level != "", " at level "+level)
}
