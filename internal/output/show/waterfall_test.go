package show

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode"

	"go.opentelemetry.io/otel/attribute"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"
	"go.opentelemetry.io/otel/trace"
	"pgregory.net/rapid"

	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/internal/term"
	"github.com/klogspan/klogspan/spans"
)

func span(kind spans.Kind, name string, fromMS, toMS int, children ...*spans.Span) *spans.Span {
	at := func(ms int) time.Time { return time.Date(2025, 3, 14, 9, 26, 53, ms*1e6, time.UTC) }
	return &spans.Span{
		Kind: kind, Name: name, Start: at(fromMS), End: at(toMS), Children: children,
		Attributes: []attribute.KeyValue{spans.KeyName.String(name)},
	}
}

func draw(g Selection, screen term.Screen, roots ...*spans.Span) string {
	for i, root := range roots {
		g.Add(&spans.Trace{ID: trace.TraceID{0xab, 0, 0, byte(i), 0xcd}, Root: root})
	}
	var out strings.Builder
	if err := g.Draw(&out, screen, nil); err != nil {
		panic(err)
	}
	return out.String()
}

func wantMatches(t *testing.T, out string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		pattern, absent := strings.CutPrefix(pattern, "NOT ")
		if regexp.MustCompile("(?m)"+pattern).MatchString(out) == absent {
			t.Errorf("absent=%v does not hold for %s in:\n%s", absent, pattern, out)
		}
	}
}

// twentyCells has bars of twenty cells.
var twentyCells = term.Screen{Width: 72}

func TestBarsLieAtTheirTimes(t *testing.T) {
	read := span(spans.KindStep, "About to write a response", 0, 600)
	read.Class = spans.ClassStorage
	write := span(spans.KindStep, "Writing http response done", 750, 1000)
	write.Error, write.Inferred, write.Incomplete = "broken pipe", spans.InferredStart, true
	root := span(spans.KindBlock, "Get", 0, 1000, write, read, span(spans.KindStep, "blink", 600, 600))
	out := draw(Selection{}, twentyCells, root)
	wantMatches(t, out,
		`^Get took 1.00s, 60% in storage +trace ab000000$`,
		`Get +1.00s   ─{20}\n.*About to write a response +600ms   ▇{12}\n.*reading the object from etcd`,
		`blink +0ms   {1} {12}▏$`,
		`~250ms!\? {1} {15}▇{5}$`, `! broken pipe`,
		`unexplained +150ms   {1} {12}░{3}$`,
		`~ start or end inferred`, `\? partly missing`, `! failed`, `NOT parent inferred`, "NOT \x1b")
	wantMatches(t, draw(Selection{}, term.Screen{Width: 72, Colour: true}, root), "\x1b\\[34m▇{12}\x1b\\[0m")
}

func TestLayersAreLengths(t *testing.T) {
	root := span(spans.KindRequest, "PUT leases", 0, 2000)
	root.Attributes = append(root.Attributes,
		model.LatencyAttribute("etcd", 400*time.Millisecond), model.LatencyAttribute(model.LayerQueue, 1500*time.Millisecond),
		model.LatencyAttribute("authorization", time.Microsecond), model.LatencyAttribute(model.LayerTotal, 2*time.Second))
	wantMatches(t, draw(Selection{}, twentyCells, root),
		`75% in queue`, `apf-queue-wait +1.50s   ={15}\n.*etcd +400ms   ={4}$`, `NOT authorization|total`, `= a length with no start`)
}

func TestATimeThatNoLayerTookIsUnexplained(t *testing.T) {
	root := span(spans.KindRequest, "LIST pods", 0, 30000)
	root.Attributes = append(root.Attributes, model.LatencyAttribute("authorization", time.Millisecond))
	wantMatches(t, draw(Selection{}, twentyCells, root), `unexplained +30.0s`)
}

func TestARequestInAnAuditLogIsOnItsServersNode(t *testing.T) {
	var sel Selection
	resource := attribute.NewSet(semconv.ServiceName("kube-apiserver"), semconv.ServiceInstanceID("audit"))
	sel.Add(&spans.Trace{Process: 1, Resource: resource, Root: span(spans.KindRequest, "GET pods", 0, 600)})
	var out strings.Builder
	if err := sel.Draw(&out, twentyCells, []spans.Log{{Process: 1, Server: 2}, {Process: 2, Node: "cp-2"}}); err != nil {
		t.Fatal(err)
	}
	wantMatches(t, out.String(), `UTC · on cp-2$`)
}

func TestRequestsLeadAndStartupsAreFolded(t *testing.T) {
	startup := span(spans.KindStartup, "startup", 0, 9000)
	for i := range 40 {
		startup.Children = append(startup.Children, span(spans.KindPhase, fmt.Sprint("group ", i), i*10, i*10+10))
	}
	startup.Children[39].End = startup.End
	watch := span(spans.KindRequest, "WATCH pods", 0, 60000)
	watch.Attributes = append(watch.Attributes, model.KeyLongRunning.Bool(true))
	roots := []*spans.Span{startup, watch}
	for i := range 50 {
		roots = append(roots, span(spans.KindBlock, "List", 0, 500+i*37%50))
	}
	wantMatches(t, draw(Selection{Limit: 2}, twentyCells, roots...),
		`(?s)the 2 slowest of 51.*took 549ms.*took 548ms.*Startups and shutdowns: 1.*ab000000 .*9.00s +startup`, `NOT took 547ms|WATCH|group 3\b`, `--limit 0`)
	wantMatches(t, draw(Selection{Limit: 2}, twentyCells, startup), `group 39 +8.61s`, `39 shorter ones +390ms`)
	wantMatches(t, draw(Selection{ID: "ab000000"}, twentyCells, roots...), `group 3 `, `NOT shorter ones|List`)
}

