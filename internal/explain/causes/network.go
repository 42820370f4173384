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

// keptAnswering is false of a member that was paused or defragmented, which holds some operations from start to end.
func (m slowMember) keptAnswering() bool {
	held := period.Longest(m.ops).Length() >= period.Hull(m.ops).Length()*2/3
	return !held && period.Endings(m.ops, limit.Release) >= limit.Few
}

// waitedForPeers tells a member that waited for the others from one that was only busy.
func (m slowMember) waitedForPeers() bool { return m.waits >= limit.Few || m.steady > 0 }

// slowMembers compares etcd's members in a spell with no slow disk and no
// election. The leader's log must be there, or its disk cannot be ruled out.
func slowMembers(q *inquiry) {
	for _, spell := range period.Runs(q.find(isGenerallySlow), limit.SameSpell) {
		at := period.Hull(spell)
		if len(q.members.logged) < 2 || !q.hasLeadersLog(at) || at.Length() < limit.ClockSkew || q.mayBeOverloaded(rules.Victims(spell), at) {
			continue
		}
		all := q.membersSlowIn(spell)
		lagging := list.Where(all, slowMember.keptAnswering)
		waiting := list.Where(lagging, slowMember.waitedForPeers)
		allOps := list.Total(all, func(m slowMember) int { return len(m.ops) })
		largeReads := slices.ContainsFunc(q.Store.During(at), func(op *facts.StoreOp) bool { return rules.IsLarge(op.Items, op.Size) })
		var d *draft
		switch {
		case len(waiting) > 1:
			d = q.slowNetwork(spell, waiting)
		case len(lagging) != 1 || !areSpared(allOps-len(lagging[0].ops), len(lagging[0].ops)):
			continue
		case len(waiting) == 1 || len(lagging[0].ops) >= limit.Many && !largeReads:
			d = q.oneSlowMember(spell, lagging[0])
		default:
			continue
		}
		q.ruleOutFlood(d, at)
		q.spread(d, reach{Period: at, troubles: troubledMember})
	}
}

// areSpared reports whether the others had so few slow operations, beside one server's, that they were fine.
func areSpared(others, own int) bool { return float64(others) <= limit.Spared*float64(own) }

func (q *inquiry) membersSlowIn(spell []*finding) []slowMember {
	at, victims := period.Hull(spell), rules.Victims(spell)
	// A request can make several calls, so those that are not slow by themselves count too.
	slow := list.Where(q.Store.During(at), func(op *facts.StoreOp) bool { return rules.IsDelay(op) && op.Length() >= 2*limit.Quick })
	return list.Map(list.GroupBy(slow, (*facts.StoreOp).Program), func(ops []*facts.StoreOp) slowMember {
		m := slowMember{log: ops[0].Process, ops: ops}
		for _, e := range q.signed(at, k8s.SignSlowReadIndex) {
			if e.Program() == m.log.Program {
				m.waits += e.Lines
			}
		}
		writes := list.Map(list.Where(ops, func(op *facts.StoreOp) bool { return op.Name == model.EtcdTxn }), (*facts.StoreOp).Length)
		if len(writes) < limit.Many && len(ops) >= limit.Many { // etcd 3.4 logs few, but its node's apiserver times them
			writes = list.Map(list.Where(victims, func(w rules.Wait) bool {
				return w.Op.IsWrite() && !w.Failed() && w.Op.Program().Place == m.log.Program.Place
			}), rules.Lost)
		}
		m.steady = steadyLength(writes)
		return m
	})
}

// steadyLength returns the median if most lengths are near it and two round trips can be that long, and else 0.
func steadyLength(lengths []time.Duration) time.Duration {
	usual := rules.UsualLength(lengths)
	near := list.Count(lengths, func(d time.Duration) bool { return float64((d - usual).Abs()) <= limit.SteadySpread*float64(usual) })
	if len(lengths) < limit.Many || 2*near <= len(lengths) || usual > 2*limit.LongestRoundTrip {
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
	at := period.Hull(spell)
	diskSigns := len(q.storeOps(model.EtcdFdatasync, at)) + len(q.storeOps(model.EtcdHeartbeat, at))
	if diskSigns == 0 && slices.ContainsFunc(members, func(m slowMember) bool { return m.steady > 0 }) {
		d.rulesOut(k8s.EtcdDisk, "no member logged a slow sync, and the leader's heartbeats left on time")
	} else {
		d.Alternatives = []k8s.RootCause{k8s.EtcdDisk, k8s.HostResources}
		d.because(nowhere, "etcd logs a sync only from 1s, so slow disks or busy hosts under the followers would look much the same.")
	}
	if !slices.ContainsFunc(q.Store.During(at), rules.IsReelection) {
		d.rulesOut(k8s.EtcdElection, "the leader did not change")
	}
	q.adviseOnNetwork(d)
	return d
}

func (q *inquiry) adviseOnNetwork(d *draft) {
	q.onOwnHosts(d, "Measure the round trip and the loss between the members' nodes: `etcd_network_peer_round_trip_time_seconds` should be well under the heartbeat of 100ms.", "etcdctl endpoint health --cluster")
}

// oneSlowMember gives the causes that make one member slow while its syncs take under a second, the likeliest first.
func (q *inquiry) oneSlowMember(spell []*finding, m slowMember) *draft {
	name := q.memberName(m.log)
	synced := slices.ContainsFunc(m.ops, func(op *facts.StoreOp) bool { return op.Name == model.EtcdFdatasync })
	d := q.open(k8s.EtcdDisk, name, spell...)
	d.Basis, d.Alternatives = rules.Inferred, []k8s.RootCause{k8s.EtcdNetwork, k8s.HostResources}
	why := "its disk or else the network to it"
	m.describe(d, name)
	switch {
	case synced:
	case m.steady > 0 && m.steady <= limit.LongestRoundTrip:
		d.RootCause, d.Alternatives, why = k8s.EtcdNetwork, []k8s.RootCause{k8s.EtcdDisk}, "the network to it or else its disk"
	case areInStep(list.Map(m.ops, (*facts.StoreOp).Length)):
		d.RootCause, d.Alternatives, why = k8s.HostResources, []k8s.RootCause{k8s.EtcdDisk, k8s.EtcdNetwork}, "a CPU limit"
		d.because(nowhere, inStepReason)
	}
	d.says("a slow member of etcd ("+name+")", "%s was slow, probably because of %s", q.roleOf(m.log, period.Hull(spell)), why)
	d.because(nowhere, "No other member was slow. etcd logs a sync only from 1s, so no line tells a slow disk from a slow link.")
	q.onOwnHosts(d, "Its metrics tell them apart: `etcd_disk_wal_fsync_duration_seconds`, `etcd_network_peer_round_trip_time_seconds` and `container_cpu_cfs_throttled_periods_total`.", showDisk)
	return d
}
