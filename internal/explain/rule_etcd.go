package explain

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/internal/term"
)

// etcdUnreachableRule reports a running apiserver's failed calls to etcd.
var etcdUnreachableRule = rule{name: "etcd-errors", find: findEtcdOutages, sum: sumEtcdOutages}

const checkEtcdReach = "Check that etcd runs and has a leader (`etcdctl endpoint status --cluster`), then the apiserver's `--etcd-servers` and its etcd certificates."

func isEtcdOutage(e *event) bool { return e.err != "" }

func findEtcdOutages(s *scene) []*episode {
	faults := where(s.unreported(model.EtcdErrors), func(e *event) bool { return isEtcdOutage(e) && !s.inLifecycle(e.interval) })
	return perRun(faults, together, sameOutage, func(run []*event) *episode {
		e := ofEvents(CauseStorage, "Errors from etcd", Degraded, run)
		e.brief, e.Next = "failed calls to etcd", checkEtcdReach
		e.Summary = fmt.Sprintf("The apiserver's calls to etcd failed %s: %s.", times(e.lines), quote(run[0].err))
		switch k8s.ErrorType(run[0].err) {
		case k8s.ErrorUnreachable:
			e.say("If only one member of several was down, requests went to the others.")
		case k8s.ErrorTimeout:
			e.Basis = Inferred // a request's deadline may have been used up before it called etcd
			e.Next = "Add etcd's log and the audit log to this command, to see how long it stalled and why."
		}
		symptoms := named(s.events.during(e.widen(noticeable, noticeable)), requestTrouble...)
		for _, ev := range symptoms {
			e.cite(ev)
		}
		if n := len(named(symptoms, model.RequestTimedOut)); n > 0 {
			e.say("%s timed out or %s given up at the same time.", term.Count(n, "request"), plural(n, "was", "were"))
			e.atLeast(Failing)
		}
		return e
	})
}

func sumEtcdOutages(episodes []*episode) string {
	return fmt.Sprintf("The apiserver's calls to etcd failed %s%s.", times(allLines(episodes)), inEpisodes(episodes))
}

// etcdUneasyRule reports what etcd's log shows outside any stall: elections,
// large reads, and operations that were over etcd's threshold but under the apiserver's.
var etcdUneasyRule = rule{name: "etcd-warnings", find: findEtcdWarnings}

// fewWarnings is how many short delays an etcd in good health may log.
const fewWarnings = 50

func findEtcdWarnings(s *scene) []*episode {
	left := where(s.etcd.items, func(e *event) bool { return !e.reported })
	var out []*episode
	if elections := where(left, isReelection); len(elections) > 0 {
		e := ofEvents(CauseStorage, "etcd election", Minor, elections)
		terms := groupBy(elections, func(e *event) int64 { return e.term }) // each member logs it
		e.topic, e.brief, e.Next = "elections", "etcd elections", checkPeers
		e.Summary = fmt.Sprintf("etcd held %s, with no slow request to show for it.", term.Count(len(terms), "leader election"))
		e.say("A restart of a member causes one.")
		out = append(out, e)
	}
	slow := where(left, func(e *event) bool { return e.name != model.EtcdElection })
	if len(slow) == 0 {
		return out
	}
	slices.SortStableFunc(slow, func(a, b *event) int { return cmp.Compare(b.length(), a.length()) })
	e := ofEvents(CauseBenign, "Brief delays in etcd", Harmless, slow)
	e.Summary = fmt.Sprintf("etcd logged %s outside any stall, of %s%s.", term.Count(len(slow), "slow operation"), plural(len(slow), "", "up to "), term.Duration(slow[0].length()))
	if len(slow) > fewWarnings || slow[0].length() >= noticeable {
		e.Cause, e.Title, e.Severity, e.brief, e.Next = CauseStorage, "Delays in etcd", Minor, "delays in etcd", checkDisk
	}
	if worst := slow[0]; isLarge(worst.items, worst.size) {
		e.say("The slowest was a large read of %s (%s).", worst.subject, bulk(worst.items, worst.size))
	}
	return append(out, e)
}
