package explain

import (
	"encoding/binary"
	"flag"
	"fmt"
	"reflect"
	"testing"
	"time"

	"go.opentelemetry.io/otel/attribute"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"
	"pgregory.net/rapid"

	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/spans"
)

// The properties draw the same cases on every run, unless -rapid.seed says otherwise.
func init() { _ = flag.Set("rapid.seed", "1") }

var origin = time.Date(2025, 3, 14, 9, 0, 0, 0, time.UTC)

func span(kind spans.Kind, name string, class spans.Class, from, to int) *spans.Span {
	return &spans.Span{
		Kind: kind, Name: name, Class: class, Attributes: []attribute.KeyValue{spans.KeyName.String(name)},
		Start: origin.Add(time.Duration(from) * time.Millisecond), End: origin.Add(time.Duration(to) * time.Millisecond),
	}
}

func traceOf(n int, root *spans.Span, resource ...attribute.KeyValue) *spans.Trace {
	t := &spans.Trace{Root: root, Resource: attribute.NewSet(resource...)}
	binary.BigEndian.PutUint64(t.ID[:], uint64(n+1))
	binary.BigEndian.PutUint64(root.ID[:], uint64(n+1))
	return t
}

func storageRead(from, to int) *spans.Span {
	root := span(spans.KindBlock, "Get", spans.ClassStorage, from, to)
	root.Attributes = append(root.Attributes, model.KeyVerb.String("GET"), model.KeyResource.String("pods"))
	root.Children = []*spans.Span{span(spans.KindStep, "About to write a response", spans.ClassStorage, from, to)}
	return root
}

func TestClustersAreKeptApart(t *testing.T) {
	var c Collector
	for i, cluster := range []string{"east", "west", "east"} {
		c.Add(traceOf(i, storageRead(i, 2000), semconv.K8SClusterName(cluster)))
	}
	r := c.Result()
	if len(r.Findings) != 2 || r.Findings[0].Cluster != "east" || len(r.Findings[0].Victims) != 2 || r.Findings[1].Cluster != "west" {
		t.Errorf("findings: %+v", r.Groups)
	}
}

func TestAFullListKeepsTheLongest(t *testing.T) {
	var list bounded[interval]
	const added = maxFacts + 10
	for i := range added {
		list.add(interval{end: time.Duration(added - i)})
	}
	if len(list.items) > maxFacts || len(list.items)+list.dropped != added || longest(list.items).length() != added {
		t.Errorf("%d kept, %d dropped, the longest %d", len(list.items), list.dropped, longest(list.items).length())
	}
}

// drawRoot draws any span that the rules look at, with any of its facts missing.
func drawRoot(t *rapid.T) *spans.Span {
	pick := func(options ...string) string { return rapid.SampledFrom(options).Draw(t, "") }
	from := rapid.IntRange(0, 9000).Draw(t, "from")
	to := from + rapid.SampledFrom([]int{1, 120, 510, 900, 2001, 10001}).Draw(t, "length")
	kind := spans.Kind(pick("block", "block", "block", "request", "request", "etcd", "incident", "startup", "shutdown"))
	name := pick("", "Get", "List", "Update", "GuaranteedUpdate etcd3", "Call mutating webhook", "SerializeObject", "Scheduling")
	if kind == spans.KindEtcd || kind == spans.KindIncident {
		name = pick(model.EtcdRange, model.EtcdElection, model.EtcdFdatasync, model.WebhookFailed, model.Fatal, model.EtcdErrors,
			model.LeaderElectionLost, model.LeaseRenewalFailed, model.RequestTimedOut, model.RequestErrors, model.HealthCheckFailed)
	}
	root := span(kind, name, k8s.OfTrace(name).Class, from, to)
	root.Incomplete, root.Error = rapid.Bool().Draw(t, "incomplete"), pick("", "", "context deadline exceeded", "not yet ready to handle request")
	for _, kv := range []attribute.KeyValue{
		model.KeyVerb.String(pick("GET", "LIST", "PUT")), model.KeyResource.String(pick("pods", "leases")), model.KeyObjectName.String("x"),
		model.KeyWebhook.String(pick("a", "b")), model.KeyItems.Int(5000), model.KeyTerm.Int(5),
		semconv.UserAgentOriginal(pick("a", "b", "c")), semconv.UserName("u"), semconv.HTTPResponseStatusCode(rapid.SampledFrom([]int{200, 429, 504}).Draw(t, "status")),
		model.LatencyAttribute(pick("etcd", "mutating-webhook", "response-write", "authorization", model.LayerQueue), 700*time.Millisecond),
	} {
		if rapid.Bool().Draw(t, string(kv.Key)) {
			root.Attributes = append(root.Attributes, kv)
		}
	}
	for range rapid.IntRange(0, 2).Draw(t, "steps") {
		start := rapid.IntRange(from, to-1).Draw(t, "start")
		class := spans.Class(pick("", "storage", "mixed", "response", "admission", "upload", "encryption"))
		root.Children = append(root.Children, span(spans.KindStep, "step", class, start, rapid.IntRange(start+1, to).Draw(t, "end")))
	}
	return root
}

func TestAnyTracesInAnyOrderGiveOneSoundResult(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var traces []*spans.Trace
		for i, root := range rapid.SliceOfN(rapid.Custom(drawRoot), 1, 25).Draw(t, "roots") {
			traces = append(traces, traceOf(i, root))
		}
		var inOrder, shuffled Collector
		for i, other := range rapid.Permutation(traces).Draw(t, "order") {
			inOrder.Add(traces[i])
			shuffled.Add(other)
		}
		r := inOrder.Result()
		if other := shuffled.Result(); !reflect.DeepEqual(r, other) {
			t.Fatalf("the order of input matters: %q, then %q", r.Verdict, other.Verdict)
		}
		if sum := total(r.Time.ByClass, func(s Share) time.Duration { return s.Duration }); sum != r.Time.Total {
			t.Fatalf("the classes add up to %s of %s", sum, r.Time.Total)
		}
		if folded := total(r.Groups, func(g Group) int { return len(g.Findings) }); folded != len(r.Findings) {
			t.Fatalf("the groups hold %d of %d findings", folded, len(r.Findings))
		}
		for _, f := range r.Findings {
			if f.Summary == "" || len(f.Evidence) == 0 || f.Start.Before(r.Start) || f.End.Before(f.Start) || f.End.After(r.End) {
				t.Fatalf("unsound finding: %+v", f)
			}
		}
	})
}

// BenchmarkCollector explains a day in which etcd stalls every 20 s and holds 20 requests.
func BenchmarkCollector(b *testing.B) {
	var traces []*spans.Trace
	for i := range 86_400 {
		stall := i / 20 * 20_000
		root := storageRead(stall+i%20*50, stall+2000)
		root.Attributes = append(root.Attributes, semconv.UserAgentOriginal(fmt.Sprint("client-", i%7)))
		traces = append(traces, traceOf(i, root))
	}
	b.ReportAllocs()
	for b.Loop() {
		var c Collector
		for _, t := range traces {
			c.Add(t)
		}
		c.Result()
	}
}
