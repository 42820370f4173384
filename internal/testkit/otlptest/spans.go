package otlptest

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/klogspan/klogspan/internal/testkit/logtest"
)

// A Span is a span with its resource.
type Span struct {
	ptrace.Span
	Resource pcommon.Resource
}

// Flatten lists the spans in some requests.
func Flatten(requests ...ptrace.Traces) []Span {
	var all []Span
	for _, traces := range requests {
		for _, resource := range traces.ResourceSpans().All() {
			for _, scope := range resource.ScopeSpans().All() {
				for _, span := range scope.Spans().All() {
					all = append(all, Span{span, resource.Resource()})
				}
			}
		}
	}
	return all
}

// Parse reads OTLP/JSON lines.
func Parse(t testing.TB, lines []byte) []Span {
	t.Helper()
	var all []Span
	for line := range bytes.Lines(lines) {
		traces, err := (&ptrace.JSONUnmarshaler{}).UnmarshalTraces(line)
		if err != nil {
			t.Fatalf("not a line of OTLP/JSON: %v", err)
		}
		all = append(all, Flatten(traces)...)
	}
	return all
}

// ReadFile reads a file of OTLP/JSON lines.
func ReadFile(t testing.TB, path string) []Span {
	t.Helper()
	lines, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return Parse(t, lines)
}

// Key identifies the span: its trace's ID and its own.
func (s Span) Key() string { return s.TraceID().String() + "/" + s.SpanID().String() }

// Attr returns an attribute of the span, or else of its resource, as text.
func (s Span) Attr(key string) string {
	for _, attrs := range []pcommon.Map{s.Attributes(), s.Resource.Attributes()} {
		if value, ok := attrs.Get(key); ok {
			return value.AsString()
		}
	}
	return ""
}

// Start returns the span's start.
func (s Span) Start() time.Time { return s.StartTimestamp().AsTime() }

// End returns the span's end.
func (s Span) End() time.Time { return s.EndTimestamp().AsTime() }

// Duration returns the span's length.
func (s Span) Duration() time.Duration { return s.End().Sub(s.Start()) }

// String spells out all of the span. The order of attributes and events, which
// back ends change, does not show.
func (s Span) String() string {
	var parts []string
	for _, e := range s.Events().All() {
		parts = append(parts, fmt.Sprintf("event %d %q %#v", e.Timestamp(), e.Name(), e.Attributes().AsRaw()))
	}
	for _, l := range s.Links().All() {
		parts = append(parts, fmt.Sprintf("link %s/%s %#v", l.TraceID(), l.SpanID(), l.Attributes().AsRaw()))
	}
	slices.Sort(parts)
	text := fmt.Sprintf("%s %q parent=%s %s %d..%d %s %q %#v %#v %s", s.Key(), s.Name(), s.ParentSpanID(), s.Kind(),
		s.StartTimestamp(), s.EndTimestamp(), s.Status().Code(), s.Status().Message(),
		s.Attributes().AsRaw(), s.Resource.Attributes().AsRaw(), strings.Join(parts, " "))
	return strings.ReplaceAll(text, "map[string]interface {}", "")
}

// Distinct drops exact repeats. Spans that share their IDs but differ all stay.
func Distinct(spans []Span) []Span {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(spans), func(s Span) bool {
		text := s.String()
		repeat := seen[text]
		seen[text] = true
		return repeat
	})
}

// Equal fails the test unless got and want hold the same spans as many times
// each, in any order.
func Equal(t testing.TB, got, want []Span) {
	t.Helper()
	surplus := map[string]int{}
	for _, s := range got {
		surplus[s.String()]++
	}
	for _, s := range want {
		surplus[s.String()]--
	}
	maps.DeleteFunc(surplus, func(_ string, n int) bool { return n == 0 })
	if len(surplus) == 0 {
		return
	}
	const shown = 6
	t.Errorf("got %d spans, want %d; %d differ", len(got), len(want), len(surplus))
	for _, text := range slices.Sorted(maps.Keys(surplus))[:min(shown, len(surplus))] {
		t.Logf("%+d %.2000s", surplus[text], text)
	}
}

// RequireBlocks ends the test unless got holds the spans of the given blocks of
// package logtest, each whole and once, and no others.
func RequireBlocks(t testing.TB, got []Span, blocks ...int) {
	t.Helper()
	counts, want := map[string]int{}, map[string]int{}
	for _, s := range got {
		if s.Attr("klogspan.incomplete") != "" {
			t.Fatalf("incomplete: %s", s)
		}
		counts[s.TraceID().String()]++
	}
	for _, n := range blocks {
		want[logtest.TraceID(n)] += logtest.BlockSpans
	}
	if !maps.Equal(counts, want) {
		t.Fatalf("got spans by trace %v, want %v", counts, want)
	}
}
