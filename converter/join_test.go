package converter_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/klogspan/klogspan/converter"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/internal/testkit/envelopetest"
	"github.com/klogspan/klogspan/spans"
)

// linked returns the spans that s links to with a relation.
func (r result) linked(s *spans.Span, relation string) []found {
	var targets []found
	for _, link := range s.Links {
		if link.Value(model.KeyRelation).AsString() == relation {
			targets = append(targets, r.where(func(s *spans.Span) bool { return s.ID == link.Span })...)
		}
	}
	return targets
}

func (r result) block(t failer, id int) found {
	t.Helper()
	blocks := r.where(func(s *spans.Span) bool { return s.Value(spans.KeyBlockID).AsString() == fmt.Sprint(id) })
	if len(blocks) != 1 {
		t.Fatalf("%d blocks have the ID %d", len(blocks), id)
	}
	return blocks[0]
}

// requestsOf lists the block ID of the request that each block links to, or "".
func (r result) requestsOf(t failer, ids ...int) []string {
	requests := make([]string, len(ids))
	for i, id := range ids {
		for _, request := range r.linked(r.block(t, id).Span, model.RelationRequest) {
			requests[i] += request.text(spans.KeyBlockID)
		}
	}
	return requests
}

// 1.25 prints storage blocks apart, but with their audit IDs. Without those, and
// without their keys, they are as 1.24's, and the IDs say which guesses are right.
func TestGuessedLinksAreThoseOfTheAuditIDs(t *testing.T) {
	log := readTestdata(t, "recordings", "v1.25.3-default", "apiserver.log")
	truth := map[string]string{}
	for _, trace := range convertLogs(t, converter.Options{}, log).traces {
		for _, child := range trace.Root.Children {
			if child.Kind == spans.KindBlock && strings.HasPrefix(child.Name, "GuaranteedUpdate") {
				truth[child.Value(spans.KeyBlockID).AsString()] = trace.Root.Value(spans.KeyBlockID).AsString()
			}
		}
	}
	older := regexp.MustCompile(`("GuaranteedUpdate etcd3" )audit-id:[\w-]+,key:[^,]*,`).ReplaceAllString(log, "$1")
	r := convertLogs(t, converter.Options{}, older)
	guessed := map[string]string{}
	for _, s := range r.ofKind(spans.KindBlock) {
		for _, request := range r.linked(s.Span, model.RelationRequest) {
			guessed[s.text(spans.KeyBlockID)] = request.text(spans.KeyBlockID)
		}
	}
	for part, request := range truth {
		expect(t, "the request of block "+part, guessed[part], request)
	}
	if len(truth) < 14 {
		t.Errorf("only %d blocks were checked", len(truth))
	}
}

func TestWhichRequestABlockIsLinkedTo(t *testing.T) {
	const lease, update = "type:*coordination.Lease", "GuaranteedUpdate etcd3"
	const leases = "url:/apis/coordination.k8s.io/v1/namespaces/a/leases/"
	r := convertLogs(t, in2025,
		// Two alike, in a stall: each request has one call.
		separateBlock(1, update, lease, "09:00:00.001", 900)+separateBlock(2, update, lease, "09:00:00.001", 900)+
			separateBlock(3, "Update", leases+"x", "09:00:00.000", 902)+separateBlock(4, "Update", leases+"y", "09:00:00.000", 902)+
			// Two could hold it, and neither closely.
			separateBlock(5, update, lease, "09:01:01.000", 900)+
			separateBlock(6, "Update", leases+"x", "09:01:00.000", 1902)+separateBlock(7, "Update", leases+"y", "09:01:00.300", 1602)+
			// The apiserver's own lease is no user's write.
			separateBlock(8, update, "type:*v1.Endpoints", "09:02:00.001", 900)+
			separateBlock(9, "Update", "url:/api/v1/namespaces/a/endpoints/e", "09:02:00.000", 902))
	expectList(t, "requests", r.requestsOf(t, 1, 2, 5, 8), "3", "4", "", "")
}

