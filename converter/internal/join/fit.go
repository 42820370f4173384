package join

import (
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"

	"github.com/klogspan/klogspan/converter/internal/record"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/spans"
)

// How far off an orphan's times may be, for a host to win over its rivals.
const (
	// A handler does little before and after its storage call. Most take under a
	// millisecond, and a busy server tens.
	closeFit = 100 * time.Millisecond
	// A conversion needs a closer one: each write is also converted by the watch
	// cache, a few milliseconds after the request's own call.
	closeConversion = 5 * time.Millisecond
)

func fitsClosely(orphan *record.Piece, misfit time.Duration) bool {
	if isConversion(orphan) {
		return misfit <= closeConversion
	}
	return misfit <= closeFit
}

// couldHold reports whether an orphan can have been part of a host.
func (gs *guesses) couldHold(host held, orphan *record.Piece) bool {
	h, o := host.Root, orphan.Root
	sameLog := host.Lane() == orphan.Lane()
	var possible bool
	switch {
	case isWebhookFailure(orphan):
		possible = (sameLog || host.Role == record.AuditRequest) && couldHaveFailed(host, orphan)
	case orphan.Role == record.InnerBlock:
		possible = host.Role == record.RequestBlock && sameLog && contains(h, o, record.Slack) && couldCall(h, o)
	default:
		// Before 1.22, blocks and httplog lines have no audit ID.
		httpStandsIn := host.Role == record.HTTPRequest && orphan.Role == record.RequestBlock && sameLog && !gs.hasAudit
		possible = (host.Role == record.AuditRequest || httpStandsIn) && endsWith(h, o) && sameRequest(h, o)
	}
	return possible && len(host.group.parts) < mostPieces &&
		!slices.ContainsFunc(host.group.parts, func(part *record.Piece) bool { return exclude(part, orphan) })
}

func contains(outer, inner *spans.Span, slack time.Duration) bool {
	return !inner.Start.Before(outer.Start.Add(-slack)) && !inner.End.After(outer.End.Add(slack))
}

// endsWith allows a block to start late, since a request queues before it.
func endsWith(request, block *spans.Span) bool {
	return block.End.Sub(request.End).Abs() <= sameTime && block.Start.After(request.Start.Add(-sameTime))
}

// exclude reports whether one request cannot have had both parts.
func exclude(a, b *record.Piece) bool {
	if a.Role != b.Role || model.Printed(a.Root) != model.Printed(b.Root) || webhookOf(a.Root) != webhookOf(b.Root) {
		return false
	}
	overlap := record.Earlier(a.Root.End, b.Root.End).Sub(record.Later(a.Root.Start, b.Root.Start))
	return overlap > record.Slack || isWebhookFailure(a)
}

func webhookOf(s *spans.Span) string { return s.Value(model.KeyWebhook).AsString() }

func sameRequest(a, b *spans.Span) bool {
	return pathOf(a) == pathOf(b) &&
		a.Value(semconv.HTTPRequestMethodKey).AsString() == b.Value(semconv.HTTPRequestMethodKey).AsString()
}

// misfit says how far an orphan's times are from what they would be in a host.
func misfit(host held, orphan *record.Piece) time.Duration {
	h, o := host.Root, orphan.Root
	switch {
	case isWebhookFailure(orphan):
		return failureMisfit(host, o)
	case model.RoleOf(o).IsWebhook():
		return callMisfit(host, o)
	}
	return o.Start.Sub(h.Start).Abs() + h.End.Sub(o.End).Abs()
}

// callMisfit is for a call that is one of several in its request. It begins as
// the request does or as another part ends, or else the reverse.
func callMisfit(host held, call *spans.Span) time.Duration {
	least := time.Duration(math.MaxInt64)
	for s := range host.group.spans() {
		if s.Kind == spans.KindRequest {
			continue
		}
		if contains(s, call, record.Slack) {
			least = min(least, call.Start.Sub(s.Start).Abs(), s.End.Sub(call.End).Abs())
		} else {
			least = min(least, call.Start.Sub(s.End).Abs(), s.Start.Sub(call.End).Abs())
		}
	}
	return least
}

