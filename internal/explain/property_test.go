package explain_test

import (
	"encoding/binary"
	"flag"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/otel/attribute"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"
	"pgregory.net/rapid"

	"github.com/klogspan/klogspan/converter"
	"github.com/klogspan/klogspan/internal/explain"
	"github.com/klogspan/klogspan/internal/explain/facts"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/internal/output/render"
	"github.com/klogspan/klogspan/spans"
)

// The properties draw the same cases on every run, unless -rapid.seed says otherwise.
func init() { _ = flag.Set("rapid.seed", "1") }

func span(kind spans.Kind, name string, class spans.Class, from, to int) *spans.Span {
	return &spans.Span{
		Kind: kind, Name: name, Class: class, Attributes: []attribute.KeyValue{spans.KeyName.String(name)},
		Start: at(from), End: at(to),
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

// drawRoot draws any span that the rules look at, with any of its facts missing.
func drawRoot(t *rapid.T) *spans.Span {
	pick := func(options ...string) string { return rapid.SampledFrom(options).Draw(t, "") }
	from := rapid.IntRange(0, 90000).Draw(t, "from")
	to := from + rapid.SampledFrom([]int{1, 120, 510, 900, 2001, 10001}).Draw(t, "length")
	kind := spans.Kind(pick("block", "block", "block", "request", "request", "etcd", "incident", "startup", "shutdown"))
	name := pick("", "Get", "List", "Update", "GuaranteedUpdate etcd3", "Call mutating webhook", "SerializeObject", "Scheduling", "Call conversion webhook", "iptables save")
	if kind == spans.KindEtcd || kind == spans.KindIncident {
		name = pick(model.EtcdRange, model.EtcdElection, model.EtcdFdatasync, model.WebhookFailed, model.Fatal, model.EtcdErrors,
			model.LeaderElectionLost, model.LeaseRenewalFailed, model.RequestTimedOut, model.RequestErrors, model.HealthCheckFailed)
	}
	root := span(kind, name, k8s.TraceNamed(name).Class, from, to)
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
	if kind == spans.KindIncident {
		sign := k8s.Signs[rapid.IntRange(0, len(k8s.Signs)-1).Draw(t, "sign")]
		root.Attributes = append(root.Attributes, model.KeySign.String(sign.ID), model.KeyCulprit.String(pick("", "a", "v1.b")), model.KeyExits.Bool(pick("", "", "yes") != ""))
	}
	if kind == spans.KindStartup && root.Incomplete {
		root.Attributes = append(root.Attributes, model.KeyStuckIn.String(model.Configure))
	}
	if kind == spans.KindShutdown {
		root.Name = model.Shutdown
	}
	for range rapid.IntRange(0, 2).Draw(t, "steps") {
		start := rapid.IntRange(from, to-1).Draw(t, "start")
		class := spans.Class(pick("", "storage", "mixed", "response", "admission", "upload", "encryption"))
		root.Children = append(root.Children, span(spans.KindStep, "step", class, start, rapid.IntRange(start+1, to).Draw(t, "end")))
	}
	return root
}

func drawTraces(t *rapid.T) []*spans.Trace {
	var traces []*spans.Trace
	for i, root := range rapid.SliceOfN(rapid.Custom(drawRoot), 1, 25).Draw(t, "roots") {
		service := rapid.SampledFrom([]string{"kube-apiserver", "kube-apiserver", "etcd", "kube-scheduler", "k3s", "coredns"}).Draw(t, "service")
		node := rapid.SampledFrom([]string{"cp-1", "cp-2"}).Draw(t, "node")
		traces = append(traces, traceOf(i, root, semconv.ServiceName(service), semconv.ServiceInstanceID(node)))
	}
	return traces
}

// whole returns everything that a result says, in every form.
func whole(r *explain.Result) string {
	var out strings.Builder
	_ = render.JSON(&out, r, render.Options{})
	_ = render.Markdown(&out, r, render.Options{All: true})
	_ = render.Text(&out, r, render.Options{})
	return out.String()
}

func TestAnyTracesInAnyOrderGiveOneSoundResult(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		traces := drawTraces(t)
		set := reading{traces: traces}.facts()
		r := explain.Explain(set)
		shuffled := explain.Explain(reading{traces: rapid.Permutation(traces).Draw(t, "order")}.facts())
		if whole(r) != whole(shuffled) {
			t.Fatalf("the order of input matters: %s\nthen %s", describe(r), describe(shuffled))
		}
		if again := explain.Explain(set); whole(r) != whole(again) {
			t.Fatalf("a second call differs: %s\nthen %s", describe(r), describe(again))
		}
		var sum time.Duration
		for _, share := range r.Time.ByClass {
			sum += share.Duration
		}
		if sum != r.Time.Total {
			t.Fatalf("the classes add up to %s of %s", sum, r.Time.Total)
		}
		checkSound(t, r)
	})
}

