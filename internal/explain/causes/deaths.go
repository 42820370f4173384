package causes

import (
	"cmp"
	"slices"
	"strings"

	"github.com/klogspan/klogspan/internal/explain/facts"
	"github.com/klogspan/klogspan/internal/explain/internal/limit"
	"github.com/klogspan/klogspan/internal/explain/internal/list"
	"github.com/klogspan/klogspan/internal/explain/internal/period"
	"github.com/klogspan/klogspan/internal/explain/internal/say"
	"github.com/klogspan/klogspan/internal/explain/rules"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/term"
)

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
	ending := "died" + say.IfRepeated(times)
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

	before := q.claim(d, func(f *finding) bool {
		justBefore := f.Touches(period.At(last.From).Widen(limit.Aftermath, 0))
		return programOf(f) == program && len(f.Events) > 0 && justBefore && !isProof(f)
	})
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
		d.cause = who + " was probably killed" + say.IfRepeated(len(lives))
		d.quotes(lead, "Its log stops with no shutdown and no fatal line, and a new start follows. A missing part of the log would look the same.")
		q.adviseOnKill(d, program.Service, "See whether it ran out of memory: the runtime keeps the exit code (137), and `journalctl -k` has OOM kills.")
	}
}
