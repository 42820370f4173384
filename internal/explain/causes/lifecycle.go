package causes

import (
	"cmp"
	"slices"
	"strings"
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

// requestedStops excuses what follows a request to stop, for as long as a
// restart may take. A server that was failing its health checks just before was
// probably stopped by its probe, and is left to whatever made it fail.
func requestedStops(q *inquiry) {
	stops := q.find(func(f *finding) bool {
		return f.Rule == rules.Stop && !f.Lives[0].NeverReady() && !q.wasUnhealthy(f.Lives[0])
	})
	requests := list.Map(stops, func(f *finding) stopRequest { return stopRequest{period.At(f.From), f} })
	for _, run := range period.Runs(requests, limit.UsualRestart) {
		q.requestedStop(list.Map(run, func(r stopRequest) *finding { return r.stop }))
	}
}

// A stopRequest is the moment at which a stop began.
type stopRequest struct {
	period.Period
	stop *finding
}

func (q *inquiry) requestedStop(stops []*finding) {
	d := q.open(k8s.Restart, "", stops...)
	names := list.Distinct(stops, func(f *finding) string { return q.NameOf(programOf(f)) })
	what := "told to stop"
	if !slices.ContainsFunc(stops, func(f *finding) bool { return f.Lives[0].Next == nil }) {
		what = "shut down on request, and started again"
	}
	d.says("a requested stop", "%s %s %s", say.Some(names, 3), say.Plural(len(names), "was", "were"), what)
	for _, stop := range stops {
		d.quotes(stop, stop.Summary)
		q.excuseStop(d, stop, len(names) > 1)
	}
	outages := list.Where(d.Findings, func(f *finding) bool { return f.Rule == rules.Downtime && f.Severity > k8s.Harmless })
	if len(outages) > 0 {
		length := list.Total(outages, func(f *finding) time.Duration { return f.Outage.Length() })
		d.Title = "a requested stop with no ready apiserver for " + term.Duration(length)
	}
	d.because(nowhere, "Nothing crashed: the errors that follow a requested stop are not faults.")
	d.Next = "Nothing, if the stop was planned. The logs do not say who asked for it: the node's journal or the kubelet's log does."
}

func (q *inquiry) wasUnhealthy(l *rules.Life) bool {
	return slices.ContainsFunc(q.Events.During(period.At(l.Told.From).Widen(limit.SameSpell, 0)), func(e *facts.Event) bool {
		byOwnLog := e.Program() == l.Program && e.Name == model.HealthCheckFailed
		byKubelet := e.Sign.ID == k8s.SignProbeFailed && e.Fields.Get("container") == l.Program.Service
		return (byOwnLog || byKubelet) && e.From < l.Told.From-limit.SameSpell
	})
}

func (q *inquiry) excuseStop(d *draft, stop *finding, wholeNode bool) {
	program, life := programOf(stop), stop.Lives[0]
	downtime := q.take(func(f *finding) bool {
		return f.Rule == rules.Downtime && len(f.Lives) == 1 && f.Lives[0] == life
	})
	most := k8s.Failing
	if wholeNode {
		most = k8s.Minor // somebody switched it off
	}
	d.excuse(most, downtime)

	// A server that is slow to stop is killed, and the lines about its stop may be cut from its log.
	d.excuse(k8s.Harmless, q.take(func(f *finding) bool {
		backWithStore := rules.IsStore(program) && programOf(f).Place == program.Place && f.Touches(period.At(life.Back()).Around(limit.Aftermath))
		return backWithStore && isVanishing(f)
	}))

	within := q.take(func(f *finding) bool { return q.followsStop(f, stop, wholeNode) })
	held, logged := list.Split(within, func(f *finding) bool { return len(f.Waits) > 0 })
	d.excuse(k8s.Harmless, logged)
	d.excuse(k8s.Minor, held)
}

// isVanishing is true of a sudden restart, and of the downtime that it brought.
func isVanishing(f *finding) bool {
	return len(f.Lives) == 1 && f.Lives[0].Vanished() && (f.Topic == rules.TopicKilled || f.Rule == rules.Downtime)
}

// followsStop reports whether a finding is no more than what a requested stop brings.
func (q *inquiry) followsStop(f, stop *finding, wholeNode bool) bool {
	program, life := programOf(stop), stop.Lives[0]
	manyNodes := len(q.APIServers) > 1 || len(q.members.logged) > 1
	after := stop.Widen(limit.Noticeable, 0)
	if manyNodes {
		after.From -= limit.ClockSkew
	}
	fitsInStop := after.Contains(period.At(f.From)) && f.Length() <= limit.UsualRestart
	if !fitsInStop || len(f.Lives) > 0 || f.Cause == rules.CauseBenign {
		return false
	}

	inOldLife := life.Next == nil || f.From < life.Next.From
	soon := f.From <= stop.From+limit.UsualRestart
	onSameNode := programOf(f).Place == program.Place || !manyNodes
	whileNodeStops := soon && inOldLife && onSameNode
	switch {
	case programOf(f) == program && inOldLife:
		return true
	case len(f.Programs) == 1 && programOf(f) == program && len(f.Waits) > 0:
		return f.Severity <= k8s.Minor // a server that is starting is busy
	case isProof(f) && !isBystander(f):
		return whileNodeStops && wholeNode
	case !q.IsServer(program):
		return false // nothing waits for it
	case whileNodeStops && len(f.Events) > 0:
		return true
	}
	expected := missingAPI
	if rules.IsStore(program) {
		expected |= lostMember
	}
	return (soon || life.Next != nil) && expected.has(q.troubleOf(f))
}

// excuseReturnedMember lowers the absence of an etcd member that was back in the time
// of a restart, and that no request felt. A cluster is built to do without one.
func (q *inquiry) excuseReturnedMember(d *draft) {
	lead := d.Findings[0]
	if lead.Sign.ID != k8s.SignPeerDown || len(lead.Events) == 0 {
		return
	}
	felt := slices.ContainsFunc(d.Findings, func(f *finding) bool {
		return exits(f) || f.Sign.ID == k8s.SignNoLeader || f.Severity > k8s.Minor && len(f.Waits)+len(f.Lives) > 0
	})
	away := period.Hull(list.Where(d.Findings, func(f *finding) bool { return f.Sign.ID == k8s.SignPeerDown }))
	returns := list.Where(q.signed(period.At(away.To).Around(limit.SameSpell), k8s.SignPeerBack), func(e *facts.Event) bool {
		return e.Fields.Get("peer") == lead.Events[0].Fields.Get("peer")
	})
	if felt || away.Length() > limit.UsualRestart || len(returns) == 0 {
		return
	}
	d.lower(k8s.Minor)
	d.kind += "returned"
	d.says("an etcd member that was away", "etcd's member %s was away for %s, and came back",
		q.members.name(lead.Events[0].Fields.Get("peer")), term.Duration(away.Length()))
	d.because(rules.EvidenceOf(&returns[0].Source, returns[0].Name), "Its peers reached it again, and none of them lost its leader.")
	d.Next, d.Command = "Nothing, if it was restarted on purpose. Otherwise its own log says why it was away.", ""
}

// nodeRestarts takes the sudden restart of both etcd and the apiserver for that of their node.
func nodeRestarts(q *inquiry) {
	kills := q.find(func(f *finding) bool { return f.Topic == rules.TopicKilled })
	for _, same := range list.GroupBy(kills, func(f *finding) string { return programOf(f).Place }) {
		for _, run := range period.Runs(same, limit.Aftermath) {
			names := list.Distinct(run, func(f *finding) string { return programOf(f).Service })
			if len(names) < 2 && !q.startedWithOthers(run[0]) {
				continue
			}
			d := q.open(k8s.Restart, programOf(run[0]).Place)
			d.Basis, d.Alternatives = rules.Inferred, []k8s.RootCause{k8s.Killed}
			d.says("probably a restart of the node", "the node was probably restarted or switched off")
			d.quotes(run[0], "Several parts of the control plane started together, with no shutdown in the log of "+say.Some(names, 3)+".")
			q.onOwnHosts(d, "See whether the reboot was planned.", "journalctl --list-boots")
			d.excuse(k8s.Minor, q.take(among(run...)))
			d.excuse(k8s.Minor, q.take(func(f *finding) bool {
				return f.Rule == rules.Downtime && isVanishing(f) && f.Touches(period.Hull(run))
			}))
		}
	}
}

// startedWithOthers reports whether another program of the node began just when a killed one
// did, with no end in its own log. It has no reason to, unless both were stopped.
func (q *inquiry) startedWithOthers(killed *finding) bool {
	own, near := programOf(killed), period.At(killed.From).Around(limit.SettleLead)
	return slices.ContainsFunc(q.lives.During(near), func(l *rules.Life) bool {
		if l.Began == nil || l.Program == own || l.Program.Place != own.Place || !near.Contains(period.At(l.From)) {
			return false
		}
		if l.Previous == nil {
			return rules.IsStore(l.Program)
		}
		// etcd's clients say so when its death ends them.
		return rules.IsStore(own) && k8s.IsControlPlane(l.Program.Service) && l.Previous.Told == nil && l.Previous.Exit == nil
	})
}

// lateStores blames a slow start on the datastore that it had to wait for.
func lateStores(q *inquiry) {
	for _, start := range q.find(ofRule(rules.SlowStart)) {
		dials := q.find(func(f *finding) bool {
			return f.Sign.Shows == k8s.StoreDown && programOf(f) == programOf(start) && start.Contains(f.Period) && f.Length() >= limit.Noticeable
		})
		if len(dials) == 0 {
			continue
		}
		d := q.open(k8s.EtcdUnreachable, dials[0].Culprit, append(dials, start)...)
		d.lower(start.Severity)
		d.says("a start that waited for "+q.StoreName(), "%s could not be reached for the first %s of a start", q.StoreName(), term.Duration(period.Hull(dials).To-start.From))
		q.quoteErrors(d, dials)
		d.Next = "See why it was late. This is normal when both start together, as after a reboot."
	}
}

// settlingErrors excuses the errors that begin with a start which succeeded, and
// end with it. Components start in any order, and wait for each other by retrying.
func settlingErrors(q *inquiry) {
	starts := list.Where(q.Lives, func(l *rules.Life) bool {
		return l.ReadyAt() > 0 && l.ReadyAt()-l.From < limit.LongStart && !k8s.IsBystander(l.Program.Service)
	})
	noise := q.take(func(f *finding) bool {
		isError := len(f.Events) > 0 && !isProof(f) || ofRule(rules.FailedRequests, rules.OtherBlock, rules.NotReady)(f)
		if !isError || f.Severity == k8s.Harmless || exits(f) && !isBystander(f) {
			return false
		}
		return q.racedTheService(f) || slices.ContainsFunc(starts, func(l *rules.Life) bool { return q.isSettling(l, f) })
	})
	if len(noise) == 0 {
		return
	}
	d := q.open(None, "")
	d.kind = "start"
	d.says("errors during a start", "some errors came with a start, and ended with it")
	d.excuse(k8s.Harmless, noise)
	d.told = d.Findings
	for _, f := range list.First(noise, limit.Few) {
		d.quotes(f, "During a start, and not after: "+say.Lower(f.Summary))
	}
}

func (q *inquiry) isSettling(l *rules.Life, f *finding) bool {
	// One server's errors are excused only by its own start.
	program := programOf(f)
	isServer := q.IsServer(program)
	if isServer && program != l.Program {
		return false
	}
	// Trouble with the store that begins once a server is ready is new.
	lead := limit.SettleLead
	if lostMember.has(f.Sign.Shows) && f.Sign.Shows != k8s.StartFailed && (isServer || !slowAPI.has(f.Sign.Shows)) {
		lead = 0
	}
	start := period.Of(l.From, l.ReadyAt())
	// Only those that wait for this program can have begun before it.
	early := limit.Noticeable
	trouble := q.troubleOf(f)
	if (missingAPI | lostMember).has(trouble) && trouble != k8s.ExtensionError {
		early = limit.SettleLead
	}
	began := start.Widen(early, lead).Contains(period.At(f.From))
	seenToEnd := f.To <= start.To+limit.SameSpell || f.To < q.Covered.To-limit.SameSpell || f.Lines <= limit.Few
	return began && seenToEnd && f.To <= start.To+limit.Settle
}

// racedTheService is true of a pod that could not reach the apiserver in the
// first moments of its log, as before kube-proxy has written its rules.
func (q *inquiry) racedTheService(f *finding) bool {
	if !q.HasControlPlane || !isBystander(f) || !missingAPI.has(q.troubleOf(f)) {
		return false
	}
	return slices.ContainsFunc(q.LogsOf(programOf(f)), func(log *facts.Process) bool {
		return period.At(log.Covered.From).Around(limit.Settle).Contains(f.Period)
	})
}

// deadStores puts the death of etcd before the errors of its clients.
func deadStores(q *inquiry) {
	q.deathsOf(func(f *finding) bool { return rules.IsStore(programOf(f)) })
}

// deaths reports the programs that died, were killed or never started, with no proof of why.
func deaths(q *inquiry) {
	q.deathsOf(func(f *finding) bool { return q.IsAPIServer(programOf(f)) })
	q.deathsOf(func(f *finding) bool { return !q.isAside(f) })
}

func (q *inquiry) deathsOf(wanted func(*finding) bool) {
	isDeath := func(f *finding) bool {
		ended := exits(f) || f.Topic == rules.TopicKilled || ofRule(rules.CrashLoop, rules.FailedStart, rules.Stop)(f)
		return ended && wanted(f) && (f.Severity > k8s.Harmless || f.Rule == rules.Stop)
	}
	for _, same := range list.GroupBy(q.find(isDeath), programOf) {
		d := q.open(k8s.Unknown, "", same...)
		if len(d.Findings) == 0 {
			continue
		}
		d.told = d.Findings
		fatal := list.Where(d.Findings, exits)
		if len(fatal) > 0 {
			q.died(d, fatal)
		} else {
			q.killed(d)
		}
		q.spread(d)
		if q.recovered(programOf(same[0]), same) {
			d.lower(k8s.Minor)
		}
	}
}

// recovered is true of a client of the apiserver that died once or twice, long
// before its last lines. Its restart was the cure, and is how it is meant to work.
func (q *inquiry) recovered(program facts.Program, deaths []*finding) bool {
	isServer := q.IsServer(program) || k8s.IsShared(program.Service)
	ranAgain := slices.ContainsFunc(q.Processes, func(p *facts.Process) bool {
		return p.Program.Service == program.Service && p.Covered.To > period.Hull(deaths).To+limit.LoopGap
	})
	isRare := rules.CountExits(list.Gather(deaths, eventsOf)) < limit.Loop
	return !isServer && ranAgain && isRare && !slices.ContainsFunc(deaths, ofRule(rules.LostElection))
}

func livesOf(findings []*finding) []*rules.Life {
	lives := list.Gather(findings, func(f *finding) []*rules.Life { return f.Lives })
	return period.Sorted(list.Distinct(lives, func(l *rules.Life) *rules.Life { return l }))
}

// died quotes a fatal line, and the error that was repeated before it.
func (q *inquiry) died(d *draft, fatal []*finding) {
	last := fatal[0]
	program, who := programOf(last), q.WhoLogged(last.Events[0])
	lives, times := livesOf(d.Findings), rules.CountExits(list.Gather(fatal, eventsOf))
	ending := "died" + say.If(times > 1, " "+say.Times(times))
	switch {
	case len(lives) > 0:
		ending = rules.Endings(lives)
	case last.Rule == rules.LostElection:
		ending = "lost its lease"
	}
	d.RootCause, d.kind = cmp.Or(last.Sign.Cause, k8s.Unknown), "death of "+who
	if d.RootCause == k8s.EtcdNoQuorum {
		d.RootCause = q.storeCause(last)
	}
	d.says("the death of "+who, "%s %s: %s", who, ending, say.Quote(last.Events[0].Error))
	d.quotes(last, "That line does not say what was behind it, and no other line that klogspan knows does.")
	q.adviseFromSign(d, last, cmp.Or(last.Next, "Read the lines before that one: they usually say what it was waiting for."), last.Command)
	if last.Rule == rules.LostElection && q.HasServerLog {
		d.Next = "The apiserver's log shows no fault then. Check that node's CPU, and the way from it to the apiserver."
	}

	before := q.take(func(f *finding) bool {
		justBefore := f.Touches(period.At(last.From).Widen(limit.Aftermath, 0))
		return programOf(f) == program && len(f.Events) > 0 && justBefore && !isProof(f)
	})
	d.Findings = append(d.Findings, before...)
	d.told = d.Findings
	q.quoteErrors(d, list.Where(slices.Concat(before, fatal[1:]), func(f *finding) bool { return f.Severity > k8s.Harmless }))
}

// killed is for a program that something outside it stopped, or that hangs in its start.
func (q *inquiry) killed(d *draft) {
	lives := livesOf(d.Findings)
	program, last := lives[0].Program, lives[len(lives)-1]
	who, lead := q.NameOf(program), d.Findings[0]
	d.RootCause, d.Culprit, d.kind = k8s.Killed, program.Who(), program.Place
	d.says("a kill of "+who, "%s %s", who, rules.Endings(lives))
	stopped := slices.ContainsFunc(lives, func(l *rules.Life) bool { return l.Told != nil })
	switch {
	case !stopped && last.Next == nil:
		d.RootCause, d.Culprit = k8s.Unknown, ""
		d.says("a start that did not finish", "%s %s, and its log does not show why", who, rules.Endings(lives))
		d.quotes(lead, strings.Join(lead.Details, " "))
	case slices.ContainsFunc(lives, (*rules.Life).NeverReady):
		d.RootCause, d.Title = k8s.KilledWhileStarting, "stops of "+who+" before it is ready"
		d.quotes(lead, "No error came first: those that follow the signal are its consequences. The log cannot say who sent it, but a probe does this.")
		q.adviseOnKill(d, program.Service, "See which probe failed, in the kubelet's log or the pod's events. Raise the `startupProbe`'s `failureThreshold`, and find why the start is slow.")
	case stopped:
		shortest := list.Greatest(lives, func(l *rules.Life) int64 { return -int64(l.Length()) })
		d.quotes(lead, "It got a signal as soon as "+term.Duration(shortest.Length())+" after it began. The log cannot say who sent it, but the kubelet does when a probe fails or the pod's sandbox is replaced.")
		q.adviseOnKill(d, program.Service, "Read the kubelet's log for that time. If no probe failed, check that the kubelet and the container runtime use the same cgroup driver.")
	default:
		d.Basis, d.Title = rules.Inferred, "probably "+d.Title
		d.cause = who + " was probably killed" + say.If(len(lives) > 1, " "+say.Times(len(lives)))
		d.quotes(lead, "Its log stops with no shutdown and no fatal line, and a new start follows. A missing part of the log would look the same.")
		q.adviseOnKill(d, program.Service, "See whether it ran out of memory: the runtime keeps the exit code (137), and `journalctl -k` has OOM kills.")
	}
}
