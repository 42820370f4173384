package harness

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/klogspan/klogspan/internal/testkit/otlptest"
)

// Jaeger is a real Jaeger v2, run with the configuration in deploy/jaeger.
type Jaeger struct {
	// GRPC and HTTP are the URLs of its OTLP receivers, and UI that of its API.
	GRPC, HTTP, UI string

	// Start starts it.
	Start func()

	t testing.TB
}

// StartJaeger starts an empty Jaeger.
func StartJaeger(t testing.TB) *Jaeger {
	t.Helper()
	j := NewJaeger(t)
	j.Start()
	return j
}

// NewJaeger returns a Jaeger that is down until its Start is called.
func NewJaeger(t testing.TB) *Jaeger {
	t.Helper()
	grpc, otlpHTTP, ui := FreeAddress(t), FreeAddress(t), FreeAddress(t)
	config := strings.NewReplacer(
		"0.0.0.0:4317", grpc,
		"0.0.0.0:4318", otlpHTTP,
		"0.0.0.0:16686", ui,
		"127.0.0.1:16685", FreeAddress(t),
		"/etc/jaeger", Path("deploy", "jaeger"),
	).Replace(ReadFile(t, Path("deploy", "jaeger", "config.yaml")))
	if strings.Contains(config, "0.0.0.0") {
		t.Fatalf("Jaeger would listen beyond loopback:\n%s", config)
	}
	dir := t.TempDir()
	binary := Tool(t, "jaeger", "github.com/jaegertracing/jaeger/cmd/jaeger")
	start := func() {
		process := Start(t, filepath.Join(dir, "jaeger.log"), binary, "--config", WriteFile(t, dir, "config.yaml", config))
		process.WaitUntil("Jaeger", Listening(grpc, otlpHTTP, ui))
	}
	return &Jaeger{GRPC: "http://" + grpc, HTTP: "http://" + otlpHTTP, UI: "http://" + ui, Start: start, t: t}
}

// Services lists the services that Jaeger has spans of.
func (j *Jaeger) Services() []string {
	j.t.Helper()
	var reply struct{ Services []string }
	j.Get("/api/v3/services", func(d *json.Decoder) error { return d.Decode(&reply) })
	return reply.Services
}

// Spans returns every span, as the UI gets it: with exact repeats folded, and
// with any warnings in an attribute.
func (j *Jaeger) Spans() []otlptest.Span {
	j.t.Helper()
	var all []otlptest.Span
	seen := map[string]bool{}
	for _, service := range j.Services() {
		found := j.spans("/api/v3/traces?" + url.Values{
			"query.service_name":   {service},
			"query.start_time_min": {"2000-01-01T00:00:00Z"},
			"query.start_time_max": {time.Now().AddDate(1, 0, 0).UTC().Format(time.RFC3339)},
			"query.num_traces":     {"100000"},
		}.Encode())
		for _, s := range found {
			// A trace with several services is found once for each.
			if !seen[s.TraceID().String()] {
				all = append(all, s)
			}
		}
		for _, s := range found {
			seen[s.TraceID().String()] = true
		}
	}
	return all
}

// Trace returns the spans of one trace, or none if Jaeger does not have it.
func (j *Jaeger) Trace(id string) []otlptest.Span {
	j.t.Helper()
	return j.spans("/api/v3/traces/" + id)
}

// WaitFor waits until Jaeger has a span with the IDs of each in want, and
// returns all that it has.
func (j *Jaeger) WaitFor(want []otlptest.Span) (got []otlptest.Span) {
	j.t.Helper()
	Eventually(j.t, "spans in Jaeger", func() error {
		got = j.Spans()
		stored := map[string]bool{}
		for _, s := range got {
			stored[s.Key()] = true
		}
		for _, s := range want {
			if !stored[s.Key()] {
				return fmt.Errorf("it has %d spans, but not %s", len(got), s)
			}
		}
		return nil
	})
	return got
}

// Warnings returns what Jaeger would warn of on a span that came from it.
func Warnings(s otlptest.Span) string { return s.Attr("@jaeger@warnings") }

func (j *Jaeger) spans(path string) (all []otlptest.Span) {
	j.t.Helper()
	j.Get(path, func(d *json.Decoder) error {
		for d.More() {
			var chunk struct{ Result json.RawMessage }
			if err := d.Decode(&chunk); err != nil {
				return err
			}
			traces, err := (&ptrace.JSONUnmarshaler{}).UnmarshalTraces(chunk.Result)
			if err != nil {
				return err
			}
			all = append(all, otlptest.Flatten(traces)...)
		}
		return nil
	})
	return all
}

// Get passes the answer to a query to decode, unless nothing was found.
func (j *Jaeger) Get(path string, decode func(*json.Decoder) error) {
	j.t.Helper()
	response, err := http.Get(j.UI + path)
	must(j.t, err)
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
		must(j.t, decode(json.NewDecoder(response.Body)))
	case http.StatusNotFound:
	default:
		body, err := io.ReadAll(response.Body)
		j.t.Fatal(errors.Join(fmt.Errorf("GET %s: %s: %s", path, response.Status, body), err))
	}
}
