package rules

import (
	"cmp"
	"slices"

	"github.com/klogspan/klogspan/internal/explain/facts"
	"github.com/klogspan/klogspan/internal/explain/internal/limit"
	"github.com/klogspan/klogspan/internal/explain/internal/list"
	"github.com/klogspan/klogspan/internal/explain/internal/period"
	"github.com/klogspan/klogspan/internal/explain/internal/say"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/internal/term"
)

// IsError reports whether an event shows that something is wrong.
func IsError(e *facts.Event) bool {
	return e.Sign.Role == k8s.Symptom || e.Sign.Role == k8s.Proof || e.Sign.ID == "" && e.Error != ""
}

// IsKnown reports whether the table has a row of its own for an error.
func IsKnown(sign *k8s.Sign) bool { return sign.ID != "" && sign.ID != k8s.SignOther }

// findErrors makes a finding of each run of errors of one kind in one program.
// It is the one rule for every row of the table of signs.
func findErrors(s *Scene) []*Finding {
	type kind struct {
		program  facts.Program
		topic    errorTopic
		stopping bool
	}
	stopping, grace := s.stoppingTimes(), s.newGraceJudge()
	kindOf := func(e *facts.Event) kind {
		return kind{e.Program(), topicOf(e), stopping[e.Program()].Any(period.At(e.From))}
	}
	var out []*Finding
	for _, same := range list.GroupBy(list.Where(s.Events.Items, IsError), kindOf) {
		runs, kind := period.Runs(same, limit.SameOutage), kindOf(same[0])
		for _, run := range runs {
			f := s.errorFinding(run, grace)
			switch {
			case kind.stopping:
				f.Severity = k8s.Harmless
				f.say("%s had been told to stop.", s.Capital(s.NameOf(kind.program)))
			case kind.program.Service == k8s.ServiceMinikube && s.HasControlPlane:
				f.Severity = k8s.Harmless
				f.say("These are the installer's own tries, and the cluster's logs say more.")
			case s.IsStray(kind.program):
				f.Severity = min(f.Severity, k8s.Minor)
			case len(runs) > limit.Few && f.Sign.Harm > k8s.Harmless:
				f.atLeast(k8s.Minor) // each run is brief, but it keeps coming back
			}
			out = append(out, f)
		}
	}
	return out
}

// stoppingTimes returns when each program had been told to stop and was not yet replaced.
func (s *Scene) stoppingTimes() map[facts.Program]period.Index[period.Period] {
	times := map[facts.Program]period.Index[period.Period]{}
	for _, same := range byProgram(list.Where(s.Lives, func(l *Life) bool { return l.Told != nil })) {
		times[same[0].Program] = period.NewIndex(list.Map(same, func(l *Life) period.Period {
			at := l.Stopping().Widen(limit.PastDeadline, limit.Aftermath)
			if l.Next != nil {
				at.To = min(at.To, l.Next.From-1)
			}
			return at
		}))
	}
	return times
}

// An errorTopic is what the errors of one kind have in common.
type errorTopic struct {
	name, culprit, site, peer, about string
	failsOpen, exits                 bool
}

func topicOf(e *facts.Event) errorTopic {
	return errorTopic{cmp.Or(e.Sign.ID, e.Name), e.Culprit, e.Site, e.Fields.Get("peer"), serviceNamedBy(e), failsOpen(e), e.Exits}
}

func (t errorTopic) String() string {
	return t.name + " " + t.culprit + t.site + t.peer + t.about + say.If(t.failsOpen, " open") + say.If(t.exits, " exit")
}

func (s *Scene) errorFinding(run []*facts.Event, grace graceJudge) *Finding {
	first := run[0]
	rule, cause := ruleOf(first)
	title, next, command := Words(first.Sign, first.Fields, first.Culprit)
	f := newFinding(rule, cause, "", period.Hull(run))
	f.Events, f.Sign, f.Culprit, f.Topic = run, first.Sign, first.Culprit, topicOf(first).String()
	f.Next, f.Command = next, command
	f.Lines = list.Total(run, func(e *facts.Event) int { return e.Lines })
	f.Severity = s.severityOf(f, grace)
	f.Title = say.Capital(cmp.Or(title, first.Name))
	f.Summary = s.Capital(s.SumErrors(run))
	if first.Name == model.WebhookFailed {
		f.Webhook = webhookOf(first)
	}
	if failsOpen(first) || failsClosed(first) {
		f.say("The webhook failed %s.", policy(failsOpen(first)))
	}
	for _, e := range list.First(run, limit.MostEvidence) {
		f.cite(&e.Source, Described(e.Name, e.Period))
	}
	// What systemd or the kubelet says of another program is about that program.
	service := serviceNamedBy(first)
	if k8s.IsControlPlane(service) {
		about := first.Program()
		about.Service = service
		f.Programs = list.First(append(s.subjectsOf(first), about), 1)
	}
	return f
}

