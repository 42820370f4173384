package jaeger

import (
	"testing"
	"time"

	"go.opentelemetry.io/otel/trace"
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
