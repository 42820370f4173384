package causes

import (
	"cmp"
	"slices"
	"time"

	"github.com/klogspan/klogspan/internal/explain/facts"
	"github.com/klogspan/klogspan/internal/explain/internal/limit"
	"github.com/klogspan/klogspan/internal/explain/internal/list"
	"github.com/klogspan/klogspan/internal/explain/internal/period"
	"github.com/klogspan/klogspan/internal/explain/internal/say"
	"github.com/klogspan/klogspan/internal/explain/rules"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/term"
)

// isLeaderless reports whether a member's own log shows that it had no leader
// for longer than an election takes.
func isLeaderless(f *finding) bool {
	if f.Topic == rules.TopicElections {
		return slices.ContainsFunc(f.Store, func(op *facts.StoreOp) bool { return op.Length() > limit.StoreTimeout })
	}
	return f.Sign.Cause == k8s.EtcdNoQuorum && f.Severity >= k8s.Degraded && rules.IsStore(programOf(f))
}

// repeatedElections blames the network where members that all kept running elected one leader after another.
// The loss of one leader takes one election, and a slow disk has been blamed by now.
func repeatedElections(q *inquiry) {
	for _, f := range q.find(func(f *finding) bool { return f.Topic == rules.TopicElections }) {
		terms := len(rules.TermsWon(f.Store))
		restarted := slices.ContainsFunc(q.Lives, func(l *rules.Life) bool {
			return rules.IsStore(l.Program) && l.BeganIn(f.Widen(limit.StoreTimeout, limit.UsualRestart))
		})
		if terms < limit.Loop || len(f.Programs) < 2 || restarted || q.wasPlanned(f) {
			continue
		}
		d := q.open(k8s.EtcdNetwork, "", f)
		d.Basis, d.told, d.Alternatives = rules.Inferred, d.Findings, []k8s.RootCause{k8s.HostResources, k8s.EtcdDisk}
		d.says("probably a bad network between etcd's members", "etcd held %s in %s, probably because its members could not hear each other in time",
			term.Count(terms, "election"), term.Duration(f.Length()))
		d.quotes(f, "No member restarted or logged a slow sync. A member calls an election after 1s without word from its leader.")
		q.adviseOnNetwork(d)
		q.spread(d, reach{Period: f.Widen(limit.RenewRetry, limit.StoreTimeout), troubles: lostMember})
	}
}

// lostQuorum blames the loss of a majority where every member whose log we have
// was without a leader. If others had one, that member alone was cut off.
func lostQuorum(q *inquiry) {
	for _, run := range period.Runs(q.find(isLeaderless), limit.SameOutage) {
		at := period.Hull(run)
		// A member says that it cannot publish only after it has waited.
		waited := slices.ContainsFunc(run, func(f *finding) bool { return f.Sign.ID == k8s.SignCannotPublish })
		if at.Length() <= limit.StoreTimeout && !waited {
			continue // an election's moment without a leader
		}
		without := list.Distinct(list.Gather(run, membersWithoutLeader), func(p facts.Program) facts.Program { return p })
		led := list.Where(q.members.logged, func(p facts.Program) bool { return !slices.Contains(without, p) && q.ranThrough(p, at) })
		switch {
		case len(led) <= len(without) && !q.electedWithout(without, at):
			q.noQuorum(run, at)
		case !slices.ContainsFunc(run, func(f *finding) bool { return q.lostLeaderOf(f) != "" && f.Winner() != nil }):
			q.cutOff(run, without[0], at)
		}
	}
}

func membersWithoutLeader(f *finding) []facts.Program {
	if f.Topic != rules.TopicElections {
		return f.Programs
	}
	long := list.Where(f.Store, func(op *facts.StoreOp) bool { return op.Length() > limit.StoreTimeout })
	return list.Map(long, (*facts.StoreOp).Program)
}

// ranThrough reports whether a member's log shows it alive in the second half of a period or later.
func (q *inquiry) ranThrough(p facts.Program, at period.Period) bool {
	alive := slices.ContainsFunc(q.LogsOf(p), func(log *facts.Process) bool { return log.Covered.To >= at.From+at.Length()/2 })
	restarted := slices.ContainsFunc(q.Lives, func(l *rules.Life) bool {
		return l.Program == p && l.BeganIn(at.Widen(0, limit.SameSpell))
	})
	return alive && !restarted
}

