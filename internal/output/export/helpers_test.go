package export

import (
	"encoding/binary"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/klogspan/klogspan/internal/testkit/otlptest"
	"github.com/klogspan/klogspan/spans"
)

func TestMain(m *testing.M) {
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "OTEL_") {
			_ = os.Unsetenv(name)
		}
	}
	os.Exit(m.Run())
}

// patient outlasts any hiccup of a busy machine.
const patient = time.Minute

// newTrace returns a root with steps, each of which carries padding bytes.
func newTrace(n, steps, padding int) *spans.Trace {
	start := time.Date(2024, 3, 14, 9, 26, 53, 123456789, time.UTC)
	t := &spans.Trace{
		ID:       trace.TraceID{15: 1},
		Resource: attribute.NewSet(attribute.String("service.name", fmt.Sprint("server-", n%3))),
		Root: &spans.Span{
			ID: trace.SpanID{1}, Kind: spans.KindBlock, Name: "Update leases", Start: start, End: start.Add(time.Second),
			Error:      "délai dépassé",
			Attributes: []attribute.KeyValue{attribute.Int("n", n), attribute.Bool("b", true), attribute.Float64("f", 0.5)},
			Events:     []spans.Event{{Time: start, Name: "warning \"<&>\"\n"}},
			Links:      []spans.Link{{Trace: trace.TraceID{9}, Span: trace.SpanID{9}}},
		},
	}
	binary.BigEndian.PutUint64(t.ID[:], uint64(n))
	for i := range steps {
		t.Root.Children = append(t.Root.Children, &spans.Span{
			ID: trace.SpanID{2, byte(i), byte(i >> 8)}, Kind: spans.KindStep, Name: "step", Start: start, End: start.Add(time.Millisecond),
			Attributes: []attribute.KeyValue{attribute.String("padding", strings.Repeat("x", padding))},
		})
	}
	return t
}

// fiveSpans is a small request.
func fiveSpans() ptrace.Traces { return spans.ToPdata(newTrace(1, 2, 1), newTrace(2, 1, 1)) }

// eachProtocol runs test with a receiver, and a Config that points at it.
func eachProtocol(t *testing.T, opts otlptest.Options, test func(*testing.T, *otlptest.Receiver, Config)) {
	for _, opts.Protocol = range otlptest.Protocols {
		t.Run(opts.Protocol, func(t *testing.T) {
			r := otlptest.Start(t, opts)
			test(t, r, Config{Endpoint: r.URL, Protocol: opts.Protocol, RetryFor: patient})
		})
	}
}

func open(t testing.TB, cfg Config) *Exporter {
	t.Helper()
	e, err := Open(cfg)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(e.Close)
	return e
}

// deliver fails the test unless every span is accepted.
func deliver(t *testing.T, e *Exporter, traces ptrace.Traces) {
	t.Helper()
	result, err := e.Send(t.Context(), traces)
	if err != nil || result.Sent != traces.SpanCount() || result.Refused != 0 {
		t.Fatalf("Send = %+v, %v; want %d spans sent", result, err, traces.SpanCount())
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("error = %v; want one with %q", err, part)
		}
	}
}

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
