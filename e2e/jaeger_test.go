package e2e

import (
	"encoding/json"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/klogspan/klogspan/e2e/internal/harness"
	"github.com/klogspan/klogspan/internal/testkit/otlptest"
)

// wantInJaeger checks that Jaeger holds exactly want, and warns of nothing.
func wantInJaeger(t *testing.T, jaeger *harness.Jaeger, want []otlptest.Span) {
	t.Helper()
	if len(want) == 0 {
		t.Fatal("the logs gave no spans")
	}
	got := jaeger.Spans()
	for _, s := range got {
		if warnings := harness.Warnings(s); warnings != "" {
			t.Errorf("Jaeger warns of %s %q: %s", s.Key(), s.Name(), warnings)
		}
	}
	otlptest.Equal(t, got, want)
}

func TestJaegerReturnsEverySpan(t *testing.T) {
	for name, logs := range map[string]string{
		"samples":   harness.Path("testdata", "samples"),
		"recording": harness.Path("testdata", "recordings", "v1.29.4-default"),
	} {
		want := harness.Convert(t, logs)
		for _, protocol := range otlptest.Protocols {
			t.Run(name+" over "+protocol, func(t *testing.T) {
				jaeger := harness.StartJaeger(t)
				endpoint := map[string]string{"grpc": jaeger.GRPC, "http/protobuf": jaeger.HTTP}[protocol]
				// A second import must not show anything twice.
				for range 2 {
					harness.Run(t, "convert", logs, "--endpoint", endpoint, "--protocol", protocol)
					wantInJaeger(t, jaeger, want)
				}
			})
		}
	}
}

func TestComposeUpLoadsTheSamples(t *testing.T) {
	jaeger := harness.StartJaeger(t)
	services := composeServices(t, "tempo")
	// Jaeger stands in for Tempo too: this checks only klogspan's arguments.
	run := func(service, endpoint string) (stderr string) {
		args := services[service].hostCommand(endpoint, jaeger.GRPC, "http://localhost:16686", jaeger.UI)
		if !strings.Contains(strings.Join(args, " "), "--endpoint "+jaeger.GRPC) {
			t.Fatalf("%s does not send to %s: %q", service, endpoint, args)
		}
		_, stderr = harness.Run(t, args...)
		return stderr
	}
	summary := run("load", "http://jaeger:4317")
	want := harness.Convert(t, harness.Path("testdata", "samples"))
	wantInJaeger(t, jaeger, want)
	run("load-tempo", "http://tempo:4317")

	found, direct := map[string]bool{}, 0
	for _, text := range regexp.MustCompile(regexp.QuoteMeta(jaeger.UI)+`\S+`).FindAllString(summary, -1) {
		link, err := url.Parse(text)
		switch {
		case err != nil:
			t.Fatal(err)
		case link.Path == "/search":
			for _, id := range searchAsTheUIDoes(jaeger, link) {
				found[id] = true
			}
		case len(jaeger.Trace(path.Base(link.Path))) == 0:
			t.Errorf("%s shows nothing", link)
		default:
			direct++
		}
	}
	if direct == 0 {
		t.Errorf("no link leads to a trace:\n%s", summary)
	}
	for _, s := range want {
		if !found[s.TraceID().String()] {
			t.Fatalf("no search link finds trace %s:\n%s", s.TraceID(), summary)
		}
	}
}

// searchAsTheUIDoes passes a search page's parameters on to Jaeger's API, and
// returns the IDs of the traces found.
func searchAsTheUIDoes(jaeger *harness.Jaeger, link *url.URL) (ids []string) {
	var reply struct{ Data []struct{ TraceID string } }
	jaeger.Get("/api/traces?"+link.RawQuery, func(d *json.Decoder) error { return d.Decode(&reply) })
	for _, trace := range reply.Data {
		ids = append(ids, trace.TraceID)
	}
	return ids
}

func TestANamedImportLeavesTheEarlierOneAlone(t *testing.T) {
	jaeger := harness.StartJaeger(t)
	logs := harness.Path("testdata", "recordings", "v1.29.4-default")
	first, second := []string{path.Join(logs, "apiserver.log.gz")}, []string{logs, "--import", "with-audit"}
	harness.Run(t, append([]string{"convert", "--endpoint", jaeger.GRPC}, first...)...)
	_, summary := harness.Run(t, append([]string{"convert", "--endpoint", jaeger.GRPC, "--ui", jaeger.UI}, second...)...)
	named := harness.Convert(t, second...)
	wantInJaeger(t, jaeger, append(harness.Convert(t, first...), named...))

	links := regexp.MustCompile(regexp.QuoteMeta(jaeger.UI)+`\S+`).FindAllString(summary, -1)
	if err := victimsLeadToRequests(jaeger, path.Base(links[0])); err != nil {
		t.Errorf("the first link, %s: %v", links[0], err)
	}
	if explained, _ := harness.Run(t, append([]string{"explain", "--ui", jaeger.UI}, second...)...); !strings.Contains(explained, links[0]) {
		t.Errorf("explain does not link to %s:\n%s", links[0], explained)
	}
	for _, text := range links {
		link, _ := url.Parse(text)
		ids := []string{path.Base(link.Path)}
		if link.Path == "/search" {
			ids = searchAsTheUIDoes(jaeger, link)
		}
		inImport := func(id string) bool {
			return slices.ContainsFunc(named, func(s otlptest.Span) bool { return s.TraceID().String() == id })
		}
		if len(ids) == 0 || slices.ContainsFunc(ids, func(id string) bool { return !inImport(id) }) {
			t.Errorf("%s leads to %q, which is not the named import", link, ids)
		}
	}
}