func TestConversionsAreLinkedInAChain(t *testing.T) {
	const call, crd = "Call conversion webhook", "custom-resource-definition:widgets.example.com"
	const widgets = "url:/apis/example.com/v1/namespaces/a/widgets/"
	r := convertLogs(t, in2025,
		separateBlock(1, call, crd, "09:00:00.001", 1000)+
			separateBlock(2, call, crd, "09:00:00.301", 1200)+ // the other request's
			separateBlock(6, "Get", widgets+"y", "09:00:00.300", 1202)+
			separateBlock(3, call, crd, "09:00:01.001", 1000)+
			separateBlock(4, call, crd, "09:00:01.700", 1000)+ // the watch cache's
			separateBlock(5, call, crd, "09:00:02.002", 1000)+
			separateBlock(7, "Patch", widgets+"x", "09:00:00.000", 3003)+
			separateBlock(8, call, crd, "09:01:00.001", 1000)+
			separateBlock(9, "Get", "url:/apis/example.com/v1/gadgets/z", "09:01:00.000", 1002))
	expectList(t, "requests", r.requestsOf(t, 1, 2, 3, 4, 5, 8), "7", "6", "7", "", "7", "")
	expect(t, "class", r.block(t, 1).Class, spans.ClassCall)
	expect(t, "the request's class", r.block(t, 7).Class, spans.ClassCall)
	expect(t, "its wait", model.ConversionTime(r.block(t, 7).Span), 3*time.Second)
}

// In each recording, a webhook that times out slows a request. One that refuses
// the connection and fails open leaves a request too quick to be a span.
func TestAWebhooksFailureLinksToItsRequest(t *testing.T) {
	for _, recording := range testdataNames(t, "recordings/v1.[23]*") {
		r := convertLogs(t, converter.Options{}, recordedLogs(t, recording)[:2]...)
		for _, failure := range r.named(model.WebhookFailed) {
			callers := r.linked(failure.Span, model.RelationCaller)
			if failure.text(model.KeyWebhook) == "gone.rig.example.com" {
				expect(t, recording+": callers of a quick failure", len(callers), 0)
				continue
			}
			if len(callers) != 1 || !model.IsRequest(callers[0].Span) || callers[0].End.Sub(failure.Start).Abs() > 50*time.Millisecond {
				t.Errorf("%s: the failure of %s has %d callers, or one that did not end with it", recording, failure.text(model.KeyWebhook), len(callers))
			}
		}
	}
}

func TestEachRefusalLinksToItsOwnRequest(t *testing.T) {
	const cause = `failed calling webhook "h.example.com": connection refused`
	var log, audit string
	for i := range 20 {
		at := began.Add(time.Duration(i) * 2 * time.Millisecond)
		log += klogLines("W" + at.Add(4*time.Millisecond).Format("0102 15:04:05.000") + " Failed calling webhook, failing closed h.example.com: " + cause + "\n")
		audit += strings.Replace(auditEvent(uuid(i), podPath, at, 4100*time.Microsecond, 500, ""), `"code"`, fmt.Sprintf(`"message":%q,"code"`, cause), 1)
	}
	r := convertLogs(t, in2025, log, audit)
	for i, failure := range r.named(model.WebhookFailed) {
		callers := r.linked(failure.Span, model.RelationCaller)
		if len(callers) != 1 || callers[0].text(spans.KeyAuditID) != uuid(i) {
			t.Errorf("failure %d has %d callers, or the wrong one", i, len(callers))
		}
	}
	expect(t, "failures", len(r.named(model.WebhookFailed)), 20)
}

func TestAHandlerThatOutlastsItsTimeout(t *testing.T) {
	for _, took := range []time.Duration{130 * time.Second, 924 * time.Second} {
		log := klogLines("E"+began.Add(time.Minute).Format("0102 15:04:05.000")+` timeout or abort while handling: method=GET URI="`+podPath+`" audit-ID="`+uuid(1)+"\"\n") +
			requestBlock(1, uuid(1), podPath, began, took) +
			klogLines("E"+began.Add(took+time.Millisecond).Format("0102 15:04:05.000")+` post-timeout activity - time-elapsed: 70s, GET "`+podPath+"\" result: <nil>\n")
		r := convertLogs(t, converter.Options{}, log, auditEvent(uuid(1), podPath, began, time.Minute, 504, ""))
		expectList(t, "roots", r.rootNames(), "GET pods", "Get pods")
		block := r.block(t, 1)
		expect(t, "the block's start", block.Start, began)
		if requests := r.linked(block.Span, model.RelationRequest); len(requests) != 1 || requests[0].Kind != spans.KindRequest {
			t.Errorf("after %v the block does not link to its request", took)
		}
		expect(t, "unjoined", r.stats.Unjoined, 0)
	}
}

