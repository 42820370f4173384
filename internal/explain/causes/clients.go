package causes

import (
	"cmp"
	"slices"
	"strings"

	"github.com/klogspan/klogspan/internal/explain/internal/limit"
	"github.com/klogspan/klogspan/internal/explain/internal/list"
	"github.com/klogspan/klogspan/internal/explain/internal/period"
	"github.com/klogspan/klogspan/internal/explain/rules"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/internal/term"
)

// floods blames a client whose load came first for all the slowness of its time.
// Only a webhook that is slow by itself, or a disk that reads cannot have slowed, is another fault.
func floods(q *inquiry) {
	for _, f := range q.find(ofRule(rules.Flood)) {
		d := q.open(k8s.NoisyClient, f.Culprit, f)
		d.says("a flood from "+cmp.Or(f.Culprit, "one client"), "%s", strings.TrimSuffix(f.Summary, "."))
		d.quotes(f, f.Details...)
		d.because(nowhere, "Its load rose before other requests became slow. In a stall, the rates fall.")
		d.Next = "Stop that client or slow it down. To hold it back from this side, give it a FlowSchema and a small priority level of its own."
		if f.Topic == rules.TopicReads {
			d.Next += " It should page (`limit=500`), or watch through an informer."
		}
		if account, ok := strings.CutPrefix(f.Culprit, "system:serviceaccount:"); ok {
			namespace, name, _ := strings.Cut(account, ":")
			if selector := commandWith(" --field-selector spec.serviceAccountName=", name, ""); selector != "" {
				d.Command = commandWith("kubectl get pods -o wide -n ", namespace, selector)
			}
		}

		at := f.Widen(0, limit.ClockSkew)
		follows := troubledMember
		syncs := q.storeOps(model.EtcdFdatasync, at)
		switch {
		case len(syncs) > 0 && f.Topic == rules.TopicReads:
			follows = slowAPI
		case len(syncs) > 0:
			d.Alternatives = []k8s.RootCause{k8s.EtcdDisk}
			d.because(evidenceOf(period.Longest(syncs)), "etcd's disk did not keep up: a sync took %s.", term.Duration(period.Longest(syncs).Length()))
		case q.HasStoreLog && !q.SQL:
			d.rulesOut(k8s.EtcdDisk, "no sync was slow")
		}
		d.Findings = append(d.Findings, q.take(func(other *finding) bool { return other.Touches(at) && isSideEffectOfLoad(other) })...)
		q.spread(d, reach{Period: at, troubles: follows})
		q.describeQueue(d)
	}
}

// isSideEffectOfLoad is true of the findings that a busy server has whatever its
// webhooks and clients do: its own CPU is part of every call that it times.
func isSideEffectOfLoad(f *finding) bool {
	switch f.Rule {
	case rules.SlowResponse, rules.SlowUpload, rules.SlowEncryption:
		return true
	case rules.SlowWebhook, rules.SlowConversion, rules.SlowAggregated:
		typical := rules.UsualLength(f.Calls)
		return typical < limit.Noticeable || len(f.Calls) < limit.Crowd && typical < 2*limit.Noticeable
	}
	return f.Rule == rules.OtherBlock && !isBystander(f)
}

// describeQueue says who shared a flooder's priority level.
func (q *inquiry) describeQueue(d *draft) {
	queueing := list.Where(d.Findings, ofRule(rules.Queueing))
	if len(queueing) == 0 {
		return
	}
	waits := list.Gather(queueing, waitsOf)
	d.quotes(queueing[0], rules.SumQueueing(waits, "")+", probably because they share its priority level.")
	if !slices.ContainsFunc(d.Findings, isStall) && q.HasStoreLog {
		d.RuledOut = []RuledOut{{k8s.Storage, q.StoreName() + " logged no stall, and no request was timed waiting for it"}}
	}
}