// failureMisfit measures from the end of the call, or else of the request.
func failureMisfit(host held, failure *spans.Span) time.Duration {
	least := host.Root.End.Sub(failure.Start).Abs()
	for s := range host.group.spans() {
		if model.RoleOf(s).IsAdmission() && webhookOf(s) == webhookOf(failure) {
			least = min(least, s.End.Sub(failure.Start).Abs())
		}
	}
	return least
}

// spans yields those of the group's pieces, and of the parts that were linked to it.
func (g *group) spans() iter.Seq[*spans.Span] {
	return func(yield func(*spans.Span) bool) {
		for _, pieces := range [...][]*record.Piece{g.pieces, g.parts} {
			for _, p := range pieces {
				if p.Root.Kind == spans.KindIncident {
					continue
				}
				for s := range p.Root.All() {
					if !yield(s) {
						return
					}
				}
			}
		}
	}
}

// failedCall begins the error with which a failed call to a webhook fails a request.
const failedCall = "failed calling webhook "

// mentionsWebhook reports whether a request may have called a webhook that failed.
func (g *group) mentionsWebhook() bool {
	for s := range g.spans() {
		if strings.Contains(s.Error, failedCall) || s.Class == spans.ClassAdmission && webhookOf(s) != "" {
			return true
		}
	}
	return g.audit != nil && len(failedOpen(g.audit.Root)) > 0
}

func failedOpen(request *spans.Span) []string {
	return request.Value(model.KeyWebhooksFailedOpen).AsStringSlice()
}

// couldHaveFailed reports whether a request was running at a webhook's failure,
// and names that webhook: as a call, in its error, or in its audit event.
func couldHaveFailed(host held, failure *record.Piece) bool {
	webhook := webhookOf(failure.Root)
	if webhook == "" || host.Role == record.RequestTrouble || !contains(host.Root, failure.Root, record.Slack) {
		return false
	}
	inError := failedCall + strconv.Quote(webhook)
	for s := range host.group.spans() {
		called := webhookOf(s) == webhook && contains(s, failure.Root, sameTime) && !succeeded(s)
		if called || strings.Contains(s.Error, inError) || slices.Contains(failedOpen(s), webhook) {
			return true
		}
	}
	return false
}

// succeeded reports whether a call to a webhook printed the step that follows an answer.
func succeeded(call *spans.Span) bool { return len(call.Children) > 0 && call.Error == "" }

// couldCall reports whether a request of this verb and resource makes such a call.
func couldCall(request, call *spans.Span) bool {
	verb, resource := request.Value(model.KeyVerb).AsString(), request.Value(model.KeyResource).AsString()
	reads := verb == "GET" || verb == "LIST"
	trace := model.TraceOf(call)
	switch {
	case trace.Role.IsAdmission():
		called := model.ResourceOf(call)
		return !reads && (called == "" || called == resource)
	case trace.Role == k8s.RoleConversion:
		return call.Value(model.KeyCRD).AsString() == resource+"."+request.Value(model.KeyAPIGroup).AsString()
	case trace.Role != k8s.RoleStorage:
		return pathOf(call) == "" || pathOf(call) == pathOf(request)
	case trace.Access == k8s.AccessUpdate:
		creates := verb == "POST" && request.Value(model.KeySubresource).AsString() == ""
		if reads || creates {
			return false
		}
	case trace.Access == k8s.AccessList:
		if verb != "LIST" && verb != "DELETE" {
			return false
		}
	}
	if key := call.Value(model.KeyStorageKey).AsString(); key != "" {
		return slices.Contains(storageKeys(request), strings.TrimSuffix(key, "/"))
	}
	return couldBeOfType(request, call.Value(model.KeyType).AsString())
}

// couldBeOfType compares a Go type, such as *core.Pod, with a request's resource.
func couldBeOfType(request *spans.Span, goType string) bool {
	kind := strings.ToLower(goType[strings.LastIndexByte(goType, '.')+1:])
	if kind == "unstructured" {
		group := request.Value(model.KeyAPIGroup).AsString()
		return strings.Contains(group, ".") && group != "coordination.k8s.io"
	}
	return goType != k8s.OwnLeaseType && strings.HasPrefix(request.Value(model.KeyResource).AsString(), strings.TrimSuffix(kind, "y"))
}
