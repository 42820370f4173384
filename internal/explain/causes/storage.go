package causes

import (
	"cmp"
	"slices"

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

func isStall(f *finding) bool { return f.Rule == rules.Stall && f.Topic != rules.TopicLists }

// slowMembers compares etcd's members in a spell with no slow sync and no
// election. A read must ask the leader first, so reads that keep waiting for it
// show a slow way there, or a member that is behind with its own writes.
func slowMembers(q *inquiry) {
	for _, spell := range period.Runs(q.find(isStall), limit.SameSpell) {
		at := period.Hull(spell)
		waits := q.signed(at, k8s.SignSlowReadIndex)
		waiting := list.Where(list.GroupBy(waits, (*facts.Event).Program), func(same []*facts.Event) bool { return linesOf(same) >= limit.Few })
		if len(waiting) == 0 || len(q.members.logged) < 2 || !q.hasLeadersLog(at) {
			continue
		}
		slow := list.Distinct(list.Where(q.Store.During(at), rules.ShowsStall), (*facts.StoreOp).Program)
		var d *draft
		switch {
		case len(waiting) > 1:
			d = q.slowNetwork(spell, waiting)
		case len(slow) <= 1:
			d = q.slowMember(spell, waiting[0])
		default:
			continue
		}
		q.ruleOutFlood(d, at)
		q.spread(d, reach{Period: at, troubles: slowMember})
	}
}

func linesOf(events []*facts.Event) int {
	return list.Total(events, func(e *facts.Event) int { return e.Lines })
}

func (q *inquiry) slowNetwork(spell []*finding, waiting [][]*facts.Event) *draft {
	d := q.open(k8s.EtcdNetwork, "", spell...)
	d.Basis = rules.Inferred
	d.says("probably a slow network between etcd's members", "the network between etcd's members was probably slow")
	first := waiting[0][0]
	places := placesOf(list.Map(waiting, func(same []*facts.Event) facts.Program { return same[0].Program() }))
	d.because(rules.EvidenceOf(&first.Source, first.Name), "On %s, reads waited over 500ms for the leader to hear from a majority (%s).",
		say.Some(places, 3), term.Count(linesOf(slices.Concat(waiting...)), "line"))
	d.rulesOut(k8s.EtcdDisk, "no member logged a slow sync, and the leader's heartbeats left on time")
	d.rulesOut(k8s.EtcdElection, "the leader did not change")
	q.onOwnHosts(d, "Measure the round trip and the loss between the members' nodes: `etcd_network_peer_round_trip_time_seconds` should be well under the heartbeat of 100ms.", "etcdctl endpoint health --cluster")
	return d
}

// slowMember gives both causes that make one member slow with syncs of under a second.
func (q *inquiry) slowMember(spell []*finding, waits []*facts.Event) *draft {
	log, at := waits[0].Process, period.Hull(spell)
	name := q.memberName(log)
	d := q.open(k8s.EtcdDisk, name, spell...)
	d.Basis, d.Alternatives = rules.Inferred, []k8s.RootCause{k8s.EtcdNetwork}
	likely, other := "its disk", "the network to it"
	if q.steadyWrites(log.Program, at) {
		d.RootCause, d.Alternatives, likely, other = k8s.EtcdNetwork, []k8s.RootCause{k8s.EtcdDisk}, other, likely
	}
	d.says("a slow member of etcd ("+name+")", "%s was slow, probably because of %s or else %s", q.roleOf(log, at), likely, other)
	d.because(rules.EvidenceOf(&waits[0].Source, waits[0].Name), "Its reads waited for the leader (%s), and no other member was slow.", term.Count(linesOf(waits), "line"))
	d.because(nowhere, "etcd logs a sync only from 1s, so no line tells a slow disk from a slow link.")
	q.onOwnHosts(d, "Two of that member's metrics tell them apart: `etcd_disk_wal_fsync_duration_seconds` and `etcd_network_peer_round_trip_time_seconds`.", showDisk)
	return d
}

// steadyWrites reports whether a member's writes all took about as long, as round trips do.
func (q *inquiry) steadyWrites(member facts.Program, at period.Period) bool {
	writes := list.Where(q.storeOps(model.EtcdTxn, at), func(op *facts.StoreOp) bool { return op.Program() == member })
	if len(writes) < limit.Many {
		return false
	}
	short, long := list.Quantile(writes, 0.25, (*facts.StoreOp).Length), list.Quantile(writes, 0.75, (*facts.StoreOp).Length)
	return float64(long) < limit.SteadySpread*float64(short)
}

// storeErrors goes by the errors that name the datastore and no cause. That it
// cannot be reached says more than that calls to it fail.
func storeErrors(q *inquiry) {
	for _, kind := range []k8s.Trouble{k8s.StoreDown, k8s.PeerTrouble, k8s.StoreSlow} {
		errors := q.find(func(f *finding) bool {
			// Timeouts beside a stall say no more than the stall.
			inStall := kind == k8s.StoreSlow && q.Stalls.Any(f.Around(limit.StoreTimeout)) && !f.Sign.Vague
			return len(f.Events) > 0 && f.Sign.Shows == kind && f.Severity > k8s.Harmless && !isBystander(f) && !inStall
		})
		for _, same := range list.GroupBy(errors, func(f *finding) [2]string { return [2]string{string(q.storeCause(f)), f.Culprit} }) {
			q.storeError(same, leadsTo[kind])
		}
	}
}

// storeCause claims a lost quorum only where the member's own process gave up
// over it. A client of one member cannot tell, and a moment without a leader is an election.
func (q *inquiry) storeCause(f *finding) k8s.RootCause {
	program := programOf(f)
	isMember := rules.IsStore(program) || k8s.IsShared(program.Service)
	switch {
	case f.Sign.Cause == "" && f.Sign.Shows == k8s.PeerTrouble && isMember:
		return k8s.EtcdMembership
	case f.Sign.Cause != k8s.EtcdNoQuorum:
		return cmp.Or(f.Sign.Cause, k8s.Storage)
	case isMember && (exits(f) || f.Length() > limit.StoreTimeout):
		return k8s.EtcdNoQuorum
	}
	return k8s.Storage
}

func (q *inquiry) storeError(findings []*finding, brings troubles) {
	d := q.fromSigns(q.storeCause(findings[0]), findings)
	if d == nil {
		return
	}
	lead := d.Findings[0]
	if lead.Sign.Cause == k8s.EtcdNoQuorum && d.RootCause == k8s.Storage {
		d.Alternatives = []k8s.RootCause{k8s.EtcdNoQuorum, k8s.EtcdNetwork, k8s.EtcdElection}
	}
	if q.SQL && lead.Sign.Program&k8s.Kine == 0 || q.Platform.Managed() {
		q.adviseOnStorage(d, false)
	}
	for _, l := range q.Lives {
		if rules.IsStore(l.Program) && l.Told != nil && period.Of(l.Told.From, q.comeback(l)).Around(limit.ClockSkew).Contains(period.At(lead.From)) {
			d.because(rules.EvidenceOf(&l.Told.Source, l.Told.Name), "%s had been told to stop.", q.NameOf(l.Program))
		}
	}
	q.spreadFromSigns(d, brings)
}

// stalls is what can be said when storage was slow and no log says why.
func stalls(q *inquiry) {
	episodes := q.find(isStall)
	if len(episodes) == 0 {
		return
	}
	worst := episodes[0]
	d := q.open(k8s.Storage, "", episodes...)
	d.Basis = worst.Basis
	own := list.Where(worst.Store, rules.ShowsStall)
	subject, probably := "calls to "+q.StoreName(), say.If(d.Basis == rules.Inferred, "probably ")
	if len(own) > 0 {
		subject = q.StoreName()
	}
	length := list.Total(episodes, (*finding).Length)
	if len(episodes) == 1 {
		d.says(probably+"a storage stall", "%s %sstalled for %s", subject, probably, term.Duration(length))
	} else {
		d.says(probably+"storage stalls", "%s %sstalled %s, for %s in all", subject, probably, say.Times(len(episodes)), term.Duration(length))
		d.quotes(worst, "The worst was at "+worst.Start.Format("15:04:05")+", and lasted "+term.Duration(worst.Length())+".")
	}
	q.explainStall(d, worst, own)
	d.quotes(&finding{}, worst.Details...)
	q.suspectSender(d, victimsOf([]*finding{worst}))
	q.adviseOnStorage(d, len(own) > 0)
	spells := period.NewIndex(period.Merge(episodes, limit.SameSpell))
	d.Findings = append(d.Findings, q.take(func(f *finding) bool { return len(f.Calls) > 0 && isSideEffectOfLoad(f) && spells.Any(f.Period) })...)
	q.spread(d, list.Map(period.Merge(episodes, limit.SameStall), func(at period.Period) reach { return reach{Period: at, troubles: slowStore} })...)
}

// explainStall says what the datastore's own log adds, and what that leaves open.
func (q *inquiry) explainStall(d *draft, stall *finding, own []*facts.StoreOp) {
	queries := q.storeOps(model.KineSlowSQL, stall.Period)
	switch {
	case len(queries) > 0:
		worst := period.Longest(queries)
		d.because(evidenceOf(worst), "It was the SQL database behind kine: a statement took %s.", term.Duration(worst.Length()))
	case q.SQL:
		d.quotes(stall, "The store is SQL, and no line says why it was slow. A wait for SQLite's lock is not logged.")
	case len(own) > 0:
		worst := period.Longest(own)
		d.Alternatives = []k8s.RootCause{k8s.EtcdDisk, k8s.HostResources}
		if len(q.members.logged) > 1 || len(q.members.hosts) > 1 {
			d.Alternatives = append(d.Alternatives, k8s.EtcdNetwork)
		}
		d.because(evidenceOf(worst), "The delay was inside etcd: its own log shows operations of up to %s, but not why.", term.Duration(worst.Length()))
	case q.HasStoreLog:
		d.Alternatives = []k8s.RootCause{k8s.EtcdNetwork, k8s.APIServerStarved}
		d.quotes(stall, "etcd's log shows no such delay, which fits a paused etcd, a slow network to it, or a log of another member or time.")
	default:
		d.Alternatives = []k8s.RootCause{k8s.EtcdDisk, k8s.EtcdNetwork, k8s.APIServerStarved}
		d.quotes(stall, "The apiserver's side cannot tell a slow etcd from a slow way to it.")
	}
}

// suspectSender names the client behind most of the slow requests, where no log counts the quick ones.
func (q *inquiry) suspectSender(d *draft, victims []rules.Wait) {
	clients := countBy(victims, rules.Client)
	if len(clients) == 0 || q.Count(period.Hull(victims)).Requests > 0 {
		return
	}
	top := clients[0]
	if top.Count >= limit.FloodRate*limit.FloodOverlap && float64(top.Count) > limit.FloodShare*float64(len(victims)) {
		d.because(nowhere, "Suspect: %s sent %s of the %s. The audit log would show whether it came first, and who it is.", top.Name, term.Number(top.Count), term.Count(len(victims), "slow request"))
		d.Alternatives = slices.Insert(d.Alternatives, 0, k8s.NoisyClient)
	}
}
