package causes

import (
	"slices"
	"time"

	"github.com/klogspan/klogspan/internal/explain/facts"
	"github.com/klogspan/klogspan/internal/explain/internal/limit"
	"github.com/klogspan/klogspan/internal/explain/internal/list"
	"github.com/klogspan/klogspan/internal/explain/internal/period"
	"github.com/klogspan/klogspan/internal/explain/internal/say"
	"github.com/klogspan/klogspan/internal/explain/rules"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/internal/term"
)

// A slowMember is what one member's log shows of a spell.
type slowMember struct {
	log *facts.Process
	ops []*facts.StoreOp
	// waits counts the lines about reads that waited for the leader. etcd prints them from 3.5.
	waits int
	// steady is how long its writes took, if they all took about as long, as round trips do.
	steady time.Duration
}

// slowMembers compares etcd's members in a spell with no slow sync and no
// election. The leader's log must be there, or its disk cannot be ruled out.
func slowMembers(q *inquiry) {
	for _, spell := range period.Runs(q.find(isStall), limit.SameSpell) {
		at := period.Hull(spell)
		if len(q.members.logged) < 2 || !q.hasLeadersLog(at) || at.Length() < limit.ClockSkew {
			continue
		}
		all := q.membersSlowIn(spell)
		waiting := list.Where(all, func(m slowMember) bool { return len(m.ops) >= limit.Few && (m.waits >= limit.Few || m.steady > 0) })
		var d *draft
		switch {
		case len(waiting) > 1:
			d = q.slowNetwork(spell, waiting)
		case len(waiting) == 1 && len(all) == 1:
			d = q.oneSlowMember(spell, waiting[0])
		default:
			continue
		}
		q.ruleOutFlood(d, at)
		q.spread(d, reach{Period: at, troubles: troubledMember})
	}
}

func (q *inquiry) membersSlowIn(spell []*finding) []slowMember {
	at, victims := period.Hull(spell), rules.Victims(spell)
	slow := list.GroupBy(list.Where(q.Store.During(at), rules.ShowsStall), (*facts.StoreOp).Program)
	return list.Map(slow, func(ops []*facts.StoreOp) slowMember {
		m := slowMember{log: ops[0].Process, ops: ops}
		for _, e := range q.signed(at, k8s.SignSlowReadIndex) {
			if e.Program() == m.log.Program {
				m.waits += e.Lines
			}
		}
		writes := list.Map(list.Where(ops, func(op *facts.StoreOp) bool { return op.Name == model.EtcdTxn }), (*facts.StoreOp).Length)
		if len(writes) < limit.Many { // etcd 3.4 logs few, but its node's apiserver times them
			writes = list.Map(list.Where(victims, func(w rules.Wait) bool { return w.Op.IsWrite() && w.Op.Program().Place == m.log.Program.Place }), rules.Lost)
		}
		m.steady = steadyLength(writes)
		return m
	})
}

// steadyLength returns the median if most lengths are near it, and else 0.
func steadyLength(lengths []time.Duration) time.Duration {
	usual := rules.UsualLength(lengths)
	near := list.Count(lengths, func(d time.Duration) bool { return float64((d - usual).Abs()) <= limit.SteadySpread*float64(usual) })
	if len(lengths) < limit.Many || 2*near <= len(lengths) {
		return 0
	}
	return usual
}

func (m slowMember) describe(d *draft, name string) {
	worst := period.Longest(m.ops)
	d.because(evidenceOf(worst), "On %s, etcd logged %s of up to %s%s%s.", name, term.Count(len(m.ops), "operation"), term.Duration(worst.Length()),
		say.If(m.waits > 0, "; reads waited for the leader"), say.If(m.steady > 0, "; writes took a steady "+term.Duration(m.steady)+", as round trips do"))
}

func (q *inquiry) slowNetwork(spell []*finding, members []slowMember) *draft {
	d := q.open(k8s.EtcdNetwork, "", spell...)
	d.Basis = rules.Inferred
	d.says("probably a slow network between etcd's members", "the network between etcd's members was probably slow")
	slices.SortFunc(members, func(a, b slowMember) int { return a.log.Program.Compare(b.log.Program) })
	for _, m := range members {
		m.describe(d, q.memberName(m.log))
	}
	d.rulesOut(k8s.EtcdDisk, "no member logged a slow sync, and the leader's heartbeats left on time")
	if !slices.ContainsFunc(q.Store.During(period.Hull(spell)), rules.IsReelection) {
		d.rulesOut(k8s.EtcdElection, "the leader did not change")
	}
	q.onOwnHosts(d, "Measure the round trip and the loss between the members' nodes: `etcd_network_peer_round_trip_time_seconds` should be well under the heartbeat of 100ms.", "etcdctl endpoint health --cluster")
	return d
}

// oneSlowMember gives both causes that make one member slow with no sync of a second.
func (q *inquiry) oneSlowMember(spell []*finding, m slowMember) *draft {
	name := q.memberName(m.log)
	d := q.open(k8s.EtcdDisk, name, spell...)
	d.Basis, d.Alternatives = rules.Inferred, []k8s.RootCause{k8s.EtcdNetwork}
	likely, other := "its disk", "the network to it"
	if m.steady > 0 {
		d.RootCause, d.Alternatives = k8s.EtcdNetwork, []k8s.RootCause{k8s.EtcdDisk}
		likely, other = other, likely
	}
	d.says("a slow member of etcd ("+name+")", "%s was slow, probably because of %s or else %s", q.roleOf(m.log, period.Hull(spell)), likely, other)
	m.describe(d, name)
	d.because(nowhere, "No other member was slow. etcd logs a sync only from 1s, so no line tells a slow disk from a slow link.")
	q.onOwnHosts(d, "Two of that member's metrics tell them apart: `etcd_disk_wal_fsync_duration_seconds` and `etcd_network_peer_round_trip_time_seconds`.", showDisk)
	return d
}
