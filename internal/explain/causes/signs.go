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
	"github.com/klogspan/klogspan/internal/term"
)

// brings says what a root cause leads to, where its sign does not.
var brings = map[k8s.RootCause]troubles{
	k8s.EtcdNoSpace: slowStore, k8s.EtcdDisk: troubledMember, k8s.Storage: slowStore,
	k8s.EtcdDamaged: lostMember, k8s.EtcdMembership: lostMember, k8s.EtcdNoQuorum: lostMember, k8s.EtcdUnreachable: lostMember,
	k8s.AdmissionWebhook: leadsTo[k8s.StartFailed], k8s.EncryptionKey: leadsTo[k8s.StartFailed], k8s.KMS: leadsTo[k8s.StartFailed],
	k8s.ConversionWebhook: leadsTo[k8s.ExtensionError], k8s.AggregatedAPI: leadsTo[k8s.ExtensionError],
}

// manyCulprits are the root causes in which each name is a fault of its own.
// With the others, such as a certificate, both ends of one fault name different things.
var manyCulprits = []k8s.RootCause{k8s.AdmissionWebhook, k8s.ConversionWebhook, k8s.AggregatedAPI, k8s.Configuration, k8s.PortInUse, k8s.Killed}

// relayed are the root causes that another program learns of from the apiserver's calls and answers.
var relayed = []k8s.RootCause{k8s.AdmissionWebhook, k8s.ConversionWebhook, k8s.AggregatedAPI, k8s.NodeTunnel}

// isOutsider reports whether a finding is about another program, where the
// control plane's own logs are there to be judged.
func (q *inquiry) isOutsider(f *finding) bool {
	return q.HasControlPlane && (isBystander(f) || q.IsStray(programOf(f)))
}

// isAside is true of an outsider's finding that tells nothing of the control
// plane. The kubelet runs it, so the kubelet's death does.
func (q *inquiry) isAside(f *finding) bool {
	endsKubelet := programOf(f).Service == k8s.ServiceKubelet && (exits(f) || len(f.Lives) > 0)
	return q.isOutsider(f) && !endsKubelet
}

// bystanderOf returns the service behind a finding, or "" if it is the control plane's.
func bystanderOf(f *finding) string { return say.If(isBystander(f), programOf(f).Service) }

// provenErrors makes a diagnosis of each root cause that a line states.
func provenErrors(q *inquiry) {
	// A bystander's fault is its own.
	type fault struct {
		cause              k8s.RootCause
		culprit, bystander string
	}
	faultOf := func(f *finding) fault {
		return fault{f.Sign.Cause, say.If(slices.Contains(manyCulprits, f.Sign.Cause), f.Culprit), bystanderOf(f)}
	}
	proofs := q.find(func(f *finding) bool {
		return isProof(f) && (!q.isAside(f) || slices.Contains(relayed, f.Sign.Cause))
	})
	for _, same := range list.GroupBy(proofs, faultOf) {
		d := q.fromSigns(same[0].Sign.Cause, same)
		if d == nil {
			continue
		}
		lead, around := d.Findings[0], period.Hull(same).Around(limit.Aftermath)
		q.claim(d, func(f *finding) bool {
			saysLess := f.Sign.Vague || f.Sign.Role == k8s.Symptom && !slices.Contains(manyCulprits, d.RootCause)
			return f.Sign.Cause == d.RootCause && saysLess && f.Touches(around)
		})
		q.spreadFromSigns(d, cmp.Or(leadsTo[lead.Sign.Shows], brings[d.RootCause]))
		// A client may fail to reach or trust an apiserver for as long as one of them is being replaced.
		if lead.Sign.Shows == k8s.APIDown && period.Hull(same).Length() < limit.UsualRestart {
			q.doubtClients(d)
		}
	}
}

// mostTelling orders errors: the worst, one that is not vague, one that ended a
// process, a line before a request's error, one about a static pod that others
// need, the apiserver's before another's, and then the first.
func (q *inquiry) mostTelling(a, b *finding) int {
	return cmp.Or(
		cmp.Compare(b.Severity, a.Severity),
		trueFirst(!a.Sign.Vague, !b.Sign.Vague),
		trueFirst(exits(a), exits(b)),
		trueFirst(len(a.Events) > 0, len(b.Events) > 0),
		cmp.Compare(dependants(b), dependants(a)),
		trueFirst(q.IsAPIServer(programOf(a)), q.IsAPIServer(programOf(b))),
		period.Compare(a, b),
	)
}