func checkSound(t interface{ Fatalf(string, ...any) }, r *explain.Result) {
	homes := map[string]int{}
	for _, d := range r.Diagnoses {
		if len(d.Findings) == 0 || d.Summary == "" || d.Title == "" || d.Next == "" && d.Severity > k8s.Harmless || d.End.Before(d.Start) {
			t.Fatalf("unsound diagnosis: %+v", d)
		}
		for _, f := range d.Findings {
			homes[f.ID]++
		}
	}
	for _, f := range r.Findings {
		if homes[f.ID] != 1 || f.Summary == "" || len(f.Evidence) == 0 || f.End.Before(f.Start) {
			t.Fatalf("unsound finding, in %d diagnoses: %+v", homes[f.ID], f)
		}
	}
	if r.Healthy && len(r.Problems()) > 0 {
		t.Fatalf("healthy, with problems: %s", describe(r))
	}
}

func TestPropertiesOfRealLogs(t *testing.T) {
	forIncidents(t, "*", func(t *testing.T, in incident) {
		logs := read(t, converter.Options{Year: 2026}, in.logs.write(t))
		set := logs.facts()
		r := explain.Explain(set)
		checkSound(t, r)
		slices.Reverse(logs.traces)
		slices.Reverse(logs.tallies)
		slices.Reverse(logs.logs)
		if said := whole(r); said != whole(explain.Explain(logs.facts())) || said != whole(explain.Explain(set)) {
			t.Errorf("a second call, or another order, gives another result")
		}
		checkHealthyLogsRemoveNothing(t, in, r)
	})
}

// The healthy logs are those of two more nodes: each has a clean start in the middle of the incident, and quick requests.
func checkHealthyLogsRemoveNothing(t *testing.T, in incident, before *explain.Result) {
	with := incident{logs: maps.Clone(in.logs)}
	for _, share := range []time.Duration{3, 2} {
		begin := int(before.Start.Add(before.End.Sub(before.Start) / share).Sub(epoch).Milliseconds())
		node := fmt.Sprintf("spare-%d/", share)
		lines := strings.Join(append(start(begin, begin+2000), ready(begin+3000)), "\n")
		with.logs[node+"kube-apiserver"] = []string{strings.ReplaceAll(lines, "192.0.2.9", fmt.Sprintf("192.0.2.9%d", share))}
		with.logs[node+"audit"] = calm(begin+3000, begin+13000, 500, "GET", aPod, "monitor")
	}
	after := with.explain(t)
	for _, f := range before.Findings {
		if !slices.ContainsFunc(after.Findings, func(g *explain.Finding) bool { return g.Rule == f.Rule && g.Start.Equal(f.Start) }) {
			t.Errorf("a healthy log removed: %s", f.Summary)
		}
	}
	if len(in.truths) > 0 && len(after.Problems()) == 0 {
		t.Errorf("with a healthy log, %s became %s", describe(before), describe(after))
	}
}

