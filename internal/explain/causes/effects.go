package causes

import (
	"fmt"
	"net/http"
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
	"github.com/klogspan/klogspan/internal/term"
)

// sentence joins a cause and its effects.
func (q *inquiry) sentence(d *Diagnosis) string {
	text, effects := d.Chain[0], d.Chain[1:]
	if !strings.HasPrefix(text, d.Culprit+" ") { // a name keeps its spelling
		text = q.Capital(text)
	}
	last := len(effects) - 1
	switch {
	case last < 0:
		return text + "."
	case strings.HasSuffix(text, "”") || strings.Contains(text, ", and ") || strings.Contains(text, ", so "):
		text += ". As a result, "
	default:
		text += ", so "
	}
	return text + strings.Join(effects[:last], ", ") + say.If(last > 0, ", and ") + effects[last] + "."
}

// effectsOf says in a few clauses what some findings came to, in the order in which one leads to the next.
func (q *inquiry) effectsOf(findings []*finding, cause k8s.RootCause) []string {
	findings = list.Where(findings, func(f *finding) bool {
		return f.Severity > k8s.Harmless && !isBystander(f) || len(f.Waits) > 0 && f.Cause != rules.CauseBenign
	})
	effects := slices.Concat(
		[]string{q.effectOnRequests(findings, cause), effectOnRefused(findings), say.If(cause != k8s.EtcdElection, effectOnLeader(findings))},
		q.effectsOnPrograms(findings),
		[]string{q.effectOnReadiness(findings)},
	)
	// A pause leaves no slow request, so this may be all that there is to say.
	leasesTimedOut := slices.ContainsFunc(findings, func(f *finding) bool { return f.Sign.ID == k8s.SignLeaseTimeout })
	if cause == k8s.APIServerStarved && leasesTimedOut && !slices.ContainsFunc(findings, ofRule(rules.LostElection)) {
		effects = append(effects, "calls for leases timed out")
	}
	return list.Where(effects, func(clause string) bool { return clause != "" })
}

func (q *inquiry) effectOnRequests(findings []*finding, cause k8s.RootCause) string {
	victims := rules.Victims(findings)
	if len(victims) == 0 {
		return ""
	}
	noun := say.If(cause == k8s.NoisyClient, "other ") + "request"
	if !victims[0].Op.IsRequest() {
		noun = "call"
	}
	var servers []facts.Program
	var slow, failed, rejected int
	var longest time.Duration
	for _, w := range victims {
		if !slices.Contains(servers, w.Op.Program()) {
			servers = append(servers, w.Op.Program())
		}
		if isSlow(w) {
			slow, longest = slow+1, max(longest, w.Op.Length())
		}
		if w.Failed() {
			failed++
		}
		if w.Op.Status == http.StatusTooManyRequests {
			rejected++
		}
	}
	where := say.If(cause != k8s.APIServerStarved || len(servers) > 1, q.onServers(servers))
	fate := " failed"
	if rejected == failed {
		fate = say.Plural(failed, " was", " were") + " turned away with status 429"
	}
	if slow == 0 {
		return term.Count(len(victims), noun) + where + fate
	}
	text := fmt.Sprintf("%s%s took %s", term.Count(slow, noun), where, say.UpTo(slow, longest))
	if cause == k8s.AdmissionWebhook && longest > 2*victims[0].Lost {
		text = term.Count(slow, noun) + where + " waited for it" // most of their time went to something else
	}
	switch {
	case failed == 0:
		return text
	case len(victims) == 1:
		return text + " and" + fate
	}
	quick := len(victims) - slow
	return text + " and " + term.Number(failed) + fate + say.If(quick > 0 && rejected < failed, " ("+term.Number(quick)+" at once)")
}

// onServers returns " on cp-1" or " on all 3 apiservers", and "" where there is only one.
func (q *inquiry) onServers(servers []facts.Program) string {
	switch all := len(q.APIServers); {
	case all < 2 || q.SeparateClusters() > 1 || !q.IsAPIServer(servers[0]):
		return ""
	case len(servers) == all && all == 2:
		return " on both apiservers"
	case len(servers) == all:
		return fmt.Sprintf(" on all %d apiservers", all)
	}
	return " on " + say.Some(placesOf(servers), 2)
}

func placesOf(programs []facts.Program) []string {
	return slices.Sorted(slices.Values(list.Distinct(programs, func(p facts.Program) string { return p.Place })))
}