// dependants counts the static pods that cannot run without the one that the kubelet's error is about.
func dependants(f *finding) int {
	if len(f.Events) == 0 {
		return 0
	}
	switch f.Events[0].Fields.Get("container") {
	case k8s.ServiceEtcd:
		return 3
	case k8s.ServiceAPIServer:
		return 2
	}
	return 0
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

// fromSigns words a diagnosis from the row of its most telling error, which it
// puts first. It returns nil if others have taken the findings.
func (q *inquiry) fromSigns(cause k8s.RootCause, findings []*finding) *draft {
	d := q.open(cause, "", findings...)
	if len(d.Findings) == 0 {
		return nil
	}
	slices.SortStableFunc(d.Findings, q.mostTelling)
	lead := d.Findings[0]
	d.Culprit, d.kind = lead.Culprit, say.If(lead.Culprit == "", lead.Sign.ID)+bystanderOf(lead)
	// A client's view of an aggregated API does not name its APIService.
	if cause == k8s.AggregatedAPI && lead.Culprit == "" {
		named := list.Distinct(q.drafts, func(other *draft) string { return say.If(other != d && other.RootCause == cause, other.Culprit) })
		d.kind = ""
		if len(named) == 1 {
			d.Culprit = named[0]
		}
	}
	title, next, command := rules.Words(lead.Sign, fieldsOf(lead), lead.Culprit)
	if isBystander(lead) {
		title = "in " + q.NameOf(programOf(lead)) + ", " + title
	}
	d.says(title, "%s", title)
	q.adviseFromSign(d, lead, next, command)
	q.quoteErrors(d, d.Findings)
	// Where the row could not pick out what is wrong, only the line itself can say.
	if cause == k8s.Configuration && lead.Culprit == "" && len(lead.Events) > 0 {
		q.quoteInCause(d, ": ")
	}
	return d
}

// quoteInCause moves the first error from the reasons into the first clause, so that it is said once.
func (q *inquiry) quoteInCause(d *draft, lead string) {
	like := list.Where(d.Findings, func(f *finding) bool { return f.Topic == d.Findings[0].Topic })
	events := period.Sorted(list.Gather(like, eventsOf))
	d.cause += lead + say.Quote(events[0].Error)
	d.Reasons[0].Text = q.Capital(q.CountErrors(events)) + "."
}

func fieldsOf(f *finding) facts.Fields {
	if len(f.Events) > 0 {
		return f.Events[0].Fields
	}
	return f.Waits[0].Op.Fields
}

// quoteErrors gives the first error of each kind with its true count, and the last if it differs.
func (q *inquiry) quoteErrors(d *draft, findings []*finding) {
	kinds := list.GroupBy(findings, func(f *finding) [2]string { return [2]string{programOf(f).Service, f.Topic} })
	for i, same := range list.First(kinds, limit.Few) {
		same = period.Sorted(same)
		events := period.Sorted(list.Gather(same, eventsOf))
		if len(events) == 0 {
			d.quotes(same[0], same[0].Summary+" The error was "+say.Quote(same[0].Waits[0].Op.Error)+".")
			continue
		}
		d.quotes(same[0], q.SumErrors(events))
		first, last := events[0], events[len(events)-1]
		if i == 0 && first.Sign.Role == k8s.Proof && first.Sign.Cause == k8s.AdmissionWebhook {
			d.quotes(&finding{}, same[0].Details...)
		}
		final := cmp.Or(last.LastError, last.Error)
		if i == 0 && differs(first.Error, final) {
			d.because(rules.EvidenceOf(&last.Source, last.Name), "The last of them was %s.", say.Quote(final))
		}
	}
	rest := len(kinds) - limit.Few
	if rest > 0 {
		d.because(nowhere, "%s of error are among the findings.", term.Count(rest, "more kind"))
	}
}

// differs reports whether two errors end in different ways. A quarter more or
// less text is more than their numbers and names can account for.
func differs(a, b string) bool {
	return k8s.ErrorType(a) != k8s.ErrorType(b) || max(len(a)-len(b), len(b)-len(a)) > len(a)/4
}

// spreadFromSigns takes what some errors led to. A minor one leads to nothing.
func (q *inquiry) spreadFromSigns(d *draft, brings troubles) {
	serious := list.Where(d.Findings, func(f *finding) bool { return f.Severity >= k8s.Degraded && !isBystander(f) })
	q.spread(d, list.Map(period.Merge(serious, limit.SameOutage), func(at period.Period) reach {
		// An apiserver waits 20 s for its store before it gives up, and 60 s for a hook.
		return reach{Period: at, troubles: brings, lead: limit.SettleLead}
	})...)
	q.adviseWithoutAPI(d)
}

// otherErrors shows the errors that nothing explains: by their sign if they have
// one, and else all of one program's together.
func otherErrors(q *inquiry) {
	isKnown := func(f *finding) bool { return rules.IsKnown(f.Sign) }
	errors := q.find(func(f *finding) bool { return f.Severity > k8s.Harmless && (len(f.Events) > 0 || isKnown(f)) })
	known, unknown := list.Split(errors, isKnown)
	kindOf := func(f *finding) [3]string { return [3]string{f.Sign.ID, f.Culprit, bystanderOf(f)} }
	for _, same := range list.GroupBy(known, kindOf) {
		lead := same[0]
		d := q.fromSigns(cmp.Or(lead.Sign.Cause, k8s.Unknown), same)
		if d == nil {
			continue
		}
		if d.RootCause == k8s.Unknown && len(lead.Events) > 0 {
			d.Culprit, d.kind = "", lead.Sign.ID+d.kind
			q.quoteInCause(d, ", and the logs do not show why: ")
			d.told = d.Findings
		}
		q.spreadFromSigns(d, leadsTo[lead.Sign.Shows])
		q.doubtClients(d)
	}
	for _, same := range list.GroupBy(unknown, func(f *finding) string { return programOf(f).Service }) {
		q.unknownErrors(same)
	}
}

// doubtClients lowers the errors that only clients logged, if they ended and the servers' own logs show no fault.
func (q *inquiry) doubtClients(d *draft) {
	stands := func(f *finding) bool {
		goesOn := f.To > q.Covered.To-limit.Aftermath
		isDeath := exits(f) && !q.isOutsider(f)
		return goesOn || isDeath || q.IsServer(programOf(f))
	}
	if q.HasServerLog && !slices.ContainsFunc(d.Findings, stands) {
		d.lower(k8s.Minor)
	}
}

func (q *inquiry) unknownErrors(findings []*finding) {
	d := q.open(k8s.Unknown, "", findings...)
	if len(d.Findings) == 0 {
		return
	}
	kinds := list.GroupBy(d.Findings, func(f *finding) string { return f.Topic })
	worst := period.Sorted(kinds[0])
	events := period.Sorted(list.Gather(worst, eventsOf))
	who := programOf(worst[0]).Who()
	d.kind, d.told = "errors of "+who, d.Findings
	d.says("errors in "+who+" that klogspan has no rule for", "%s: %s", q.CountErrors(events), say.Quote(events[0].Error))
	d.quotes(worst[0], "klogspan has no rule for this error, and nothing else in the logs explains it.")
	q.quoteErrors(d, slices.Concat(kinds[1:]...))
	d.Next = "Read the lines around the first one, and search that program's issues for its words."
}

// bystanders folds what is left of all outsiders' troubles into one diagnosis.
func bystanders(q *inquiry) {
	findings := q.find(func(f *finding) bool { return q.isOutsider(f) && f.Severity > k8s.Harmless })
	if len(findings) == 0 {
		return
	}
	d := q.open(k8s.Unknown, "", findings...)
	d.lower(k8s.Minor)
	d.kind, d.told = "bystanders", d.Findings
	nameOf := func(f *finding) string { return cmp.Or(bystanderOf(f), "programs with no name") }
	byProgram := list.GroupBy(findings, nameOf)
	names := list.Map(byProgram, func(same []*finding) string { return nameOf(same[0]) })
	d.says("errors outside the control plane", "%s had errors or delays that no fault of the control plane explains", say.Some(names, 3))
	for _, same := range byProgram {
		d.quotes(same[0], same[0].Summary)
	}
}

// harmlessRest gathers what needs no explaining. Anything else that is still
// left gets a diagnosis of its own, so that no finding is ever dropped.
func harmlessRest(q *inquiry) {
	for _, same := range list.GroupBy(q.find(func(f *finding) bool { return f.Severity > k8s.Harmless }), func(f *finding) rules.Rule { return f.Rule }) {
		q.fromFindings(k8s.Unknown, "", same)
	}
	if len(q.left) == 0 {
		return
	}
	d := q.open(None, "", q.left...)
	d.told = d.Findings
	d.says("nothing of note", "the rest is what healthy clusters log")
	for _, same := range list.GroupBy(d.Findings, func(f *finding) [2]string { return [2]string{string(f.Rule), f.Sign.ID} }) {
		d.quotes(same[0], same[0].Summary)
	}
}
