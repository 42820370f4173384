package causes

import (
	"cmp"
	"math"
	"math/cmplx"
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
		d.quotes(f, append([]string{f.Summary}, f.Details...)...)
		d.rulesOut(k8s.Killed, "its log shows no new start")
		follows := slowStore
		if q.storeWasQuick(server, f.Period, limit.Slow) {
			d.rulesOut(k8s.Storage, "%s logged no delay, and a stall would not keep a server from taking requests", q.StoreName())
		}
		if leader, known := q.leaderAt(f.Period); known && leader.Place == server.Place {
			follows = lostMember // the whole machine may have stood still
		}
		q.onOwnHosts(d, "Check that host at that time for a VM pause or migration, swapping, or a frozen container. Steal time and pressure (`/proc/pressure`) show them.", showLoad)
		d.Findings = append(d.Findings, q.take(func(other *finding) bool {
			onWaking := programOf(other) == server && period.At(f.To).Around(limit.RenewRetry).Contains(other.Period)
			return onWaking && other.Cause != rules.CauseBenign || other.Touches(f.Period) && isSideEffectOfLoad(other) && programOf(other) == server
		})...)
		q.spread(d, reach{Period: f.Period, troubles: follows})
	}
}

// serverName names an apiserver. A lone one with no known node needs no name.
func (q *inquiry) serverName(server facts.Program) string {
	return say.If(len(q.APIServers) > 1 || slices.Contains(q.nodes, server.Place), server.Place)
}

// storeWasQuick reports whether the log of a server's store is there, and shows no wait of a given length.
func (q *inquiry) storeWasQuick(server facts.Program, at period.Period, wait time.Duration) bool {
	members := list.Where(q.members.logged, func(p facts.Program) bool { return q.covers(p, at) })
	// In a stacked control plane, each apiserver uses the member on its own node.
	hasOwn := slices.ContainsFunc(members, func(p facts.Program) bool { return p.Place == server.Place })
	hasAll := len(members) >= max(1, len(q.APIServers), len(q.members.hosts))
	slow := list.Count(q.Store.During(at), func(op *facts.StoreOp) bool { return op.Length() >= wait || rules.IsReelection(op) })
	return (hasOwn || hasAll) && slow == 0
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
		d.Findings = append(d.Findings, q.take(func(f *finding) bool { return f.Touches(at) && (f.Rule == rules.OtherBlock || isSideEffectOfLoad(f)) })...)
		q.spread(d, reach{Period: at, troubles: troubledMember})
	}
}

// starvation holds the answers to what an expert would ask about one server's slow spell.
type starvation struct {
	period.Period
	server facts.Program
	slow   []*rules.Op
	// inStep: its times bunch at multiples of the period of a CPU limit.
	// slowCPU: those in which a step that only computes was slow.
	inStep  bool
	slowCPU []*rules.Op
	// storeQuick: its store's log shows no such waits. alone: the other servers were fine.
	storeQuick, alone bool
	// elsewhere is the share of the slow time that the log puts down to other causes.
	elsewhere float64
}

// starvedServers blames a server on which unrelated work was slow while its store was not.
func starvedServers(q *inquiry) {
	ops := period.NewIndex(list.Where(q.VictimsInOrder(q.left), func(op *rules.Op) bool { return op.IsRequest() && op.Length() >= limit.Slow }))
	for _, same := range list.GroupBy(ops.Items, (*rules.Op).Program) {
		for _, spell := range period.Runs(same, limit.SameSpell) {
			unrelated := len(list.Distinct(spell, func(op *rules.Op) string { return op.Resource })) >= limit.Unrelated
			// A server that one client overloads is short of CPU too, and that client is the cause.
			_, overloaded := mainSender(list.Map(list.First(spell, limit.Sample), func(op *rules.Op) rules.Wait { return rules.Wait{Op: op} }))
			if len(spell) < limit.Many || !unrelated || overloaded {
				continue
			}
			if s := q.examine(spell, ops); s.isStarved() {
				q.starved(s)
			}
		}
	}
}

func (q *inquiry) examine(spell []*rules.Op, all period.Index[*rules.Op]) starvation {
	s := starvation{Period: period.Hull(spell), server: spell[0].Program(), slow: spell}
	s.inStep = inStepScore(spell) >= limit.InStepScore
	s.slowCPU = list.Where(spell, func(op *rules.Op) bool { return op.CPU >= limit.SlowCPUStep })
	s.storeQuick = q.storeWasQuick(s.server, s.Period, list.Quantile(list.First(spell, limit.Sample), 0.5, (*rules.Op).Length)*3/4)

	others := list.Where(q.APIServers, func(p facts.Program) bool { return p != s.server })
	othersBusy := len(others) > 0 && q.Count(s.Period, others...).Requests >= limit.Many
	s.alone = othersBusy && float64(len(all.During(s.Period))-len(spell)) <= limit.Spared*float64(len(spell))

	var measured time.Duration
	for _, op := range spell {
		for _, stretch := range op.Timeline {
			if stretch.Cause != rules.CauseUnknown && !stretch.Inferred {
				measured += stretch.Length()
			}
		}
	}
	s.elsewhere = float64(measured) / float64(list.Total(spell, (*rules.Op).Length))
	return s
}

