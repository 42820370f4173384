package rules

import (
	"slices"
	"strings"
	"time"

	"github.com/klogspan/klogspan/internal/explain/facts"
	"github.com/klogspan/klogspan/internal/explain/internal/limit"
	"github.com/klogspan/klogspan/internal/explain/internal/list"
	"github.com/klogspan/klogspan/internal/explain/internal/period"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/spans"
)

// findAggregated learns which API groups are another server's, from audit events
// and from the apiserver's errors. An APIService is named VERSION.GROUP.
func (s *Scene) findAggregated() map[string]string {
	groups := map[string]string{}
	for _, op := range s.Ops {
		if op.APIService != "" && !op.HasBlock() {
			groups[op.Group] = op.APIService
		}
	}
	for _, e := range s.Events.Items {
		_, group, _ := strings.Cut(e.Culprit, ".")
		if e.Sign.Cause == k8s.AggregatedAPI && group != "" {
			groups[group] = e.Culprit
		}
	}
	return groups
}

// IsAggregated reports whether another server answers an API group. Kubernetes
// defines the metrics groups and never serves them.
func (s *Scene) IsAggregated(group string) bool {
	return s.Aggregated[group] != "" || strings.HasSuffix(group, "metrics.k8s.io")
}

// inferAggregated blames the server behind an aggregated API for its requests.
func (s *Scene) inferAggregated(op *Op) {
	if op.IsRequest() && s.IsAggregated(op.Group) {
		op.infer(op.Period, spans.ClassCall, CauseAggregated)
	}
}

// inferUnready blames the startup for requests that admission held while its caches loaded.
func (op *Op) inferUnready() {
	if op.Sign != nil && op.Sign.ID == k8s.SignNotReady {
		op.paint(Stretch{Period: op.Period, Class: facts.ClassOf(spans.ClassAdmission), Cause: CauseStartup}, unexplained)
	}
}

// inferOwnLease blames storage for all of the apiserver's update of its own
// endpoint lease, which passes no admission.
func (op *Op) inferOwnLease() {
	if op.OwnLease && !op.IsRequest() {
		op.infer(op.Period, spans.ClassStorage, CauseStorage)
	}
}

// inferSilentRead explains a read by what its block leaves out. A read prints
// a step once storage has answered, so a block with no step is a read that
// storage failed. From 1.32 the writing of the response is hidden too, whereas
// a storage call would be printed at 500 ms: there, a silent list was being written.
func (op *Op) inferSilentRead() {
	wholeBlock := op.HasBlock() && !op.Incomplete
	if !op.IsRequest() || !op.IsRead() || !wholeBlock {
		return
	}
	silent := op.unexplainedInHandler().Lost
	if silent < limit.Noticeable && !op.Stepless {
		return
	}
	minor := k8s.MinorVersion(op.Process.Version)
	mayBeRecent := minor >= limit.HiddenResponseFrom || minor == 0 && op.HasAuditID
	mayHideResponse := mayBeRecent && silent < limit.HiddenResponse+limit.Slow
	// The apiserver reads its own responses as fast as it can write them.
	answeredList := op.Verb == "LIST" && !op.Failed && !op.isLoopback()
	switch {
	case mayHideResponse && answeredList && silent >= limit.Noticeable:
		op.infer(op.Handler, spans.ClassResponse, CauseResponse)
	case !mayHideResponse && op.Stepless:
		op.infer(op.Handler, spans.ClassStorage, CauseStorage)
	}
}

// inferWebhookTimeout blames a write's unexplained time on a webhook that is
// known to have timed out in it, and names the webhook behind an annotation.
func (s *Scene) inferWebhookTimeout(op *Op) {
	named := slices.ContainsFunc(op.Calls, func(c facts.Call) bool { return c.Webhook != "" })
	if op.IsRead() || !op.servesRequest() || named {
		return
	}
	w := op.Wait(CauseWebhook)
	if len(op.Calls) == 0 {
		w = op.unexplainedInHandler()
	}
	if !w.hurts() {
		return
	}
	name := s.timedOutWebhook(w)
	if name != "" {
		op.setCall(facts.Call{Period: w.Period, Webhook: name, Inferred: len(op.Calls) == 0})
		op.infer(w.Period, spans.ClassAdmission, CauseWebhook)
	}
}

// timedOutWebhook returns the webhook whose time limit explains a wait, or "".
func (s *Scene) timedOutWebhook(w Wait) string {
	if w.Op.refusedBy() != "" && w.Op.ErrorType == k8s.ErrorTimeout {
		return w.Op.refusedBy()
	}
	if !isWholeSeconds(w.Lost) {
		return ""
	}
	for _, e := range s.Events.During(period.At(w.To).Widen(limit.PastDeadline, limit.PrintSlack)) {
		timedOut := e.Name == model.WebhookFailed && e.ErrorType == k8s.ErrorTimeout
		if timedOut && e.Timeout == w.Lost.Round(time.Second) {
			return webhookOf(e)
		}
	}
	if len(w.Op.FailedOpen) == 1 {
		return w.Op.FailedOpen[0]
	}
	return ""
}

// refusedBy returns the webhook that failed closed on the request, or "".
func (op *Op) refusedBy() string {
	if op.Sign != nil && op.Sign.Cause == k8s.AdmissionWebhook {
		return op.Culprit
	}
	return ""
}

// inferConversions blames a conversion webhook for the time in which its server
// waited for it and for a request on its resource at once. The request's own
// block puts that time under storage, where conversion runs.
func (s *Scene) inferConversions() {
	type target struct {
		server facts.Program
		crd    string
	}
	calls := list.Where(s.Ops, func(op *Op) bool { return op.Role == k8s.RoleConversion && op.Length() >= limit.Slow })
	if len(calls) == 0 {
		return
	}
	busy := map[target]period.Index[period.Period]{}
	targetOf := func(op *Op) target { return target{op.Program(), op.CRD} }
	for _, same := range list.GroupBy(calls, targetOf) {
		busy[targetOf(same[0])] = period.NewIndex(period.Merge(same, 0))
	}
	for _, op := range s.Ops {
		for _, at := range busy[target{op.Program(), op.crd()}].During(op.Period) {
			op.paint(Stretch{Period: at, Class: facts.ClassOf(spans.ClassCall), Cause: CauseConversion, Inferred: true}, func(s Stretch) bool {
				return s.Cause != CauseWebhook && s.Cause != CauseConversion
			})
		}
	}
}

// crd returns the name that the operation's resource has if it is a custom one.
func (op *Op) crd() string {
	switch {
	case op.CRD != "":
		return op.CRD
	case op.Group == "":
		return op.Resource
	}
	return op.Resource + "." + op.Group
}