func TestRepeatsDoNotHideAGraveIncident(t *testing.T) {
	roots := []*spans.Span{span(spans.KindBlock, "Get", 0, 600), span(spans.KindIncident, model.RegisterAPIs, 0, 9000)}
	for i := range 30 {
		failed := span(spans.KindIncident, model.WebhookFailed, i, i)
		failed.Error, failed.Attributes = "refused", []attribute.KeyValue{model.KeyWebhook.String("inject.example.com")}
		roots = append(roots, failed)
	}
	roots = append(roots, span(spans.KindIncident, model.Panic, 99, 99))
	wantMatches(t, draw(Selection{Limit: 3}, term.Screen{Width: 80}, roots...),
		`Incidents: 32, gravest first`, `panic\n.*webhook failed ×30  inject.example.com\n.*register APIs\n\n`)
	wantMatches(t, draw(Selection{Limit: 2}, term.Screen{Width: 80}, roots...), `Incidents: the 31 gravest of 32`)
}

func TestSelectionIsBounded(t *testing.T) {
	g := Selection{Limit: 3}
	for i := range 1000 {
		g.Add(&spans.Trace{Root: span(spans.KindBlock, "Get", 0, i)})
		if held := g.sections[model.SortRequests].worst.Len(); held > 3 {
			t.Fatalf("holds %d traces", held)
		}
	}
}

func TestIDs(t *testing.T) {
	block := span(spans.KindBlock, "Get", 0, 1)
	block.Attributes = []attribute.KeyValue{spans.KeyBlockID.String("731640528"), spans.KeyAuditID.String("my-own-id")}
	id, _ := trace.TraceIDFromHex("5d0c7a521b6e4f0a9c337e21a4b8d901")
	tr := &spans.Trace{ID: id, Root: span(spans.KindRequest, "GET pods", 0, 1, block)}
	for id, want := range map[string]bool{
		"5D0C7A52-1b6e-4f0a-9c33-7e21a4b8d901": true, id.String(): true, "5d0c7a52": true, "731640528": true, "Trace[731640528]:": true,
		"my-own-id": true, "5d0c": false, "73164052": false, "Trace": false, " ": false,
	} {
		if hasID(tr, id) != want {
			t.Errorf("hasID(%q) is not %v", id, want)
		}
	}
}

func TestAnyTraceFitsAndIsHarmless(t *testing.T) {
	words := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"pods", " ", "世界", "\x1b[2J", "\u202e", "\n", "\xff", strings.Repeat("x", 70)}), 0, 6),
		func(parts []string) string { return strings.Join(parts, "") })
	var anySpan func(t *rapid.T, from, to, depth int) *spans.Span
	anySpan = func(t *rapid.T, from, to, depth int) *spans.Span {
		text := words.Draw(t, "text")
		s := span(rapid.SampledFrom([]spans.Kind{spans.KindRequest, spans.KindStartup, spans.KindIncident}).Draw(t, "kind"), text, from, to)
		for _, key := range []attribute.Key{semconv.URLPathKey, semconv.UserNameKey, model.KeyWebhook, attribute.Key(spans.FieldPrefix + text)} {
			s.Attributes = append(s.Attributes, key.String(text))
		}
		s.Attributes = append(s.Attributes, model.LatencyAttribute(text, time.Hour))
		s.Error, s.Incomplete, s.Inferred = text, true, spans.InferredEnd|spans.InferredParent
		s.Origin, s.Events = &spans.Origin{File: text}, []spans.Event{{Time: s.End, Name: text}}
		for range min(depth, rapid.IntRange(0, 2).Draw(t, "children")) {
			start := rapid.IntRange(from, to).Draw(t, "start")
			s.Children = append(s.Children, anySpan(t, start, rapid.IntRange(start, to).Draw(t, "end"), depth-1))
		}
		return s
	}
	rapid.Check(t, func(t *rapid.T) {
		width := rapid.IntRange(minWidth, 160).Draw(t, "width")
		g := Selection{Limit: 1, ID: rapid.SampledFrom([]string{"", "ab000000"}).Draw(t, "id")}
		out := draw(g, term.Screen{Width: width}, anySpan(t, 0, rapid.IntRange(0, 1e7).Draw(t, "length"), 3), anySpan(t, 0, 999, 0))
		for line := range strings.SplitSeq(out, "\n") {
			if term.Cells(line) > width || strings.ContainsFunc(line, func(r rune) bool { return !unicode.IsPrint(r) }) {
				t.Fatalf("bad line %q", line)
			}
		}
	})
}
