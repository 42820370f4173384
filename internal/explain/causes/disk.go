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
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/internal/term"
)

// A diskSpell is a time in which one member's log shows that it could not write.
type diskSpell struct {
	period.Period
	syncs, heartbeats []*facts.StoreOp
}

// slowDisks blames the disk of a member that logged slow syncs. etcd logs those
// only from 1 s, but a leader's heartbeats wait for its syncs and are late far sooner.
func slowDisks(q *inquiry) {
	isSync := func(op *facts.StoreOp) bool { return op.Name == model.EtcdFdatasync }
	signs := list.Where(q.Store.Items, func(op *facts.StoreOp) bool { return isSync(op) || op.Name == model.EtcdHeartbeat })
	var spells []diskSpell
	for _, same := range list.GroupBy(signs, (*facts.StoreOp).Program) {
		for _, run := range period.Runs(same, limit.SameSpell) {
			spell := diskSpell{Period: period.Hull(run)}
			spell.syncs, spell.heartbeats = list.Split(run, isSync)
			if len(spell.syncs) > 0 || spell.keptBeingLate() {
				spells = append(spells, spell)
			}
		}
	}
	// Where several members are slow at once, the one that lost most time takes the consequences.
	slices.SortStableFunc(spells, func(a, b diskSpell) int { return cmp.Compare(b.syncing(), a.syncing()) })
	slow := period.NewIndex(period.Merge(q.find(isGenerallySlow), limit.SameSpell/2))
	for _, spell := range spells {
		dwarfs := func(at period.Period) bool { return at.Length() > limit.ReleasedRatio*spell.syncing() }
		if spell.isHitch() && slices.ContainsFunc(slow.During(spell.Period), dwarfs) {
			q.hitches = append(q.hitches, spell)
		} else {
			q.slowDisk(spell)
		}
	}
}

// diskHitches blames a single slow sync for a far longer slowness only if nothing else explains it.
func diskHitches(q *inquiry) {
	for _, spell := range q.hitches {
		q.slowDisk(spell)
	}
}

func (s diskSpell) keptBeingLate() bool {
	return slices.ContainsFunc(period.Runs(s.heartbeats, limit.RenewRetry), func(run []*facts.StoreOp) bool {
		return len(period.Runs(run, limit.PrintSlack)) >= limit.LateHeartbeats
	})
}

// isHitch is true of what any disk does now and then.
func (s diskSpell) isHitch() bool {
	return len(s.syncs) == 1 && s.syncing() < limit.RenewRetry && !s.keptBeingLate()
}

func (s diskSpell) syncing() time.Duration { return list.Total(s.syncs, (*facts.StoreOp).Length) }

func (q *inquiry) slowDisk(spell diskSpell) {
	log := slices.Concat(spell.syncs, spell.heartbeats)[0].Process
	name := q.memberName(log)
	d := q.open(k8s.EtcdDisk, name)
	d.at = spell.Period
	whose := q.roleOf(log, spell.Period)
	title := "a slow disk under " + whose

	if len(spell.syncs) > 0 {
		worst := period.Longest(spell.syncs)
		d.says(title, "the disk of %s took %s to sync", whose, say.UpTo(len(spell.syncs), worst.Length()))
		d.because(evidenceOf(worst), "%s logged %s of over 1s%s.", q.NameOf(log.Program), term.Count(len(spell.syncs), "sync"), q.otherDisks(log.Program, spell.Period))
	} else {
		d.Basis, d.Alternatives = rules.Inferred, []k8s.RootCause{k8s.HostResources}
		d.says("probably "+title, "the disk of %s was probably slow", whose)
	}
	if len(spell.heartbeats) > 0 {
		d.because(evidenceOf(spell.heartbeats[0]), "As leader it was late with %s, by up to %s. They wait for its disk%s.", term.Count(len(spell.heartbeats), "heartbeat"),
			term.Duration(period.Longest(spell.heartbeats).Length()), say.If(len(spell.syncs) == 0, ", though a lack of CPU would delay them too"))
	}
	d.marks(spell.heartbeats, "etcd's leader began to send its heartbeats late.")
	d.marks(spell.syncs, "etcd's first slow sync began.")
	if len(spell.syncs) > 0 && len(q.members.logged) > 1 {
		d.rulesOut(k8s.EtcdNetwork, "a sync does not use the network")
	}
	q.ruleOutFlood(d, spell.Period)
	q.onOwnHosts(d, "Find what else writes to that disk"+say.If(name != "", " on "+name)+
		", or give etcd a faster one of its own: p99 of `etcd_disk_wal_fsync_duration_seconds` should be under 10ms.", showDisk)

	// Syncs of under a second, before and after, show only as reads that waited.
	at := spell.Period
	for _, e := range q.signed(spell.Period, k8s.SignSlowReadIndex) {
		if e.Program() == log.Program && len(q.members.logged) > 1 {
			at = at.Join(e.Period)
		}
	}
	q.spread(d, reach{Period: at, troubles: troubledMember})
	failed := slices.ContainsFunc(d.Findings, func(f *finding) bool { return f.Severity == k8s.Failing })
	if spell.isHitch() && areFewAndBrief(rules.Victims(d.Findings)) && !failed {
		d.lower(k8s.Minor)
	}
}