// electedWithout reports whether other members chose a leader early in a period.
func (q *inquiry) electedWithout(without []facts.Program, at period.Period) bool {
	return slices.ContainsFunc(q.Store.During(period.At(at.From).Around(limit.ClockSkew)), func(op *facts.StoreOp) bool {
		return rules.IsReelection(op) && op.Election.Leader != "" && op.Length() <= limit.StoreTimeout && !slices.Contains(without, op.Program())
	})
}

func (q *inquiry) noQuorum(run []*finding, at period.Period) {
	d := q.open(k8s.EtcdNoQuorum, "", run...)
	// The members that were lost are part of the story, however they ended.
	q.claim(d, func(f *finding) bool {
		return f.Topic == rules.TopicKilled && rules.IsStore(programOf(f)) && f.Touches(at.Around(limit.Aftermath))
	})
	d.told = d.Findings
	d.says("the loss of etcd's quorum", "etcd had no quorum%s", say.If(at.Length() > limit.StoreTimeout, " for "+term.Duration(at.Length())))
	d.quotes(run[0], run[0].Summary)
	down := q.signed(at.Around(limit.Aftermath), k8s.SignPeerDown)
	peers := list.Distinct(down, q.peerOf)
	if len(peers) > 0 {
		slices.Sort(peers)
		d.because(rules.EvidenceOf(&down[0].Source, down[0].Name), "It could not reach its %s %s: %s.", say.Plural(len(peers), "peer", "peers"), say.Some(peers, 3), say.Quote(down[0].Error))
	}
	if len(q.members.logged) == 1 {
		d.because(nowhere, "This is one member's view. If it was cut off, the others may have gone on without it.")
	}
	q.onOwnHosts(d, "Bring back the members that are down, or the network to them. Restore a snapshot only if a majority is gone for good.", showMembers)
	q.spread(d, reach{Period: at, troubles: lostMember, lead: limit.Aftermath})
}

func (q *inquiry) peerOf(e *facts.Event) string {
	return cmp.Or(e.Fields.Get("address"), q.members.name(e.Fields.Get("peer")))
}

func (q *inquiry) cutOff(run []*finding, member facts.Program, at period.Period) {
	log := q.LogsOf(member)[0]
	d := q.open(k8s.EtcdNetwork, q.memberName(log), run...)
	d.Basis, d.told = rules.Inferred, run
	d.says("probably a member of etcd cut off", "etcd's member %s was probably cut off from the others for %s", q.memberName(log), term.Duration(at.Length()))
	d.quotes(run[0], "It went on running with no leader, while the others kept theirs.")
	d.rulesOut(k8s.EtcdNoQuorum, "the other members had a leader")
	q.onOwnHosts(d, "Check the network and the firewall between that node and the others, on etcd's peer port (2380).", showMembers)
	q.spread(d, reach{Period: at, troubles: lostMember, lead: limit.SameSpell})
}

// lostLeaderOf returns the ID of the leader that an election replaced, or "".
func (q *inquiry) lostLeaderOf(f *finding) string {
	if f.Topic != rules.TopicElections {
		return ""
	}
	lost := list.Distinct(f.Store, func(op *facts.StoreOp) string { return op.Election.LostLeader })
	lost = append(lost, q.leaderID(f.From))
	won := f.Winner()
	if won != nil && won.Election.Leader == lost[0] {
		return "" // one member lost sight of it, and found it again
	}
	return lost[0]
}

// elections blames the loss of a leader that no slow disk came before.
func elections(q *inquiry) {
	for _, f := range q.find(func(f *finding) bool { return f.Topic == rules.TopicElections }) {
		lost := q.lostLeaderOf(f)
		name := q.members.name(lost)
		fate, gone := q.fateOf(lost, f.Period)
		if gone.IsZero() && (q.wasSlowBefore(f) || q.stayedSlow(f, q.members.byID[lost])) {
			continue // whatever made etcd slow cost it its leader
		}
		d := q.open(k8s.EtcdElection, name, f)
		if len(d.Findings) == 0 {
			continue // it followed from the one before
		}
		switch {
		case q.wasPlanned(f):
			d.RootCause, d.Findings = k8s.Restart, nil
			d.says("a planned change of etcd's leader", "etcd's leader handed over on purpose")
			d.excuse(k8s.Harmless, append(q.take(func(other *finding) bool {
				return other.Severity == k8s.Minor && len(other.Events) > 0 && troubledMember.has(other.Sign.Shows) && f.Around(limit.StoreTimeout).Contains(other.Period)
			}), f))
			continue
		case name == "":
			d.says("an election in etcd", "etcd lost its leader and held an election")
		default:
			d.says("the loss of etcd's leader "+name, "etcd's leader %s %s", name, fate)
		}
		won := f.Winner()
		if won != nil {
			d.because(evidenceOf(won), "The new leader was %s. Writes that are lost in an election wait up to %ds to time out.",
				q.members.name(won.Election.Leader), limit.StoreTimeout/time.Second)
		} else {
			d.quotes(f, f.Summary)
		}
		q.explainFate(d, lost, gone)
		q.spread(d, reach{Period: f.Widen(limit.RenewRetry, limit.StoreTimeout).Join(gone), troubles: lostMember, program: q.members.byID[lost]})
		// etcd is built to lose a leader. If no request shows harm, that is all that happened.
		if len(rules.Victims(d.Findings)) == 0 && !slices.ContainsFunc(d.Findings, exits) && gone.Length() <= limit.LoopGap {
			d.lower(k8s.Minor)
		}
	}
}

