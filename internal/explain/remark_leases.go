package explain

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/internal/term"
)

// Defaults of client-go's leader election.
const (
	renewDeadline = 10 * time.Second
	renewRetry    = 2 * time.Second
)

// A renewal is one client's unbroken wait for one lease, over one request or several.
type renewal struct {
	interval
	op *operation
}

func (r renewal) holder() string { return cmp.Or(r.op.client, r.op.lease) }

func nearDeadline(d time.Duration) string {
	return fmt.Sprintf("%s; a leader steps down after %ds by default", term.Duration(d), renewDeadline/time.Second)
}

// remarkLeases says how close an episode brought leaders to losing their leases,
// and ties to it the elections that were lost just after.
func remarkLeases(s *scene, e *episode) {
	var leaders, nodes []renewal
	for _, r := range renewals(e.waits) {
		switch namespace, name, _ := strings.Cut(r.op.lease, "/"); {
		case namespace == "kube-node-lease":
			nodes = append(nodes, r)
		case !strings.HasPrefix(name, "apiserver-") && !strings.HasPrefix(name, "kube-apiserver-"):
			leaders = append(leaders, r)
		}
	}
	if !s.tieLostElections(e, len(leaders) > 0) && len(leaders) > 0 {
		slices.SortStableFunc(leaders, func(a, b renewal) int { return cmp.Compare(b.length(), a.length()) })
		e.leaseWait = leaders[0].length()
		holders := make([]string, 0, len(leaders))
		for _, same := range groupBy(leaders, renewal.holder) {
			holders = append(holders, same[0].holder())
		}
		e.say("Lease renewals by %s waited %s%s.", some(holders, 2), plural(len(leaders), "", "up to "), nearDeadline(e.leaseWait))
		if e.leaseWait >= renewDeadline-printSlack {
			e.atLeast(Failing)
		}
	}
	if len(nodes) > 0 && longest(nodes).length() >= renewDeadline {
		worst := longest(nodes)
		e.say("The heartbeat of node %s waited %s; by default a node turns NotReady after 40 to 50s.", path.Base(worst.op.lease), term.Duration(worst.length()))
	}
}

// renewals chains a client's requests for a lease: a read and then a write, or a failure and its retry.
func renewals(waits []wait) []renewal {
	var out []renewal
	waits = where(waits, func(w wait) bool { return w.op.lease != "" })
	for _, same := range groupBy(waits, func(w wait) [2]string { return [2]string{w.op.lease, w.op.client} }) {
		sortByStart(same)
		for i, w := range same {
			// A write that succeeds completes the renewal.
			if i > 0 && (same[i-1].op.failed || same[i-1].op.isRead() && w.op.isWrite()) {
				last, pause := &out[len(out)-1], sameEpisode
				if same[i-1].op.failed {
					pause += renewRetry
				}
				// Requests that overlap come from rival candidates, not from one chain.
				if gap := w.op.start - last.end; gap > -printSlack && gap <= pause {
					last.end = w.op.end
					continue
				}
			}
			out = append(out, renewal{w.op.interval, w.op})
		}
	}
	return out
}

// tieLostElections claims the lease trouble that a long enough episode accounts for.
func (s *scene) tieLostElections(e *episode, heldLeases bool) (lost bool) {
	fatal := e.Cause == CauseStartup && e.Severity == Failing
	if !fatal && (!heldLeases && e.Cause != CauseStorage || e.Severity < Degraded) {
		return false
	}
	after := where(s.events.during(e.widen(0, renewDeadline)), func(ev *event) bool { return !ev.reported })
	for _, ev := range named(after, model.LeaseRenewalFailed) {
		ev.reported = true
	}
	losses := named(after, model.LeaderElectionLost)
	if len(losses) == 0 {
		return false
	}
	losers := some(distinct(losses, func(ev *event) string { return ev.who() }), 3)
	e.say("%s lost leadership %s after this began, probably because of it.", losers, term.Duration(max(0, losses[0].end-e.start)))
	e.aftermath = losers + " then lost a leader election."
	e.atLeast(Failing)
	for _, ev := range losses {
		e.cite(ev)
	}
	return true
}
