package diagnose_test

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klogspan/klogspan/converter"
	"github.com/klogspan/klogspan/diagnose"
	"github.com/klogspan/klogspan/internal/testkit/logtest"
	"github.com/klogspan/klogspan/spans"
)

// read gives every node's logs of an incident to a Converter, with only their names to go by.
func read(t *testing.T, dir string) (*diagnose.Facts, []spans.Log) {
	t.Helper()
	facts := new(diagnose.Facts)
	c := converter.New(converter.Options{Traffic: facts.AddTally}, facts.AddTrace)
	paths, _ := filepath.Glob(filepath.Join(dir, "*", "*.log.gz"))
	for _, path := range paths {
		in, err := c.Open(converter.Source{Name: strings.TrimSuffix(path, ".gz")})
		must(t, err)
		_, err = io.WriteString(in, logtest.Gunzip(t, path))
		must(t, err)
	}
	must(t, c.Close())
	return facts, c.Logs()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// ha-01 has two faults at once, and ha-10 is a flood, which only the tallies show.
func TestNamesTheInjectedFaults(t *testing.T) {
	for _, name := range []string{"ha-01", "ha-10"} {
		dir := filepath.Join("../testdata/incidents", name)
		data, err := os.ReadFile(filepath.Join(dir, "truth.json"))
		must(t, err)
		var truth struct {
			Incidents []struct {
				RootCause string `json:"root_cause"`
				Culprit   string
			}
		}
		must(t, json.Unmarshal(data, &truth))

		facts, logs := read(t, dir)
		result := facts.Explain(logs)
		for _, fault := range truth.Incidents {
			found := slices.ContainsFunc(result.Diagnoses, func(d diagnose.Diagnosis) bool {
				return d.RootCause == fault.RootCause && d.Culprit == fault.Culprit
			})
			if !found {
				t.Errorf("%s: no diagnosis names %v; the verdict is %q", name, fault, result.Verdict)
			}
		}
		for _, d := range result.Diagnoses {
			must(t, d.Trace.Validate())
			if d.Next == "" || len(d.Reasons) == 0 {
				t.Errorf("%s: %s has no next step or no reasons", name, d.RootCause)
			}
		}
		if again := facts.Explain(logs); !slices.Equal(again.Verdict, result.Verdict) {
			t.Errorf("%s: a second call says %q, and the first %q", name, again.Verdict, result.Verdict)
		}
	}
}

func TestNoLogsAreNoAllClear(t *testing.T) {
	result := new(diagnose.Facts).Explain(nil)
	if result.Status != "unknown" || len(result.Diagnoses) > 0 {
		t.Errorf("got %+v", result)
	}
}