// Words fills in a sign's title, next step and command.
func Words(sign *k8s.Sign, fields facts.Fields, culprit string) (title, next, command string) {
	values := map[string]string{"culprit": culprit}
	for _, f := range fields {
		values[f.Name] = f.Value
	}
	return sign.Words(values)
}

// SumErrors says in a sentence who logged some errors of one kind, how often, and what.
func (s *Scene) SumErrors(events []*facts.Event) string {
	return s.CountErrors(events) + ": " + say.Quote(events[0].Error) + "."
}

// CountErrors is SumErrors as a clause with no quotation.
func (s *Scene) CountErrors(events []*facts.Event) string {
	first := events[0]
	who := say.Some(list.Distinct(events, s.WhoLogged), 2)
	lines := list.Total(events, func(e *facts.Event) int { return e.Lines })
	did := "logged this " + say.Times(lines)
	if first.Exits {
		lines = CountExits(events)
		did = "exited" + say.IfRepeated(lines)
	}
	length := period.Hull(events).Length()
	if lines > 1 && length >= limit.Noticeable {
		did += " in " + term.Duration(length)
	}
	return who + " " + did
}

// CountExits counts the deaths behind some fatal lines. One process can print several.
func CountExits(events []*facts.Event) int {
	return list.Total(list.GroupBy(events, (*facts.Event).Program), func(same []*facts.Event) int {
		return len(period.Runs(same, limit.Noticeable))
	})
}

// WhoLogged names the component behind an event, even inside a shared process.
func (s *Scene) WhoLogged(e *facts.Event) string {
	if k8s.IsShared(e.Program().Service) && k8s.IsControlPlane(e.Service) {
		return e.Service
	}
	return s.NameOf(e.Program())
}

// ruleOf gives an error the rule and cause that scripts know it by.
func ruleOf(e *facts.Event) (Rule, Cause) {
	sign := e.Sign
	switch {
	case e.Name == model.LeaderElectionLost || e.Name == model.LeaseRenewalFailed:
		return LostElection, CauseUnknown
	case e.Exits || e.Name == model.Panic:
		return Crash, CauseUnknown
	case e.Name == model.WebhookFailed:
		return FailingWebhook, CauseWebhook
	case sign.ID == k8s.SignCacheFailed:
		return StuckCache, CauseStartup
	case IsStore(e.Program()):
		return EtcdWarnings, CauseStorage
	case sign.Shows == k8s.StoreDown || sign.Shows == k8s.StoreSlow || sign.Shows == k8s.PeerTrouble:
		return EtcdErrors, CauseStorage
	case slices.ContainsFunc(e.Checks, k8s.IsStartupCheck):
		return NotReady, CauseStartup
	}
	return Errors, CauseUnknown
}

func (s *Scene) severityOf(f *Finding, grace graceJudge) k8s.Harm {
	first, sign := f.Events[0], f.Sign
	isFew := f.Lines <= limit.Few
	persists := f.Lines >= limit.Many && f.Length() >= limit.Aftermath
	shutsOut := sign.Role == k8s.Symptom && (sign.Shows == k8s.APIRefused || sign.Shows == k8s.APIDown)
	switch {
	case first.Exits:
		return k8s.Failing
	case sign.Grace > 0 && f.Length() <= sign.Grace:
		return grace.severityOf(f)
	case failsOpen(first) && isFew && first.ErrorType != k8s.ErrorTimeout:
		return k8s.Minor
	case failsClosed(first) && !isFew:
		return k8s.Failing
	case failsOpen(first):
		return k8s.Degraded
	case shutsOut && isFew && sign.Grace > 0 && grace.isExcerpt && grace.endsInErrors:
		return min(sign.Harm, k8s.Degraded) // whoever pasted them left the others out
	case shutsOut && isFew && sign.Grace > 0:
		return min(sign.Harm, k8s.Minor) // a client that is shut out for good says so every few seconds
	case sign.ID == k8s.SignLeaseTimeout && persists:
		return k8s.Degraded // it cannot lead, and so does none of its work
	case sign.ID == k8s.SignTooManyLearners && s.memberStaysAway(f):
		return k8s.Failing
	case IsKnown(sign):
		return sign.Harm
	case persists && s.IsServer(first.Program()) && !k8s.IsShared(first.Program().Service):
		return k8s.Degraded // controllers and kubelets log errors about workloads all day, but a server does not
	}
	return k8s.Minor
}

// memberStaysAway reports whether etcd missed a member from the time of a finding, for longer than a restart takes.
func (s *Scene) memberStaysAway(f *Finding) bool {
	missed := list.Where(s.Events.During(f.Widen(0, limit.SameOutage)), func(e *facts.Event) bool { return e.Sign.ID == k8s.SignPeerDown })
	return len(missed) > 0 && period.Hull(missed).To > f.To+limit.UsualRestart
}