func effectOnRefused(findings []*finding) string {
	refused := list.Total(list.Where(findings, ofRule(rules.Refused)), failedOf)
	return say.If(refused > 0, term.Count(refused, "request")+" were refused")
}

func effectOnLeader(findings []*finding) string {
	held := slices.ContainsFunc(findings, func(f *finding) bool { return f.Topic == rules.TopicElections && f.Winner() != nil })
	return say.If(held, "etcd held an election")
}

// effectsOnPrograms tells of each program's death once: as a loop, a lost lease or an exit.
func (q *inquiry) effectsOnPrograms(findings []*finding) []string {
	type fate struct{ who, what string }
	var fates []fate
	endings := list.Where(findings, func(f *finding) bool {
		return exits(f) || ofRule(rules.CrashLoop, rules.FailedStart, rules.SlowStart, rules.LostElection)(f)
	})
	for _, same := range list.GroupBy(period.Sorted(endings), programOf) {
		who := q.NameOf(programOf(same[0]))
		if len(same[0].Events) > 0 {
			who = q.WhoLogged(same[0].Events[0])
		}
		fates = append(fates, fate{who, fateOfProgram(same)})
	}
	// Leaders tend to lose their leases together, and that is said once.
	likeness := func(f fate) string { return f.what + say.If(!strings.Contains(f.what, "its lease"), f.who) }
	return list.Map(list.First(list.GroupBy(fates, likeness), limit.Few), func(same []fate) string {
		what := say.Plural(len(same), same[0].what, strings.Replace(same[0].what, "its lease", "their leases", 1))
		return say.Some(list.Map(same, func(f fate) string { return f.who }), 3) + " " + what
	})
}

func fateOfProgram(findings []*finding) string {
	lives := list.Gather(list.Where(findings, ofRule(rules.CrashLoop, rules.FailedStart)), func(f *finding) []*rules.Life { return f.Lives })
	lostLease := slices.ContainsFunc(findings, ofRule(rules.LostElection))
	deaths := rules.CountExits(list.Gather(list.Where(findings, exits), eventsOf))
	switch {
	case lostLease && deaths > 0:
		return "lost its lease" + say.IfRepeated(deaths)
	case len(lives) > 0:
		return rules.Endings(lives)
	case lostLease:
		return "could not renew its lease"
	case deaths > 0:
		return "exited" + say.IfRepeated(deaths)
	}
	return "took " + term.Duration(period.Longest(findings).Length()) + " to start"
}

func (q *inquiry) effectOnReadiness(findings []*finding) string {
	outages := list.Map(list.Where(findings, ofRule(rules.Downtime)), func(f *finding) period.Period { return f.Outage })
	length := list.Total(period.Merge(outages, 0), period.Period.Length)
	// After failed starts, a few seconds of it go without saying.
	return say.If(length > limit.QuickRestart, q.unready()+" for "+term.Duration(length))
}

// unready words an outage. A sidecar sees only its own server, and cannot speak for the others.
func (q *inquiry) unready() string {
	if q.Live && len(q.APIServers) < 2 {
		return "this apiserver was not ready"
	}
	return "no apiserver was ready"
}

// furtherReasons adds what the consequences show that the chain does not.
func (q *inquiry) furtherReasons(d *Diagnosis) []Reason {
	more := draft{scene: q.Scene}
	shown := func(f *finding) bool {
		return slices.ContainsFunc(d.Reasons, func(r Reason) bool { return len(f.Evidence) > 0 && r.Evidence == f.Evidence[0] })
	}
	serious := list.Where(d.Findings, func(f *finding) bool { return f.Severity > k8s.Harmless && !isBystander(f) })
	for _, f := range list.First(list.Where(serious, ofRule(rules.CrashLoop, rules.FailedStart)), 1) {
		if !shown(f) {
			more.quotes(f, strings.Join(f.Details, " "))
		}
	}
	for _, same := range list.First(list.GroupBy(list.Where(serious, exits), programOf), limit.Crowd) {
		if same[0].Rule != rules.LostElection && !slices.ContainsFunc(same, shown) && !strings.Contains(d.Chain[0], say.Quote(same[0].Events[0].Error)) {
			more.quotes(same[0], q.SumErrors(period.Sorted(list.Gather(same, eventsOf))))
		}
	}
	return list.Where(more.Reasons, func(r Reason) bool { return r.Text != "" })
}