// wasPlanned reports whether the leader handed over on purpose.
func (q *inquiry) wasPlanned(election *finding) bool {
	return len(q.signed(election.Widen(limit.ClockSkew, 0), k8s.SignLeaderTransfer)) > 0
}

// wasSlowBefore reports whether storage had been slow for longer than a leader goes unmissed.
func (q *inquiry) wasSlowBefore(election *finding) bool {
	return slices.ContainsFunc(period.Merge(q.find(isStall), limit.SameSpell/2), func(spell period.Period) bool {
		return spell.Touches(election.Period) && spell.From < election.From-limit.StoreTimeout
	})
}

// stayedSlow reports whether several of the members that were left stayed slow, long
// after the writes that an election lost have timed out. A new leader would have cured them.
func (q *inquiry) stayedSlow(election *finding, lost facts.Program) bool {
	later := period.At(election.To+limit.StoreTimeout).Widen(0, limit.SameSpell)
	slow := list.Where(q.Store.During(later), func(op *facts.StoreOp) bool {
		return rules.ShowsStall(op) && op.From >= later.From && op.Program() != lost
	})
	return list.Count(list.GroupBy(slow, (*facts.StoreOp).Program), func(ops []*facts.StoreOp) bool { return len(ops) >= limit.Many }) > 1
}

// fateOf says what became of a lost leader, and for how long it was away if it was restarted.
func (q *inquiry) fateOf(id string, election period.Period) (fate string, gone period.Period) {
	member, logged := q.members.byID[id]
	if !logged {
		return "was lost", gone
	}
	for _, l := range q.Lives {
		restarted := l.Program == member && l.BeganIn(election.Widen(limit.ClockSkew, limit.LoopGap))
		switch {
		case restarted && q.covers(member, period.At(election.From)):
			return "died", period.Of(election.From, l.From)
		case restarted:
			return "died or was restarted", period.Of(election.From, l.From)
		}
	}
	logged = q.covers(member, election.Widen(0, limit.SameSpell))
	goesOn := slices.ContainsFunc(q.LogsOf(member), func(log *facts.Process) bool { return log.Covered.To > election.To+limit.ClockSkew })
	switch {
	case logged && goesOn:
		return "was cut off or paused", gone
	case logged:
		return "fell silent", gone
	}
	return "was lost", gone
}

func (q *inquiry) explainFate(d *draft, id string, gone period.Period) {
	member, logged := q.members.byID[id]
	logged = logged && q.covers(member, d.Findings[0].Widen(0, limit.SameSpell))
	switch {
	case logged && !gone.IsZero():
		d.because(nowhere, "Its log shows no shutdown, and it started again %s later.", term.Duration(gone.Length()))
		q.adviseOnKill(d, k8s.ServiceEtcd, "Find what ended etcd on that node: an OOM kill, a failed probe or a reboot.")
	case logged:
		q.onOwnHosts(d, "Check that node for a pause, a lack of CPU or a network fault at that time, and `etcd_server_leader_changes_seen_total` for how often this happens.", showMembers)
	default:
		d.Alternatives = []k8s.RootCause{k8s.EtcdDisk, k8s.EtcdNetwork}
		q.onOwnHosts(d, "Add the old leader's log to this command: it shows whether it died, was cut off or had a slow disk.", showMembers)
	}
	if logged {
		d.rulesOut(k8s.EtcdDisk, "it logged no slow sync before")
	}
}
