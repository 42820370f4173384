package causes

import (
	"cmp"
	"math"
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

// pausedServers blames a server that fell silent while clients waited for it.
func pausedServers(q *inquiry) {
	for _, f := range q.find(func(f *finding) bool { return f.Topic == rules.TopicPaused }) {
		server := programOf(f)
		d := q.open(k8s.APIServerStarved, q.serverName(server), f)
		d.Basis = rules.Inferred
		d.says("probably a pause of "+q.NameOf(server), "%s was probably paused for %s", q.NameOf(server), term.Duration(f.Length()))
		d.quotes(f, f.Sentences()...)
		d.rulesOut(k8s.Killed, "its log shows no new start")
		follows := slowStore
		if q.hasStoreLogOf(server, f.Period) && !slices.ContainsFunc(q.Store.During(f.Period), rules.ShowsStall) {
			d.rulesOut(k8s.Storage, "%s logged no delay, and a stall would not keep a server from taking requests", q.StoreName())
		}
		leader, known := q.leaderAt(f.Period)
		if known && leader.Place == server.Place {
			follows = lostMember // the whole machine may have stood still
		}
		q.onOwnHosts(d, "Check that host at that time for a VM pause or migration, swapping, or a frozen container. Steal time and pressure (`/proc/pressure`) show them.", showLoad)
		q.claim(d, func(other *finding) bool {
			onWaking := period.At(f.To).Around(limit.RenewRetry).Contains(other.Period) && other.Cause != rules.CauseBenign
			stretched := other.Touches(f.Period) && isSideEffectOfLoad(other)
			return programOf(other) == server && (onWaking || stretched)
		})
		q.spread(d, reach{Period: f.Period, troubles: follows})
	}
}

// serverName names an apiserver. A lone one with no known node needs no name.
func (q *inquiry) serverName(server facts.Program) string {
	return say.If(len(q.APIServers) > 1 || slices.Contains(q.nodes, server.Place), server.Place)
}

// hasStoreLogOf reports whether the log of a server's store was being kept at a time.
func (q *inquiry) hasStoreLogOf(server facts.Program, at period.Period) bool {
	members := list.Count(q.members.logged, func(p facts.Program) bool { return q.covers(p, at) })
	return q.isStacked(server, at) || members >= max(1, len(q.APIServers), len(q.members.hosts))
}

// isStacked reports whether there is a log of a member on a server's own node, which is the one that it uses.
func (q *inquiry) isStacked(server facts.Program, at period.Period) bool {
	return slices.ContainsFunc(q.members.logged, func(p facts.Program) bool { return p.Place == server.Place && q.covers(p, at) })
}

// starvedHosts blames a host on which work that needs no datastore was slow at the same time as storage.
func starvedHosts(q *inquiry) {
	isLocalWork := func(f *finding) bool {
		local := f.Topic == string(k8s.RoleIPTables) || f.Topic == string(k8s.RoleInformerHandler) || f.Topic == string(k8s.RoleVolumeStats)
		return f.Rule == rules.OtherBlock && local && f.Severity >= k8s.Degraded
	}
	storeTrouble := period.NewIndex(q.find(func(f *finding) bool { return q.troubleOf(f) == k8s.StoreSlow && f.Severity >= k8s.Degraded }))
	local := q.find(func(f *finding) bool {
		// A slow worker has nothing to do with storage.
		onControlPlane := len(q.nodes) == 0 || slices.Contains(q.nodes, programOf(f).Place)
		return isLocalWork(f) && onControlPlane && storeTrouble.Any(f.Around(limit.SameSpell))
	})
	slow := list.Count(list.Gather(local, waitsOf), func(w rules.Wait) bool { return w.Lost >= limit.Noticeable })
	if slow < limit.Few || len(q.APIServers) > 1 {
		return
	}
	d := q.open(k8s.APIServerStarved, q.LogsOf(programOf(local[0]))[0].Node, local...)
	d.Basis, d.Alternatives, d.kind = rules.Inferred, []k8s.RootCause{k8s.EtcdDisk}, "host"
	d.says("probably a starved host", "the whole host was probably starved of CPU, memory or disk")
	for _, same := range list.GroupBy(local, func(f *finding) string { return f.Topic }) {
		d.quotes(same[0], rules.SumOtherBlocks(list.Gather(same, waitsOf))+".")
	}
	d.because(nowhere, "That work does not use %s, and was slow while %[1]s was.", q.StoreName())
	q.onOwnHosts(d, "Check the host's load, free memory and swapping, and what else runs on it. A VM or a container may need more CPUs or memory.", showLoad)
	for _, at := range period.Merge(local, limit.SameOutage) {
		at = at.Around(limit.Usual)
		q.claim(d, func(f *finding) bool { return f.Touches(at) && (f.Rule == rules.OtherBlock || isSideEffectOfLoad(f)) })
		q.spread(d, reach{Period: at, troubles: troubledMember})
	}
}

// starvation holds the answers to what an expert would ask about one server's slow spell.
type starvation struct {
	period.Period
	server facts.Program
	slow   []*rules.Op
	// broad: many requests for unrelated resources were slow. alone: the other servers were fine.
	broad, alone bool
	// resources counts those that were slow or delayed.
	resources int
	// inStep: its times bunch at multiples of the period of a CPU limit.
	inStep bool
	// slowCPU holds the requests in which a step that only computes was slow, if they are more than a few.
	slowCPU []*rules.Op
	// storeSlow: etcd's log shows the same waits. storeQuick: it is there, and does not.
	storeSlow, storeQuick bool
	// nothingElse: no webhook, queue, paused store or way to the store accounts for the time.
	nothingElse bool
}

// starvedServers blames a server on which unrelated work was slow while its store was not.
func starvedServers(q *inquiry) {
	ops := period.NewIndex(list.Where(q.VictimsInOrder(q.left), func(op *rules.Op) bool { return op.IsRequest() && op.Length() >= limit.Slow }))
	for _, same := range list.GroupBy(ops.Items, (*rules.Op).Program) {
		for _, spell := range period.Runs(same, limit.SameSpell) {
			if len(spell) < limit.Crowd {
				continue
			}
			s := q.examine(spell, ops)
			if q.isStarved(s) {
				q.starved(s)
			}
		}
	}
}

func (q *inquiry) examine(spell []*rules.Op, all period.Index[*rules.Op]) starvation {
	s := starvation{Period: period.Hull(spell), server: spell[0].Program(), slow: spell}
	sample := list.First(spell, limit.Sample)
	// A server that one client overloads is short of CPU too, and that client is the cause.
	overloaded := q.mayBeOverloaded(rules.Wholly(sample), s.Period)
	s.broad = len(spell) >= limit.Many && len(resourcesOf(sample)) >= limit.Unrelated && !overloaded
	delayed := q.delays(s.server, s.Period)
	s.resources = max(len(resourcesOf(sample)), len(list.Distinct(delayed, func(c rules.Cell) string { return c.Resource })))
	s.inStep = keptAnswering(sample) && areInStep(list.Gather(sample, stretchLengths)) ||
		areInStep(list.Map(delayed, func(c rules.Cell) time.Duration { return c.Max }))
	slowCPU := list.Where(spell, func(op *rules.Op) bool { return op.CPU >= limit.SlowCPUStep })
	if float64(len(slowCPU)) >= max(limit.Crowd, limit.SlowCPUShare*float64(len(spell))) {
		s.slowCPU = slowCPU
	}
	s.storeSlow = q.storeShows(sample)
	s.storeQuick = !s.storeSlow && q.hasStoreLogOf(s.server, s.Period)

	others := list.Where(q.APIServers, func(p facts.Program) bool { return p != s.server })
	othersBusy := len(others) > 0 && q.Count(s.Period, others...).Requests >= limit.Many
	s.alone = othersBusy && areSpared(len(all.During(s.Period))-len(spell), len(spell))

	readsToo := slices.ContainsFunc(sample, func(op *rules.Op) bool { return op.Verb == "GET" }) // which no admission webhook sees
	queued := q.Count(s.Period, s.server).Throttled > limit.Few
	s.nothingElse = readsToo && !queued && keptAnswering(sample) && timedShare(sample, q.isStacked(s.server, s.Period)) < limit.MostShare
	return s
}

func resourcesOf(ops []*rules.Op) []string {
	return list.Distinct(ops, func(op *rules.Op) string { return op.Resource })
}

// isStarved needs two signs that do not depend on each other, and three if only a few requests were slow.
func (q *inquiry) isStarved(s starvation) bool {
	computedSlowly := len(s.slowCPU) > 0
	switch {
	case !s.broad:
		// A mild limit makes only the requests with most steps slow, but it delays all.
		throttled := s.inStep && s.storeQuick && (s.alone || computedSlowly)
		return throttled && !q.HasBurst(s.Period) && s.resources >= limit.Unrelated
	case s.storeSlow:
		return computedSlowly && s.inStep
	case !s.storeQuick:
		return computedSlowly && (s.inStep || s.alone) || s.inStep && s.alone
	case computedSlowly:
		return s.inStep || s.alone || s.nothingElse
	}
	return s.alone && (s.inStep || s.nothingElse)
}

// storeShows reports whether the store's own log has a part in some requests' waits.
// One request can make many calls, so it is the time that counts, not their lengths.
func (q *inquiry) storeShows(ops []*rules.Op) bool {
	logged := q.Store.During(period.Hull(ops))
	busy := period.NewIndex(period.Merge(logged, 0))
	covered := list.Total(ops, func(op *rules.Op) time.Duration { return list.Total(busy.Near(op.Period), op.Shared) })
	return slices.ContainsFunc(logged, rules.IsReelection) || float64(covered) >= limit.StoreShare*float64(list.Total(ops, (*rules.Op).Length))
}

// keptAnswering is false if the requests were answered all at once, as after a pause of their store.
func keptAnswering(ops []*rules.Op) bool {
	answered := list.Where(ops, func(op *rules.Op) bool { return op.Answered })
	return period.Endings(answered, limit.Release) >= limit.Few
}

// timedShare returns the share of the time that the log puts down to some cause. A call to a
// member on the same node crosses no network, so what etcd did not see of it was the caller's own.
func timedShare(ops []*rules.Op, stacked bool) float64 {
	var timed time.Duration
	for _, op := range ops {
		for _, stretch := range op.Timeline {
			own := stretch.Cause == rules.CauseUnknown || stretch.Inferred || stacked && stretch.Cause == rules.CauseStorage
			if !own {
				timed += stretch.Length()
			}
		}
	}
	return float64(timed) / float64(list.Total(ops, (*rules.Op).Length))
}

// delays returns a server's traffic around a time in which a request was not slow, but took a period of the scheduler or so.
func (q *inquiry) delays(server facts.Program, at period.Period) []rules.Cell {
	var delayed []rules.Cell
	for c := range q.Cells(at.Around(limit.SameSpell)) {
		if c.Log.Program == server && c.Max > limit.SchedulerPeriod/2 && c.Max < limit.Slow && len(delayed) < limit.Sample {
			delayed = append(delayed, c)
		}
	}
	return delayed
}

func stretchLengths(op *rules.Op) []time.Duration { return list.Map(op.Timeline, rules.Stretch.Length) }

const inStepReason = "Their times bunch at multiples of 100ms, the period in which the kernel hands out a limited share of CPU."

// areInStep is Rayleigh's test of whether lengths bunch at whole numbers of the
// scheduler's period. A fixed delay gives one length again and again, so each
// number of periods counts only a few times.
func areInStep(lengths []time.Duration) bool {
	var sum, n float64
	seen := map[time.Duration]int{}
	for _, length := range lengths {
		periods := length.Round(limit.SchedulerPeriod)
		seen[periods]++
		if periods%limit.RoundTime != 0 && seen[periods] <= limit.Few {
			sum += math.Cos(2 * math.Pi * float64(length) / float64(limit.SchedulerPeriod))
			n++
		}
	}
	return sum > 0 && sum*sum/n >= limit.InStepScore
}

func (q *inquiry) starved(s starvation) {
	d := q.open(k8s.APIServerStarved, q.serverName(s.server))
	d.Basis, d.at = rules.Inferred, s.Period
	d.says("probably too little CPU for "+q.NameOf(s.server), "%s was probably %s", q.NameOf(s.server), cmp.Or(say.If(s.inStep, "throttled by a CPU limit"), "short of CPU or memory"))
	worst := period.Longest(s.slow)
	d.because(rules.EvidenceOf(&worst.Source, rules.Described(worst.Describe(), worst.Period)), "Requests for %s were delayed on it%s.",
		term.Count(s.resources, "unrelated resource"), say.If(s.alone, ", and not on the other servers"))
	if s.inStep {
		d.because(nowhere, inStepReason)
	}
	if len(s.slowCPU) > 0 {
		op := list.Greatest(s.slowCPU, func(op *rules.Op) time.Duration { return op.CPU })
		d.because(rules.EvidenceOf(&op.Source, op.Describe()), "In %s of them, decoding or encoding one object, which only computes, took up to %s.", term.Number(len(s.slowCPU)), term.Duration(op.CPU))
	}
	if s.storeQuick {
		d.rulesOut(k8s.Storage, "%s's own log does not show these waits", q.StoreName())
	}
	if !s.storeQuick || !s.inStep && len(s.slowCPU) == 0 {
		d.Alternatives = []k8s.RootCause{k8s.Storage}
	}
	q.ruleOutFlood(d, s.Period)
	q.onOwnHosts(d, "Check that apiserver's CPU limit (`container_cpu_cfs_throttled_periods_total`), and its host's load and memory. It should have a request and no limit.", showLoad)

	q.claim(d, func(f *finding) bool {
		here := list.Count(f.Waits, func(w rules.Wait) bool { return w.Op.Program() == s.server })
		ownFault := len(f.Waits) > here && !isStall(f) || f.Rule == rules.SlowWebhook && q.webhookFailed(f)
		mostlyHere := f.Touches(s.Period) && 2*here > len(f.Waits)
		return mostlyHere && f.Cause != rules.CauseBenign && !isProof(f) && !ownFault
	})
	q.spread(d, reach{Period: s.Period, troubles: slowAPI})
}

func (q *inquiry) webhookFailed(f *finding) bool {
	return slices.ContainsFunc(q.Events.During(f.Period), func(e *facts.Event) bool { return e.Name == model.WebhookFailed })
}
