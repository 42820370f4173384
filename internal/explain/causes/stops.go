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
	fitsInStop := after.Has(f.From) && f.Length() <= limit.UsualRestart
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
		if !l.BeganIn(near) || l.Program == own || l.Program.Place != own.Place {
			return false
		}
		if l.Previous == nil {
			return rules.IsStore(l.Program)
		}
		// etcd's clients say so when its death ends them.
		return rules.IsStore(own) && k8s.IsControlPlane(l.Program.Service) && l.Previous.Told == nil && l.Previous.Exit == nil
	})
}
