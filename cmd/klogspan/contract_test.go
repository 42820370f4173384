package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"flag"
	"maps"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/output/diagnosis"
	"github.com/klogspan/klogspan/internal/run/follow"
	"github.com/klogspan/klogspan/internal/testkit/otlptest"
)

var recordContract = flag.Bool("record", false, "add what is new to api/contract.txt")

// TestContract checks that every name that a release has promised is still in use.
func TestContract(t *testing.T) {
	const path = "../../api/contract.txt"
	inUse := map[string]bool{}
	for _, cmd := range newRootCommand().Commands() {
		inUse["command "+cmd.Name()] = true
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			inUse[strings.TrimSuffix("flag "+cmd.Name()+" --"+f.Name+" "+f.Value.Type()+" -"+f.Shorthand, " -")] = true
		})
	}
	for _, cause := range k8s.RootCauses {
		inUse["root cause "+string(cause)] = true
	}
	noteMetrics(t, inUse)
	const incidents = "../../testdata/incidents/"
	noteSpanNames(t, inUse, []string{incidents + "ha-01"})
	noteJSONFields(t, inUse, "explain", incidents+"ha-01")
	noteJSONFields(t, inUse, "top", incidents+"ha-01")
	noteJSONFields(t, inUse, "diff", incidents+"ha-01", incidents+"ha-06")
	for _, recording := range []string{"v1.17.2-default", "v1.29.4-default", "v1.34.3-v3"} {
		logs, _ := filepath.Glob("../../testdata/recordings/" + recording + "/*.log.gz")
		noteSpanNames(t, inUse, logs)
		noteJSONFields(t, inUse, "explain", logs...)
	}
	noteSpanNames(t, inUse, []string{"../../testdata/cases"})
	noteJSONFields(t, inUse, "explain", "../../testdata/samples")

	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	promised := strings.Split(strings.TrimSpace(string(text)), "\n")
	for _, name := range promised {
		if !inUse[name] && name != "" {
			t.Errorf("no longer in use: %s", name)
		}
	}
	if *recordContract && !t.Failed() {
		if err := os.WriteFile(path, []byte(strings.Join(slices.Sorted(maps.Keys(inUse)), "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if len(promised) < 100 {
		t.Errorf("%s has only %d names", path, len(promised))
	}
}

// output runs the program, which TestMain has put on PATH.
func output(t *testing.T, args ...string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), "klogspan", args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("klogspan %s: %v\n%s", strings.Join(args, " "), err, &stderr)
	}
	return out
}

func noteSpanNames(t *testing.T, inUse map[string]bool, logs []string) {
	for _, s := range otlptest.Parse(t, output(t, append([]string{"convert", "--output", "-"}, logs...)...)) {
		kind := s.Attr("klogspan.kind")
		name, _, _ := strings.Cut(s.Name(), ": ")
		if s.Resource.Attributes().AsRaw()["service.name"] == diagnosis.Service {
			name = "SENTENCE" // The wording of a diagnosis is no promise.
		}
		inUse["span "+kind+" "+name] = true
		for key, value := range s.Attributes().All() {
			inUse["attribute "+kind+" "+key+" "+value.Type().String()] = true
		}
		for key := range s.Resource.Attributes().All() {
			inUse["resource "+key] = true
		}
	}
}

func noteMetrics(t *testing.T, inUse map[string]bool) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer follow.NewMetrics().Serve(listener)()
	response, err := http.Get("http://" + listener.Addr().String() + "/metrics")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	for lines := bufio.NewScanner(response.Body); lines.Scan(); {
		if nameAndType, found := strings.CutPrefix(lines.Text(), "# TYPE klogspan_"); found {
			inUse["metric klogspan_"+nameAndType] = true
		}
	}
}

func noteJSONFields(t *testing.T, inUse map[string]bool, command string, logs ...string) {
	var result any
	if err := json.Unmarshal(output(t, append([]string{command, "--format", "json"}, logs...)...), &result); err != nil {
		t.Fatal(err)
	}
	var note func(path string, value any)
	note = func(path string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for key, field := range value {
				if strings.HasSuffix(path, ".by_user_ms") {
					key = "USER"
				}
				note(path+"."+key, field)
			}
		case []any:
			for _, item := range value {
				note(path+"[]", item)
			}
		default:
			inUse[command+" "+path] = true
		}
	}
	note("", result)
}
