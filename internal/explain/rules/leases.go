package rules

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/klogspan/klogspan/internal/explain/internal/limit"
	"github.com/klogspan/klogspan/internal/explain/internal/list"
	"github.com/klogspan/klogspan/internal/explain/internal/period"
	"github.com/klogspan/klogspan/internal/explain/internal/say"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/term"
)

// A renewal is one client's unbroken wait for one lease, over one request or several.
type renewal struct {
	period.Period
	op *Op
}

func (r renewal) holder() string { return cmp.Or(r.op.Agent, r.op.Client, r.op.Lease) }

// noteLeases says how close a finding brought leaders to losing their leases.
func noteLeases(f *Finding) {
	var leaders, nodes []renewal
	for _, r := range renewals(f.Waits) {
		namespace, name, _ := strings.Cut(r.op.Lease, "/")
		isIdentity := strings.HasPrefix(strings.TrimPrefix(name, "kube-"), "apiserver-")
		switch {
		case namespace == "kube-node-lease":
			nodes = append(nodes, r)
		case !isIdentity:
			leaders = append(leaders, r)
		}
	}
	if len(leaders) > 0 {
		longest := period.LongestFirst(list.Map(list.GroupBy(leaders, renewal.holder), period.Longest[renewal]))
		holders := list.Map(longest, renewal.holder)
		f.say("Lease renewals by %s waited %s; a leader steps down after %ds by default.", say.Some(holders, 2),
			say.UpTo(len(leaders), longest[0].Length()), limit.RenewDeadline/time.Second)
		if longest[0].Length() >= limit.RenewDeadline-limit.PrintSlack {
			f.atLeast(k8s.Failing)
		}
	}
	if len(nodes) > 0 && period.Longest(nodes).Length() >= limit.RenewDeadline {
		worst := period.Longest(nodes)
		f.say("The heartbeat of node %s waited %s; by default a node turns NotReady after 40 to 50s.", path.Base(worst.op.Lease), term.Duration(worst.Length()))
	}
}

// renewals chains a client's requests for a lease: a read and then a write, or a failure and its retry.
func renewals(waits []Wait) []renewal {
	var out []renewal
	waits = list.Where(waits, func(w Wait) bool { return w.Op.Lease != "" })
	for _, same := range list.GroupBy(waits, func(w Wait) [2]string { return [2]string{w.Op.Lease, w.Op.Client} }) {
		slices.SortFunc(same, func(a, b Wait) int { return cmp.Compare(a.Op.From, b.Op.From) })
		for i, w := range same {
			if i > 0 && continues(same[i-1], w) {
				out[len(out)-1].To = w.Op.To
			} else {
				out = append(out, renewal{w.Op.Period, w.Op})
			}
		}
	}
	return out
}

// continues reports whether a request belongs to the renewal of the one before
// it. A write that succeeds completes a renewal.
func continues(before, w Wait) bool {
	pause := limit.SameStall
	switch {
	case before.Failed():
		pause += limit.RenewRetry
	case !before.Op.IsRead() || !w.Op.IsWrite():
		return false
	}
	// Requests that overlap come from rival candidates, not from one chain.
	gap := w.Op.From - before.Op.To
	return gap > -limit.PrintSlack && gap <= pause
}
