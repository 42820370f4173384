package causes

import (
	"cmp"
	"slices"
	"strings"

	"github.com/klogspan/klogspan/internal/explain/facts"
	"github.com/klogspan/klogspan/internal/explain/internal/limit"
	"github.com/klogspan/klogspan/internal/explain/internal/list"
	"github.com/klogspan/klogspan/internal/explain/internal/period"
	"github.com/klogspan/klogspan/internal/explain/rules"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/internal/term"
)

// floods blames a client whose load came first for all the slowness of its time.
// One that ran beside a fault of etcd's own is left for otherFloods.
func floods(q *inquiry) {
	for _, f := range q.find(ofRule(rules.Flood)) {
		if !q.storeHadOwnFault(f) {
			q.flood(f)
		}
	}
}

// otherFloods blames them only for what that fault does not explain.
func otherFloods(q *inquiry) {
	for _, f := range q.find(ofRule(rules.Flood)) {
		q.flood(f)
	}
}

// storeHadOwnFault looks for what a flood cannot have caused. Reads need no sync, and every member syncs the same writes.
func (q *inquiry) storeHadOwnFault(flood *finding) bool {
	syncs := q.storeOps(model.EtcdFdatasync, flood.Widen(0, limit.ClockSkew))
	oneOfSeveral := len(q.members.logged) > 1 && len(list.Distinct(syncs, (*facts.StoreOp).Program)) == 1
	slowDisk := flood.Topic == rules.TopicReads && len(syncs) >= limit.Crowd || oneOfSeveral && len(syncs) >= limit.Few
	return slowDisk || slices.ContainsFunc(q.left, func(f *finding) bool { return isDefragmentation(f) && f.Touches(flood.Period) })
}

func (q *inquiry) flood(f *finding) {
	d := q.open(k8s.NoisyClient, f.Culprit, f)
	d.says("a flood from "+cmp.Or(f.Culprit, "one client"), "%s", strings.TrimSuffix(f.Summary, "."))
	d.quotes(f, f.Details...)
	if f.Basis == rules.Inferred {
		d.Basis, d.Title, d.Alternatives = rules.Inferred, "probably "+d.Title, []k8s.RootCause{k8s.Storage}
		d.cause += ", and probably overloaded the control plane"
	}
	adviseOnFlood(d, f)

	at := f.Widen(0, limit.ClockSkew)
	syncs := q.storeOps(model.EtcdFdatasync, at)
	switch {
	case len(syncs) > 0:
		d.Alternatives = append(d.Alternatives, k8s.EtcdDisk)
		d.because(evidenceOf(period.Longest(syncs)), "etcd's disk was slow then too: a sync took %s.", term.Duration(period.Longest(syncs).Length()))
	case q.HasStoreLog && !q.SQL && q.hasLeadersLog(at):
		d.rulesOut(k8s.EtcdDisk, "no sync took over 1s")
	}
	q.claim(d, func(other *finding) bool { return other.Touches(at) && isSideEffectOfLoad(other) })
	q.spread(d, reach{Period: at, troubles: troubledMember})
	q.describeQueue(d)
	if len(d.Findings) == 1 {
		d.lower(k8s.Minor)
	}
}

func adviseOnFlood(d *draft, f *finding) {
	d.Next = "Stop that client or slow it down. To hold it back from this side, give it a FlowSchema and a small priority level of its own."
	if f.Topic == rules.TopicReads {
		d.Next += " It should page (`limit=500`), or watch through an informer."
	}
	account, isAccount := strings.CutPrefix(f.Culprit, "system:serviceaccount:")
	namespace, name, _ := strings.Cut(account, ":")
	selector := commandWith(" --field-selector spec.serviceAccountName=", name, "")
	if isAccount && selector != "" {
		d.Command = commandWith("kubectl get pods -o wide -n ", namespace, selector)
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
