package spans_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/klogspan/klogspan/spans"
)

// slowGet lasts 10 s, of which its overlapping steps cover 6.
func slowGet() *spans.Trace {
	at := func(second int64) time.Time { return time.Unix(1_700_000_000+second, 0) }
	return &spans.Trace{
		ID: trace.TraceID{1}, Resource: attribute.NewSet(attribute.String("service.name", "kube-apiserver")),
		Root: &spans.Span{
			ID: trace.SpanID{1}, Kind: spans.KindBlock, Name: "Get pods", Start: at(0), End: at(10),
			Class: spans.ClassStorage, Inferred: spans.InferredEnd | spans.InferredZone, Incomplete: true, Error: "timed out",
			Attributes: []attribute.KeyValue{attribute.String("url.path", "/api/v1/pods/p"), attribute.Int("n", 3)},
			Origin:     &spans.Origin{File: "apiserver.log"},
			Children: []*spans.Span{
				{ID: trace.SpanID{2}, Kind: spans.KindStep, Name: "second", Start: at(3), End: at(7)},
				{ID: trace.SpanID{3}, Kind: spans.KindStep, Name: "first", Start: at(1), End: at(5)},
			},
		},
	}
}

func TestToPdata(t *testing.T) {
	resources := spans.ToPdata(slowGet(), slowGet()).ResourceSpans()
	all := resources.At(0).ScopeSpans().At(0).Spans()
	if resources.Len() != 1 || all.Len() != 6 {
		t.Fatalf("got %d resources and %d spans, want 1 and 6", resources.Len(), all.Len())
	}
	root, step := all.At(0), all.At(1)
	want := map[string]any{
		"klogspan.kind": "block", "klogspan.class": "storage", "klogspan.incomplete": true, "klogspan.inferred": []any{"end", "zone"},
		"klogspan.unattributed_ms": 4000.0, "url.path": "/api/v1/pods/p", "n": int64(3),
	}
	if got := root.Attributes().AsRaw(); !reflect.DeepEqual(got, want) {
		t.Errorf("got attributes %v, want %v", got, want)
	}
	if root.Kind() != ptrace.SpanKindServer || root.Status().Code() != ptrace.StatusCodeError || root.Status().Message() != "timed out" {
		t.Errorf("the root is a %v span with status %v", root.Kind(), root.Status().Code())
	}
	if step.ParentSpanID() != root.SpanID() || step.Kind() != ptrace.SpanKindInternal || step.EndTimestamp()-step.StartTimestamp() != 4e9 {
		t.Error("the step is not an internal child of 4 s")
	}
}

func TestValidate(t *testing.T) {
	if err := slowGet().Validate(); err != nil {
		t.Fatal(err)
	}
	for want, damage := range map[string]func(*spans.Trace){
		"trace ID is zero": func(t *spans.Trace) { t.ID = trace.TraceID{} },
		"its ID is zero":   func(t *spans.Trace) { t.Root.Children[1].ID = trace.SpanID{} },
		"used twice":       func(t *spans.Trace) { t.Root.Children[1].ID = t.Root.ID },
		"it runs from":     func(t *spans.Trace) { t.Root.Children[0].End = t.Root.Children[0].Start },
		"is not inside":    func(t *spans.Trace) { t.Root.Children[0].End = t.Root.End.Add(1) },
		"is not UTF-8":     func(t *spans.Trace) { t.Root.Attributes[0] = attribute.String("k", "\xff") },
		"is repeated":      func(t *spans.Trace) { t.Root.Attributes[0] = t.Root.Attributes[1] },
		"links has a zero": func(t *spans.Trace) { t.Root.Links = []spans.Link{{}} },
	} {
		damaged := slowGet()
		damage(damaged)
		if err := damaged.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func ExampleSpan_All() {
	root := slowGet().Root
	for s := range root.All() {
		fmt.Println(s.Kind, s.Name, s.Duration())
	}
	fmt.Println("unattributed:", root.Unattributed())
	// Output:
	// block Get pods 10s
	// step second 4s
	// step first 4s
	// unattributed: 4s
}
