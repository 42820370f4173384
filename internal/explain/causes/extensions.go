package causes

import (
	"cmp"
	"slices"
	"strings"

	"github.com/klogspan/klogspan/internal/explain/internal/limit"
	"github.com/klogspan/klogspan/internal/explain/internal/list"
	"github.com/klogspan/klogspan/internal/explain/internal/period"
	"github.com/klogspan/klogspan/internal/explain/internal/say"
	"github.com/klogspan/klogspan/internal/explain/rules"
	"github.com/klogspan/klogspan/internal/k8s"
)

// slowExtensions blames the webhooks and aggregated APIs that the log times. A
// server on which everything is slow times its calls as slow too, so short ones wait for callsInStalls.
func slowExtensions(q *inquiry) {
	general := period.NewIndex(list.Map(list.Where(period.Runs(q.find(isStall), limit.SameSpell), isGeneral), period.Hull[*finding]))
	q.blameExtensions(func(f *finding) bool { return !isSideEffectOfLoad(f) || !general.Any(f.Around(limit.SameSpell)) })
}

// callsInStalls gives the calls that slowExtensions left to whatever is blamed for the stall of their time.
func callsInStalls(q *inquiry) {
	isCall := ofRule(rules.SlowWebhook, rules.SlowConversion, rules.SlowAggregated)
	for _, d := range q.drafts {
		stalls := period.NewIndex(list.Where(d.Findings, isStall))
		if len(stalls.Items) > 0 {
			q.claim(d, func(f *finding) bool { return isCall(f) && stalls.Any(f.Around(limit.SameSpell)) })
		}
	}
	q.blameExtensions(func(*finding) bool { return true })
}

func (q *inquiry) blameExtensions(wanted func(*finding) bool) {
	byCulprit := func(test func(*finding) bool) [][]*finding {
		return list.GroupBy(q.find(func(f *finding) bool { return test(f) && wanted(f) }), func(f *finding) string { return f.Culprit })
	}
	for _, same := range byCulprit(ofRule(rules.SlowWebhook)) {
		q.slowWebhook(same)
	}
	for _, same := range byCulprit(ofRule(rules.SlowConversion)) {
		q.slowConversion(same)
	}
	for _, same := range byCulprit(func(f *finding) bool { return f.Cause == rules.CauseAggregated }) {
		q.failingAggregated(same)
	}
}

// isGeneral reports whether many requests for unrelated resources waited for storage.
func isGeneral(stalls []*finding) bool {
	waits := list.Gather(stalls, func(f *finding) []rules.Wait { return list.First(f.Hit, limit.Sample) })
	return len(waits) >= limit.Many && len(list.Distinct(waits, rules.Resource)) >= limit.Unrelated
}

// extension starts a diagnosis from one extension's slow calls, and takes the
// other findings that are only about the same requests.
func (q *inquiry) extension(cause k8s.RootCause, findings []*finding, isTarget func(*rules.Op) bool) *draft {
	d := q.open(cause, findings[0].Culprit, findings...)
	d.Basis = findings[0].Basis
	summary := findings[0].Summary
	if len(findings) > 1 {
		summary = "At its worst, from " + q.clock(findings[0].Start) + ": " + say.Lower(summary)
	}
	d.quotes(findings[0], append([]string{summary}, findings[0].Details...)...)
	times := period.NewIndex(findings)
	// Its errors were too brief to prove a fault by themselves.
	errors := q.claim(d, func(f *finding) bool {
		return f.Sign.Cause == cause && f.Culprit == d.Culprit && times.Any(f.Around(limit.SameSpell))
	})
	q.quoteErrors(d, errors)
	q.claim(d, func(f *finding) bool {
		sameRequests := len(f.Waits) > 0 && !slices.ContainsFunc(f.Waits, func(w rules.Wait) bool { return !isTarget(w.Op) })
		return sameRequests && times.Any(f.Period) && ofRule(rules.Unexplained, rules.Stall, rules.FailedRequests)(f)
	})
	return d
}

func (q *inquiry) slowWebhook(findings []*finding) {
	name := findings[0].Culprit
	d := q.extension(k8s.AdmissionWebhook, findings, func(op *rules.Op) bool { return len(op.Calls) > 0 && op.MainCause() != rules.CauseStorage })
	subject := cmp.Or(say.If(name != "", "the admission webhook "+name), "an admission webhook")
	d.says("a slow webhook"+say.If(name != "", " ("+name+")"), "%s %stook %s to answer", subject,
		d.Basis.Probably(), rules.UpTo(list.Gather(findings, waitsOf)))
	d.Next = "Check its pods (CPU throttling, replicas, their own log), and narrow its rules. The metric is `apiserver_admission_webhook_admission_duration_seconds`."
	d.Command = showWebhooks
	q.spreadFromWaits(d, findings)
}

const (
	showWebhooks    = "kubectl get validatingwebhookconfigurations,mutatingwebhookconfigurations"
	showAPIServices = "kubectl get apiservices"
)

// spreadFromWaits takes the timeouts that were logged while requests failed.
func (q *inquiry) spreadFromWaits(d *draft, findings []*finding) {
	failing := period.NewIndex(list.Where(findings, func(f *finding) bool { return f.Severity >= k8s.Degraded }))
	q.claim(d, func(f *finding) bool {
		timedOut := len(f.Events) > 0 && slowAPI.has(f.Sign.Shows) && f.Rule != rules.LostElection && !isProof(f)
		return timedOut && failing.Any(period.At(f.From).Around(limit.Noticeable))
	})
}

func (q *inquiry) slowConversion(findings []*finding) {
	crd := findings[0].Culprit
	resource, _, _ := strings.Cut(crd, ".")
	d := q.extension(k8s.ConversionWebhook, findings, func(op *rules.Op) bool { return op.Resource == resource })
	d.Basis = rules.Measured // its calls are timed, even where their requests are inferred
	d.says("a slow conversion webhook ("+crd+")", "the conversion webhook of %s was slow", crd)
	if !q.Stalls.Any(period.Hull(findings)) {
		d.rulesOut(k8s.Storage, "requests for other resources stayed quick")
	}
	adviseOnConversion(d, crd)
	q.spreadFromWaits(d, findings)
}

func adviseOnConversion(d *draft, crd string) {
	d.Next = "Check the pods behind the Service in the CRD's `spec.conversion`. Clients that ask for the stored version need no conversion."
	d.Command = commandWith("kubectl get crd ", crd, " -o jsonpath='{.spec.conversion}'")
}

func (q *inquiry) failingAggregated(findings []*finding) {
	name := findings[0].Culprit
	// The aggregator serves no OpenAPI document while it waits for one server's part of it.
	d := q.extension(k8s.AggregatedAPI, findings, func(op *rules.Op) bool { return q.IsAggregated(op.Group) || op.OpenAPI })
	d.Basis = rules.Measured // whatever it waited for, the request was that server's
	d.says("an aggregated API that does not answer ("+name+")", "the aggregated API %s was slow or did not answer", name)
	d.Next, d.Command = "Check the pods behind its Service, and the way to them from the apiserver.", showAPIServices
	q.spreadFromWaits(d, findings)
}
