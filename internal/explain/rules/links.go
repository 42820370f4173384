package rules

import (
	"cmp"
	"slices"

	"go.opentelemetry.io/otel/trace"

	"github.com/klogspan/klogspan/internal/explain/facts"
	"github.com/klogspan/klogspan/internal/explain/internal/list"
	"github.com/klogspan/klogspan/spans"
)

// followLinks folds each block into the request that the engine says it was
// part of, by a link or by a shared audit ID. It matches nothing by itself.
func followLinks(ops []*Op) []*Op {
	hosts := hostsOf(ops)
	if len(hosts) == 0 {
		return ops
	}
	guests, rest := list.Split(ops, func(op *Op) bool { return hosts[op] != nil })
	// Inner blocks go into their request's block before that goes into its audit event.
	inner, outer := list.Split(guests, func(op *Op) bool { return !op.IsRequest() })
	for _, guest := range slices.Concat(inner, outer) {
		host := hosts[guest]
		if guest.IsRequest() && hosts[host] != nil {
			host = hosts[host] // a block, its httplog line, and their audit event
		}
		host.merge(guest)
	}
	return rest
}

// hostsOf maps each block to its request, if that was slow too.
func hostsOf(ops []*Op) map[*Op]*Op {
	wanted, byID := map[facts.Key]*Op{}, map[trace.TraceID]*Op{}
	mayShareID := func(op *Op) bool { return op.HasAuditID && (!op.IsRequest() || op.Period == op.Handler) }
	for _, op := range ops {
		if op.PartOf != (facts.Key{}) {
			wanted[op.PartOf] = nil
		} else if mayShareID(op) {
			byID[op.Trace] = nil
		}
	}
	for _, op := range ops {
		for _, key := range []facts.Key{op.Key, {Trace: op.Trace, Span: op.Block}} {
			if _, isWanted := wanted[key]; isWanted {
				wanted[key] = op
			}
		}
		known, isWanted := byID[op.Trace]
		if isWanted && op.IsRequest() && (known == nil || mayShareID(known)) {
			byID[op.Trace] = op
		}
	}
	hosts := map[*Op]*Op{}
	for _, op := range ops {
		host := wanted[op.PartOf]
		if host == nil && mayShareID(op) {
			host = byID[op.Trace]
		}
		if host != nil && host != op {
			hosts[op] = host
		}
	}
	return hosts
}

func (op *Op) merge(guest *Op) {
	for _, s := range guest.Timeline {
		switch {
		case s.Cause == CauseWebhook || s.Cause == CauseConversion:
			op.paint(s, facts.AnyStretch) // a webhook runs inside the storage call around it
		case s.Class.Name() != "":
			op.paint(s, func(old Stretch) bool { return old.Class.Name() == "" || old.Class.Name() == spans.ClassMixed })
		}
	}
	op.Parts = append(append(op.Parts, guest.Key), guest.Parts...)
	op.change(func(whole *facts.Operation, rare *facts.Rare) {
		whole.Items, whole.Size, whole.CPU = max(op.Items, guest.Items), max(op.Size, guest.Size), max(op.CPU, guest.CPU)
		whole.Failed = op.Failed || op.Status == 0 && guest.Failed
		rare.Calls, rare.Conversions = slices.Concat(op.Calls, guest.Calls), slices.Concat(op.Conversions, guest.conversionCalls())
		if op.Error == "" {
			rare.Error, rare.ErrorType, rare.Sign, rare.Culprit, rare.Fields = guest.Error, guest.ErrorType, guest.Sign, guest.Culprit, guest.Fields
		}
		labels := *op.Labels
		labels.PriorityLevel, labels.CRD = cmp.Or(op.PriorityLevel, guest.PriorityLevel), cmp.Or(op.CRD, guest.CRD)
		if labels != *op.Labels {
			whole.Labels = &labels
		}
		if len(op.Latencies) == 0 {
			whole.Latencies = guest.Latencies
		}
		if guest.IsRequest() && guest.HasBlock() {
			whole.Handler, whole.Stepless, whole.Incomplete = guest.Handler, guest.Stepless, guest.Incomplete
			whole.Process, whole.File, whole.Line = guest.Process, guest.File, guest.Line
		}
	})
	op.Timeline = op.Timeline.CutAt(op.Handler)
}