// isStarved needs two signs that do not depend on each other.
func (s starvation) isStarved() bool {
	computedSlowly := len(s.slowCPU) >= limit.Crowd
	if !s.storeQuick {
		return s.inStep && computedSlowly
	}
	readsToo := slices.ContainsFunc(s.slow, (*rules.Op).IsRead) // which no admission webhook sees
	unaccounted := s.alone && readsToo && s.elsewhere < limit.MostShare
	return s.inStep && (s.alone || computedSlowly) || s.alone && computedSlowly || unaccounted
}

// inStepScore is Rayleigh's test of whether lengths bunch at whole numbers of the
// scheduler's period. A timeout or a fixed delay gives one length again and
// again, so each number of periods counts only a few times.
func inStepScore(ops []*rules.Op) float64 {
	var lengths []time.Duration
	for _, op := range list.First(ops, limit.Sample) {
		for _, stretch := range op.Timeline {
			if stretch.Length() > limit.SchedulerPeriod/2 && !stretch.Inferred {
				lengths = append(lengths, stretch.Length())
			}
		}
	}
	var sum complex128
	var n float64
	for _, same := range list.GroupBy(lengths, func(d time.Duration) time.Duration { return d.Round(limit.SchedulerPeriod) }) {
		for _, length := range list.First(same, limit.Few) {
			sum += cmplx.Rect(1, 2*math.Pi*float64(length)/float64(limit.SchedulerPeriod))
			n++
		}
	}
	return max(0, real(sum)) * real(sum) / max(1, n)
}

func (q *inquiry) starved(s starvation) {
	d := q.open(k8s.APIServerStarved, q.serverName(s.server))
	d.Basis, d.at = rules.Inferred, s.Period
	d.says("probably too little CPU for "+q.NameOf(s.server), "%s was probably %s", q.NameOf(s.server), cmp.Or(say.If(s.inStep, "throttled by a CPU limit"), "short of CPU or memory"))
	worst := period.Longest(s.slow)
	d.because(rules.EvidenceOf(&worst.Source, rules.Described(worst.Describe(), worst.Period)), "Requests for %s were slow on it%s.",
		term.Count(len(list.Distinct(s.slow, func(op *rules.Op) string { return op.Resource })), "unrelated resource"), say.If(s.alone, ", and not on the other servers"))
	if s.inStep {
		d.because(nowhere, "Their times bunch at multiples of 100ms, the period in which the kernel hands out a limited share of CPU.")
	}
	if len(s.slowCPU) > 0 {
		op := list.Greatest(s.slowCPU, func(op *rules.Op) time.Duration { return op.CPU })
		d.because(rules.EvidenceOf(&op.Source, op.Describe()), "In %s of them, decoding or encoding one object, which only computes, took up to %s.", term.Number(len(s.slowCPU)), term.Duration(op.CPU))
	}
	if s.storeQuick {
		d.rulesOut(k8s.Storage, "%s logged no wait as long as the apiserver's", q.StoreName())
	}
	if !s.storeQuick || !s.inStep && len(s.slowCPU) < limit.Crowd {
		d.Alternatives = []k8s.RootCause{k8s.Storage}
	}
	q.ruleOutFlood(d, s.Period)
	q.onOwnHosts(d, "Check that apiserver's CPU limit (`container_cpu_cfs_throttled_periods_total`), and its host's load and memory. It should have a request and no limit.", showLoad)

	d.Findings = q.take(func(f *finding) bool {
		here := list.Count(f.Waits, func(w rules.Wait) bool { return w.Op.Program() == s.server })
		ownFault := len(f.Waits) > here && !isStall(f) || f.Rule == rules.SlowWebhook && q.webhookFailed(f)
		return f.Touches(s.Period) && 2*here > len(f.Waits) && f.Cause != rules.CauseBenign && !isProof(f) && !ownFault
	})
	q.spread(d, reach{Period: s.Period, troubles: slowAPI})
}

func (q *inquiry) webhookFailed(f *finding) bool {
	return slices.ContainsFunc(q.Events.During(f.Period), func(e *facts.Event) bool { return e.Name == model.WebhookFailed })
}