// marks puts the first of some operations on the timeline.
func (d *draft) marks(ops []*facts.StoreOp, text string) {
	for _, op := range list.First(ops, 1) {
		d.Signs = append(d.Signs, Sign{period.Clock(op.From), op.Program().Place, Reason{text, evidenceOf(op)}})
	}
}

// roleOf returns "etcd's leader cp-2", "etcd's member cp-1" or "etcd".
func (q *inquiry) roleOf(log *facts.Process, at period.Period) string {
	name := q.memberName(log)
	leader, known := q.leaderAt(at)
	switch {
	case name == "":
		return "etcd"
	case len(q.members.logged) < 2 && len(q.members.hosts) < 2:
		return "etcd on " + name
	case known && leader == log.Program:
		return "etcd's leader " + name
	case known:
		return "etcd's follower " + name
	}
	return "etcd's member " + name
}

// otherDisks finishes a sentence on one member's slow syncs.
func (q *inquiry) otherDisks(member facts.Program, at period.Period) string {
	others := list.Where(q.storeOps(model.EtcdFdatasync, at), func(op *facts.StoreOp) bool { return op.Program() != member })
	switch {
	case len(others) > 0:
		return "; so did " + say.Some(placesOf(list.Map(others, (*facts.StoreOp).Program)), 2) + ", as when they share their storage"
	case len(q.members.logged) > 1:
		return ", and no other member logged any"
	}
	return ""
}

// ruleOutFlood says so if the traffic shows that no client brought a fault about.
func (q *inquiry) ruleOutFlood(d *draft, at period.Period) {
	before := period.Of(at.From-limit.SameSpell, at.From-limit.SameBurst)
	if q.Count(before).Requests > 0 && !q.HasBurst(at.Widen(limit.SameSpell, 0)) {
		d.rulesOut(k8s.NoisyClient, "no client's load jumped before it")
	}
}

func isDefragmentation(f *finding) bool {
	return f.Topic == rules.TopicDefrag && f.Severity > k8s.Harmless
}

// defragmentations blames the stall that lies within one.
func defragmentations(q *inquiry) {
	for _, f := range q.find(isDefragmentation) {
		log := q.LogsOf(programOf(f))[0]
		name := q.memberName(log)
		d := q.open(k8s.EtcdDefrag, name, f)
		d.says("a defragmentation of etcd"+say.If(name != "", " on "+name), "%s was defragmented for %s", q.roleOf(log, f.Period), term.Duration(f.Length()))
		d.quotes(f, "Its log marks the start and the end, and a member answers nothing in between.")
		if len(q.storeOps(model.EtcdFdatasync, f.Period)) == 0 {
			d.rulesOut(k8s.EtcdDisk, "no sync took over 1s")
		}
		q.onOwnHosts(d, "Find what runs `etcdctl defrag`. Have it take one member at a time, in a quiet hour, and take that member's apiserver out of the load balancer first.", showMembers)
		q.spread(d, reach{Period: f.Period, troubles: troubledMember})
	}
}
