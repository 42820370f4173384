package causes

import (
	"slices"

	"github.com/klogspan/klogspan/internal/explain/facts"
	"github.com/klogspan/klogspan/internal/explain/internal/limit"
	"github.com/klogspan/klogspan/internal/explain/internal/list"
	"github.com/klogspan/klogspan/internal/explain/internal/period"
	"github.com/klogspan/klogspan/internal/explain/internal/say"
	"github.com/klogspan/klogspan/internal/explain/rules"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/term"
)

// lateStores blames a slow start on the datastore that it had to wait for.
func lateStores(q *inquiry) {
	for _, start := range q.find(ofRule(rules.SlowStart)) {
		dials := q.find(func(f *finding) bool {
			return f.Sign.Shows == k8s.StoreDown && programOf(f) == programOf(start) && start.Contains(f.Period) && f.Length() >= limit.Noticeable
		})
		if len(dials) == 0 {
			continue
		}
		d := q.open(k8s.EtcdUnreachable, dials[0].Culprit, append(dials, start)...)
		d.lower(start.Severity)
		d.says("a start that waited for "+q.StoreName(), "%s could not be reached for the first %s of a start", q.StoreName(), term.Duration(period.Hull(dials).To-start.From))
		q.quoteErrors(d, dials)
		d.Next = "See why it was late. This is normal when both start together, as after a reboot."
	}
}

// settlingErrors excuses the errors that begin with a start which succeeded, and
// end with it. Components start in any order, and wait for each other by retrying.
func settlingErrors(q *inquiry) {
	starts := list.Where(q.Lives, func(l *rules.Life) bool {
		return l.ReadyAt() > 0 && l.ReadyAt()-l.From < limit.LongStart && !k8s.IsBystander(l.Program.Service)
	})
	noise := q.take(func(f *finding) bool {
		isSymptom := len(f.Events) > 0 && !isProof(f) || ofRule(rules.FailedRequests, rules.OtherBlock, rules.NotReady)(f)
		isDeath := exits(f) && !isBystander(f)
		if !isSymptom || isDeath || f.Severity == k8s.Harmless {
			return false
		}
		return q.racedTheService(f) || slices.ContainsFunc(starts, func(l *rules.Life) bool { return q.isSettling(l, f) })
	})
	if len(noise) == 0 {
		return
	}
	d := q.open(None, "")
	d.kind = "start"
	d.says("errors during a start", "some errors came with a start, and ended with it")
	d.excuse(k8s.Harmless, noise)
	d.told = d.Findings
	for _, f := range list.First(noise, limit.Few) {
		d.quotes(f, "During a start, and not after: "+say.Lower(f.Summary))
	}
}

func (q *inquiry) isSettling(l *rules.Life, f *finding) bool {
	// One server's errors are excused only by its own start.
	program := programOf(f)
	isServer := q.IsServer(program)
	if isServer && program != l.Program {
		return false
	}
	// Trouble with the store that begins once a server is ready is new.
	lead := limit.SettleLead
	aboutStore := setOf(k8s.StoreDown, k8s.StoreSlow, k8s.PeerTrouble).has(f.Sign.Shows)
	if aboutStore || isServer && slowAPI.has(f.Sign.Shows) {
		lead = 0
	}
	start := period.Of(l.From, l.ReadyAt())
	// Only those that wait for this program can have begun before it.
	early := limit.Noticeable
	trouble := q.troubleOf(f)
	if (missingAPI | lostMember).has(trouble) && trouble != k8s.ExtensionError {
		early = limit.SettleLead
	}
	began := start.Widen(early, lead).Has(f.From)
	seenToEnd := f.To <= start.To+limit.SameSpell || f.To < q.Covered.To-limit.SameSpell || f.Lines <= limit.Few
	return began && seenToEnd && f.To <= start.To+limit.Settle
}

// racedTheService is true of a pod that could not reach the apiserver in the
// first moments of its log, as before kube-proxy has written its rules.
func (q *inquiry) racedTheService(f *finding) bool {
	if !q.HasControlPlane || !isBystander(f) || !missingAPI.has(q.troubleOf(f)) {
		return false
	}
	return slices.ContainsFunc(q.LogsOf(programOf(f)), func(log *facts.Process) bool {
		return period.At(log.Covered.From).Around(limit.Settle).Contains(f.Period)
	})
}
