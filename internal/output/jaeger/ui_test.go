package jaeger

import (
	"errors"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/klogspan/klogspan/spans"
)

func TestLinks(t *testing.T) {
	var ui UI
	if ui.Trace(trace.TraceID{1}) != "" || ui.Set("localhost:16686") == nil || ui.Set("javascript://x/") == nil {
		t.Error("there must be no links without an http URL")
	}
	if err := ui.Set("https://me:secret@example.com/jaeger/?x=1"); err != nil {
		t.Fatal(err)
	}
	if got := ui.Trace(trace.TraceID{15: 1}); got != "https://example.com/jaeger/trace/00000000000000000000000000000001" {
		t.Error(got)
	}
	want := "https://example.com/jaeger/search?end=1160000000&limit=200&lookback=custom&service=a%26b&start=940000000"
	if got := ui.Search("a&b", time.Unix(1000, 0), time.Unix(1100, 0)); got != want {
		t.Error(got)
	}
}

func TestAnImportRenamesTracesAndLinksAlike(t *testing.T) {
	var ui UI
	for _, name := range []string{"", `a"b`, "a b", strings.Repeat("x", 65)} {
		if ui.Import.Set(name) == nil {
			t.Errorf("%q was taken for a name", name)
		}
	}
	if err := errors.Join(ui.Set("http://localhost"), ui.Import.Set("später-2")); err != nil {
		t.Fatal(err)
	}
	id := trace.TraceID{15: 1}
	traces := spans.ToPdata(&spans.Trace{ID: id, Root: &spans.Span{Links: []spans.Link{{Trace: id}}}})
	ui.Import.Rename(traces)
	span := traces.ResourceSpans().At(0).ScopeSpans().At(0).Spans().At(0)
	renamed := span.TraceID().String()
	if renamed == id.String() || span.Links().At(0).TraceID().String() != renamed || !strings.HasSuffix(ui.Trace(id), renamed) {
		t.Errorf("the span has %s, its link %s, and the UI %s", renamed, span.Links().At(0).TraceID(), ui.Trace(id))
	}
}