// Before 1.26, the blocks of one request share no ID, and only the engine's links join them.
func TestExplainsRequestsAreTheEngines(t *testing.T) {
	for _, name := range []string{"v1.17.2-default", "v1.20.3-default", "v1.25.3-default", "v1.29.4-default"} {
		logs := read(t, converter.Options{Year: 2026}, filepath.Join(testdata, "recordings", name))
		r := explain.Explain(logs.facts())
		// host maps a trace to the one that the engine linked it to.
		host := map[[16]byte][16]byte{}
		for _, trace := range logs.traces {
			for _, link := range trace.Root.Links {
				if link.Value(model.KeyRelation).AsString() == model.RelationRequest && link.Trace != trace.ID {
					host[trace.ID] = link.Trace
				}
			}
		}
		merged := 0
		for _, trace := range logs.traces {
			op := r.Operation(trace.ID, trace.Root.ID)
			if op == nil || op.Trace == trace.ID {
				continue
			}
			merged++
			if id := [16]byte(op.Trace); host[trace.ID] != id && host[host[trace.ID]] != id {
				t.Errorf("%s: %s is in %s, and the engine has no such link", name, trace.ID, op.Trace)
			}
		}
		if merged < len(host)*9/10 {
			t.Errorf("%s: %d of the engine's %d links were followed", name, merged, len(host))
		}
	}
}

func TestClustersAreKeptApart(t *testing.T) {
	var set facts.Set
	for i, cluster := range []string{"east", "west", "east"} {
		set.Add(traceOf(i, storageRead(i, 2000), semconv.K8SClusterName(cluster)))
	}
	r := explain.Explain(&set)
	if len(r.Diagnoses) != 2 || r.Diagnoses[0].Cluster != "east" || r.Diagnoses[0].Impact.Victims != 2 || r.Diagnoses[1].Cluster != "west" {
		t.Error(describe(r))
	}
}

func TestAFullSetKeepsTheLongestAndSaysSo(t *testing.T) {
	set := facts.Set{Most: 100}
	for i := range 110 {
		set.Add(traceOf(i, storageRead(0, 9000-i)))
	}
	r := explain.Explain(&set)
	kept := r.Time.Requests
	if kept+set.Dropped() != 110 || kept > 100 || r.Findings[0].Waits[0].Lost != 9*time.Second || !strings.Contains(strings.Join(r.Notes, ""), "left out") {
		t.Errorf("%d kept, %d dropped: %q", kept, set.Dropped(), r.Notes)
	}
}

func TestAWindowForgetsAndASnapshotChangesNothing(t *testing.T) {
	var set facts.Set
	set.Add(traceOf(0, storageRead(0, 2000)))
	set.Add(traceOf(1, storageRead(600000, 602000)))
	both := explain.Explain(&set)
	said := whole(both)
	requests := func(s *facts.Set) int { return explain.Explain(s).Time.Requests }
	if with := requests(set.With(traceOf(2, storageRead(600500, 602001)))); with != 3 || requests(&set) != 2 {
		t.Errorf("%d requests in the snapshot, and then %d in the set", with, requests(&set))
	}
	set.Forget(at(300000))
	recent := explain.Explain(&set)
	if recent.Time.Requests != 1 || recent.Diagnoses[0].Key != both.Diagnoses[0].Key || !recent.Diagnoses[0].Start.Equal(at(600000)) || whole(both) != said {
		t.Error(describe(recent))
	}
	set.Forget(at(900000))
	if r := explain.Explain(&set); r.Status != explain.StatusUnknown {
		t.Error(describe(r))
	}
}

// BenchmarkExplain explains a day in which etcd stalls every 20 s and holds 20 requests.
func BenchmarkExplain(b *testing.B) {
	var day reading
	for i := range 86_400 {
		stall := i / 20 * 20_000
		root := storageRead(stall+i%20*50, stall+2000)
		root.Attributes = append(root.Attributes, semconv.UserAgentOriginal(fmt.Sprint("client-", i%7)))
		day.traces = append(day.traces, traceOf(i, root))
	}
	b.ReportAllocs()
	for b.Loop() {
		explain.Explain(day.facts())
	}
}
