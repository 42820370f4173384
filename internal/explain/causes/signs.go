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

// provenErrors makes a diagnosis of each root cause that a line states.
func provenErrors(q *inquiry) {
	type fault struct {
		cause   k8s.RootCause
		culprit string
		// outsider is set for a bystander, whose fault is its own.
		outsider string
	}
	faultOf := func(f *finding) fault {
		return fault{f.Sign.Cause, say.If(slices.Contains(manyCulprits, f.Sign.Cause), f.Culprit), say.If(isBystander(f), programOf(f).Service)}
	}
	// A bystander's line proves nothing about the control plane, unless it passes on the apiserver's answer.
	proofs := q.find(func(f *finding) bool {
		relayed := slices.Contains([]k8s.RootCause{k8s.AdmissionWebhook, k8s.ConversionWebhook, k8s.AggregatedAPI}, f.Sign.Cause)
		return isProof(f) && (!q.HasControlPlane || !isBystander(f) || exits(f) || relayed)
	})
	for _, same := range list.GroupBy(proofs, faultOf) {
		d := q.fromSigns(same[0].Sign.Cause, same)
		if d == nil {
			continue
		}
		lead, around := d.Findings[0], period.Hull(same).Around(limit.Aftermath)
		d.Findings = append(d.Findings, q.take(func(f *finding) bool {
			saysLess := f.Sign.Vague || f.Sign.Role == k8s.Symptom && !slices.Contains(manyCulprits, d.RootCause)
			return f.Sign.Cause == d.RootCause && saysLess && f.Touches(around)
		})...)
		q.spreadFromSigns(d, cmp.Or(leadsTo[lead.Sign.Shows], brings[d.RootCause]))
	}
}

// mostTelling orders errors: the worst, one that ended a process, one that is
// not vague, a server's before its peer's view of it, and then the first.
func (q *inquiry) mostTelling(a, b *finding) int {
	trueFirst := func(test func(*finding) bool) int {
		rank := map[bool]int{true: 0, false: 1}
		return rank[test(a)] - rank[test(b)]
	}
	return cmp.Or(
		cmp.Compare(b.Severity, a.Severity),
		trueFirst(func(f *finding) bool { return !f.Sign.Vague }),
		trueFirst(exits),
		trueFirst(func(f *finding) bool { return len(f.Events) > 0 }),
		trueFirst(func(f *finding) bool { return q.IsAPIServer(programOf(f)) }),
		period.Compare(a, b),
	)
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
	d.Culprit, d.kind = lead.Culprit, say.If(lead.Culprit == "", lead.Sign.ID)+say.If(isBystander(lead), programOf(lead).Service)
	// A client's view of an aggregated API does not name its APIService.
	if cause == k8s.AggregatedAPI && lead.Culprit == "" {
		named := list.Distinct(q.drafts, func(other *draft) string { return say.If(other != d && other.RootCause == cause, other.Culprit) })
		d.Culprit, d.kind = say.If(len(named) == 1, strings.Join(named, "")), ""
	}
	title, next, command := rules.Words(lead.Sign, fieldsOf(lead), lead.Culprit)
	if isBystander(lead) {
		title = "in " + q.NameOf(programOf(lead)) + ", " + title
	}
	d.says(title, "%s", title)
	d.Next, d.Command = next, command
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
		if final := cmp.Or(last.LastError, last.Error); i == 0 && differs(first.Error, final) {
			d.because(rules.EvidenceOf(&last.Source, last.Name), "The last of them was %s.", say.Quote(final))
		}
	}
	if rest := len(kinds) - limit.Few; rest > 0 {
		d.because(nowhere, "%s of error are among the findings.", term.Count(rest, "more kind"))
	}
}

// differs reports whether two errors end in different ways, and not only in their numbers.
func differs(a, b string) bool {
	return k8s.ErrorType(a) != k8s.ErrorType(b) || (len(a)-len(b))*(len(a)-len(b)) > len(a)*len(a)/16
}

// spreadFromSigns takes what some errors led to. A minor one leads to nothing.
func (q *inquiry) spreadFromSigns(d *draft, brings troubles) {
	serious := list.Where(d.Findings, func(f *finding) bool { return f.Severity >= k8s.Degraded && !isBystander(f) })
	q.spread(d, list.Map(period.Merge(serious, limit.SameOutage), func(at period.Period) reach {
		// An apiserver waits 20 s for its store before it gives up, and 60 s for a hook.
		return reach{Period: at, troubles: brings, lead: limit.SettleLead}
	})...)
}

// otherErrors shows the errors that nothing explains: by their sign if they have
// one, and else all of one program's together.
func otherErrors(q *inquiry) {
	isKnown := func(f *finding) bool { return rules.IsKnown(f.Sign) }
	errors := q.find(func(f *finding) bool { return f.Severity > k8s.Harmless && (len(f.Events) > 0 || isKnown(f)) })
	known, unknown := list.Split(errors, isKnown)
	for _, same := range list.GroupBy(known, func(f *finding) [3]string {
		return [3]string{f.Sign.ID, f.Culprit, say.If(isBystander(f), programOf(f).Service)}
	}) {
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
		return goesOn || exits(f) && !isBystander(f) || q.IsAPIServer(programOf(f)) || rules.IsStore(programOf(f))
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

// bystanders folds what is left of all other programs' troubles into one
// diagnosis, where the control plane's own logs are there to be judged.
func bystanders(q *inquiry) {
	findings := q.find(func(f *finding) bool { return q.HasControlPlane && isBystander(f) && f.Severity > k8s.Harmless })
	if len(findings) == 0 {
		return
	}
	d := q.open(k8s.Unknown, "", findings...)
	d.kind, d.told = "bystanders", d.Findings
	byProgram := list.GroupBy(findings, func(f *finding) string { return programOf(f).Who() })
	names := list.Map(byProgram, func(same []*finding) string { return programOf(same[0]).Who() })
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
