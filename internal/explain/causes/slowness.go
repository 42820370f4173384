package causes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/klogspan/klogspan/internal/explain/internal/limit"
	"github.com/klogspan/klogspan/internal/explain/internal/list"
	"github.com/klogspan/klogspan/internal/explain/internal/period"
	"github.com/klogspan/klogspan/internal/explain/internal/say"
	"github.com/klogspan/klogspan/internal/explain/rules"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/term"
)

// A plainCause is a kind of finding that is its own diagnosis.
type plainCause struct {
	rule  rules.Rule
	cause k8s.RootCause
	// sum words several episodes. Without it, the worst one's summary stands for all.
	sum func(waits []rules.Wait, probably string) string
}

var plainCauses = []plainCause{
	{rules.Stall, k8s.Storage, delayedBy("reading lists from storage")},
	{rules.SlowEncryption, k8s.KMS, delayedBy("encrypting or decrypting stored objects")},
	{rules.SlowAuth, k8s.SlowAuth, nil},
	{rules.SlowResponse, k8s.SlowClient, rules.SumResponses},
	{rules.SlowUpload, k8s.SlowClient, delayedBy("waiting for request bodies")},
	{rules.Queueing, k8s.Unknown, rules.SumQueueing},
	{rules.SlowStart, k8s.SlowStart, nil},
	{rules.NotReady, k8s.SlowStart, nil},
	{rules.Refused, k8s.Refused, nil},
	{rules.Unexplained, k8s.Unknown, func(waits []rules.Wait, _ string) string {
		return fmt.Sprintf("%s took %s, and the logs do not show why", rules.CountVictims(waits), rules.UpTo(waits))
	}},
	{rules.OtherBlock, k8s.Unknown, func(waits []rules.Wait, _ string) string { return rules.SumOtherBlocks(waits) }},
}

func delayedBy(subject string) func([]rules.Wait, string) string {
	return func(waits []rules.Wait, probably string) string {
		return fmt.Sprintf("%s %sdelayed %s by %s", subject, probably, rules.CountVictims(waits), rules.UpTo(waits))
	}
}

// otherSlowness reports the delays that no deeper cause was found for.
func otherSlowness(q *inquiry) {
	for _, plain := range plainCauses {
		findings := q.find(func(f *finding) bool { return f.Rule == plain.rule && f.Severity > k8s.Harmless })
		for _, same := range list.GroupBy(findings, subjectOf) {
			d := q.fromFindings(plain.cause, same[0].Culprit, same)
			if d == nil {
				continue
			}
			d.kind += subjectOf(same[0])
			if plain.sum != nil {
				d.cause = say.Lower(plain.sum(list.Gather(d.told, waitsOf), d.Basis.Probably()))
				d.cause += say.If(d.told[0].Failed > 0 && plain.rule != rules.Queueing, "; "+term.Number(list.Total(d.told, failedOf))+" failed")
			}
			q.qualify(d, plain.rule)
			q.spreadFromWaits(d, d.told)
		}
	}
	isStoreDelay := func(f *finding) bool {
		return f.Rule == rules.EtcdWarnings && f.Topic == "" && f.Severity > k8s.Harmless
	}
	for _, f := range q.find(isStoreDelay) {
		d := q.fromFindings(k8s.Storage, "", []*finding{f})
		if q.Stalls.Any(f.Around(limit.Usual)) {
			d.kind = "" // it is one diagnosis with the stalls around it
		}
		q.adviseOnStorage(d, true)
	}
}

// qualify adds what some kinds of delay need beside their findings' own words.
func (q *inquiry) qualify(d *draft, rule rules.Rule) {
	switch rule {
	case rules.Unexplained:
		q.suspectSender(d, rules.Victims(d.told))
		if areFewAndBrief(rules.Victims(d.told)) {
			d.lower(k8s.Minor)
		}
	case rules.Queueing:
		q.suspectSender(d, rules.Victims(d.told))
	case rules.SlowEncryption:
		// The step is timed, but does not say which provider ran.
		d.Basis, d.Alternatives = rules.Inferred, []k8s.RootCause{k8s.APIServerStarved}
	case rules.NotReady:
		q.quoteErrors(d, list.Where(d.Findings[1:], func(f *finding) bool { return len(f.Events) > 0 }))
	}
}

// areFewAndBrief is true of a few requests that were answered before a leader would retry.
func areFewAndBrief(victims []rules.Wait) bool {
	return len(victims) <= limit.Few && !slices.ContainsFunc(victims, func(w rules.Wait) bool { return w.Failed() || w.Lost >= limit.RenewRetry })
}

func failedOf(f *finding) int { return f.Failed }

// subjectOf keeps apart the findings of one rule that are about different things.
func subjectOf(f *finding) string {
	switch f.Rule {
	case rules.OtherBlock:
		return programOf(f).Service + f.Topic
	case rules.SlowResponse, rules.SlowUpload:
		return cmp.Or(f.Culprit, f.Topic)
	case rules.SlowStart, rules.NotReady:
		return ""
	}
	return f.Topic
}

// fromFindings words a diagnosis as its worst finding. It returns nil if others have taken the findings.
func (q *inquiry) fromFindings(cause k8s.RootCause, culprit string, findings []*finding) *draft {
	d := q.open(cause, culprit, findings...)
	if len(d.Findings) == 0 {
		return nil
	}
	worst := d.Findings[0]
	d.Basis, d.kind, d.told = worst.Basis, string(worst.Rule), d.Findings
	d.says(titleOf(worst), "%s", say.Lower(strings.TrimSuffix(worst.Summary, ".")))
	episodes := len(period.Runs(d.Findings, 0))
	if episodes > 1 {
		d.quotes(worst, fmt.Sprintf("It happened %s, and was worst at %s.", say.Times(episodes), q.clock(worst.Start)))
		d.quotes(&finding{}, worst.Details...)
	} else {
		d.quotes(worst, worst.Details...)
	}
	if len(d.Reasons) == 0 && len(worst.Evidence) > 0 {
		d.quotes(worst, "The worst was "+worst.Evidence[0].What+".")
	}
	return d
}

// clock gives a time of day, with its date if the logs are of several days.
func (q *inquiry) clock(t time.Time) string {
	if period.Clock(q.Covered.From).Format(time.DateOnly) == period.Clock(q.Covered.To).Format(time.DateOnly) {
		return t.Format(time.TimeOnly)
	}
	return t.Format(time.DateTime)
}

func titleOf(f *finding) string {
	switch f.Rule {
	case rules.Unexplained:
		return "slow requests that the logs do not explain"
	case rules.SlowResponse:
		return "slow responses to " + cmp.Or(f.Culprit, f.Topic, "a client")
	case rules.OtherBlock:
		return say.Lower(f.Title) + " in " + programOf(f).Who()
	}
	return say.Lower(f.Title)
}