func TestATimeoutLineFindsABlockThatAnExportHeldBack(t *testing.T) {
	log := requestBlock(1, uuid(1), podPath, began, 3*time.Second) +
		klogLines("E"+began.Add(3001*time.Millisecond).Format("0102 15:04:05.000")+` post-timeout activity - time-elapsed: 1ms, GET "`+podPath+"\" result: <nil>\n")
	for _, wrapper := range envelopetest.Wrappers {
		r := convertLogs(t, in2025, wrapper.Wrap(envelopetest.Records(log, 2025)))
		if len(r.linked(r.one(t, model.RequestTimedOut).Span, model.RelationRequest)) != 1 {
			t.Errorf("%s: the line is not linked to its block", wrapper.Name)
		}
	}
}

func TestFailedProbesOfAStartAreEventsOnIt(t *testing.T) {
	log := klogLines(untilPriorityClasses + "W0314 09:00:06 Resetting endpoints for master service \"kubernetes\" to [192.0.2.5]\n")
	var audit string
	for i, at := range []string{"09:00:03.2", "09:00:04.2", "09:00:05.2", "09:10:00"} {
		audit += auditEvent(uuid(i), "/readyz", instant(t, "2025-03-14T"+at+"Z"), time.Millisecond, 500, "")
	}
	r := convertLogs(t, in2025, log, audit)
	expectList(t, "roots", r.rootNames(), "GET readyz", "startup")
	events := slices.DeleteFunc(r.one(t, "startup").Events, func(e spans.Event) bool { return !strings.HasPrefix(e.Name, model.ProbeFailed) })
	if len(events) != 1 || events[0].Value(spans.KeyCount).AsInt64() != 3 || events[0].Name != "probe failed: /readyz gave 500" {
		t.Errorf("got events %v, want one for three probes", events)
	}
	every := in2025
	every.Slow = -1
	expect(t, "traces when every request is wanted", len(convertLogs(t, every, log, audit).traces), 5)
}

func TestCallsAreClientSpans(t *testing.T) {
	r := convertLogs(t, converter.Options{}, recordedLogs(t, "v1.29.4-default")[0])
	peers := map[string]string{}
	for _, resource := range spans.ToPdata(r.traces...).ResourceSpans().All() {
		for _, s := range resource.ScopeSpans().At(0).Spans().All() {
			peer, hasPeer := s.Attributes().Get("peer.service")
			expect(t, s.Name()+" is a client span", s.Kind() == ptrace.SpanKindClient, hasPeer)
			if webhook, ok := s.Attributes().Get(string(model.KeyWebhook)); ok {
				expect(t, s.Name()+"'s peer", peer.Str(), webhook.Str())
			} else if hasPeer {
				peers[s.Name()] = peer.Str()
			}
		}
	}
	for _, name := range []string{"GuaranteedUpdate etcd3", "Create etcd3", "List(recursive=true) etcd3", "storage: Txn call completed"} {
		expect(t, name+"'s peer", peers[name], "etcd")
	}
	expect(t, "a webhook's round trip names it", strings.HasSuffix(peers["admission: Request completed"], ".rig.example.com"), true)
}

func TestNoEventLiesOutsideItsSpan(t *testing.T) {
	for _, recording := range testdataNames(t, "recordings/*") {
		r := convertLogs(t, converter.Options{}, recordedLogs(t, recording)...)
		for _, s := range r.where(func(s *spans.Span) bool { return len(s.Events) > 0 }) {
			if slices.ContainsFunc(s.Events, func(e spans.Event) bool { return e.Time.Before(s.Start) || e.Time.After(s.End) }) {
				t.Errorf("%s: %s has an event outside it", recording, s.Name)
			}
		}
	}
}
