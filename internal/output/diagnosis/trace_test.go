package diagnosis_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"go.opentelemetry.io/otel/attribute"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"

	"github.com/klogspan/klogspan/internal/explain"
	"github.com/klogspan/klogspan/internal/explain/facts"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/internal/output/diagnosis"
	"github.com/klogspan/klogspan/internal/run/batch"
	"github.com/klogspan/klogspan/spans"
)

const testdata = "../../../testdata/"

// read returns what explain makes of some logs, and every span in them.
func read(t *testing.T, paths ...string) (*explain.Result, map[facts.Key]*spans.Span) {
	t.Helper()
	var set facts.Set
	all := map[facts.Key]*spans.Span{}
	job := batch.Job{Paths: paths}
	job.Options.Traffic = set.AddTally
	summary, err := batch.Read(t.Context(), job, func(trace *spans.Trace) error {
		set.Add(trace)
		for s := range trace.Root.All() {
			all[facts.Key{Trace: trace.ID, Span: s.ID}] = s
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	set.SetLogs(summary.Logs)
	return explain.Explain(&set), all
}

func TestTracesAreValidAndLinkToWhatWasRead(t *testing.T) {
	inputs, _ := filepath.Glob(testdata + "incidents/boot-*")
	victims := 0
	for _, input := range append(inputs, testdata+"incidents/ha-01", testdata+"samples") {
		result, read := read(t, input)
		for i, trace := range diagnosis.Traces(result, nil) {
			if err := trace.Validate(); err != nil {
				t.Errorf("%s: %v", input, err)
			}
			if id, ok := diagnosis.TraceID(result.Diagnoses[i]); !ok || id != trace.ID {
				t.Errorf("%s: TraceID gives %s for %s", input, id, trace.ID)
			}
			for s := range trace.Root.All() {
				for _, link := range s.Links {
					target := read[facts.Key{Trace: link.Trace, Span: link.Span}]
					switch {
					case target == nil:
						t.Errorf("%s: %q links to no span", input, s.Name)
					case s.Kind != spans.KindVictim:
					case !s.Start.Equal(target.Start) || !s.End.Equal(target.End):
						t.Errorf("%s: %q has other times than its request", input, s.Name)
					default:
						victims++
					}
				}
			}
		}
	}
	if victims < 50 {
		t.Errorf("only %d victims", victims)
	}
}

func TestTheFirstTraceNamesTheInjectedFault(t *testing.T) {
	const incident = testdata + "incidents/ha-07"
	var truth struct {
		Incidents []struct {
			RootCause string `json:"root_cause"`
			Culprit   string
		}
	}
	text, err := os.ReadFile(incident + "/truth.json")
	if err != nil || json.Unmarshal(text, &truth) != nil {
		t.Fatal("no truth: ", err)
	}
	result, _ := read(t, incident)
	trace := diagnosis.Traces(result, []attribute.KeyValue{semconv.ServiceName("mine"), attribute.String("team", "platform")})[0]
	cause, culprit := trace.Root.Value(diagnosis.KeyRootCause).AsString(), trace.Root.Value(model.KeyCulprit).AsString()
	if want := truth.Incidents[0]; cause != want.RootCause || culprit != want.Culprit {
		t.Errorf("got %s of %s, want %+v", cause, culprit, want)
	}
	waitedForStorage := func(finding *spans.Span) bool { return finding.Value(diagnosis.KeyCause).AsString() == "storage" }
	if !slices.ContainsFunc(trace.Root.Children, waitedForStorage) {
		t.Errorf("no finding has the cause storage; the first has %q", trace.Root.Children[0].Value(diagnosis.KeyCause).AsString())
	}
	if got := trace.Resource.Encoded(attribute.DefaultEncoder()); got != "service.name=klogspan,team=platform" {
		t.Errorf("the resource is %s", got)
	}
}

func TestOtherInputsGiveAnotherTraceAndTheirOrderDoesNot(t *testing.T) {
	nodes, _ := filepath.Glob(testdata + "incidents/ha-07/cp-*")
	worst := func(paths ...string) string {
		result, _ := read(t, paths...)
		return diagnosis.Traces(result, nil)[0].ID.String()
	}
	all, some := worst(nodes...), worst(nodes[:2]...)
	slices.Reverse(nodes)
	if reversed := worst(nodes...); reversed != all || some == all {
		t.Errorf("all nodes give %s, in reverse %s, and two of them %s", all, reversed, some)
	}
}
