package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// auditMinute logs 600 GETs of pods and of nodes. Those of nodes take longer by a factor.
func auditMinute(minute int, factor time.Duration) string {
	const layout = "2006-01-02T15:04:05.000000Z"
	var log strings.Builder
	random := rand.New(rand.NewPCG(uint64(minute), 0))
	for n := range 600 {
		resource, took := "pods", time.Duration(2e6*(1+random.ExpFloat64()))
		if n%4 == 0 {
			resource, took = "nodes", took*factor
		}
		end := time.Date(2025, time.March, 14, 9, minute, 0, 0, time.UTC).Add(time.Duration(n) * 100 * time.Millisecond)
		fmt.Fprintf(&log, `{"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":"%d-%d","stage":"ResponseComplete","requestURI":"/api/v1/%s/a","verb":"get",`+
			`"user":{"username":"ada"},"responseStatus":{"code":200},"requestReceivedTimestamp":%q,"stageTimestamp":%q}`+"\n",
			minute, n, resource, end.Add(-took).Format(layout), end.Format(layout))
	}
	return log.String()
}

func TestDiffAsAGate(t *testing.T) {
	recording, _ := filepath.Abs("../../testdata/recordings/v1.29.4-default")
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"first.log": auditMinute(0, 1), "same.log": auditMinute(5, 1), "slower.log": auditMinute(1, 4),
		"quiet.log": "I0314 09:00:00.000000       1 file.go:1] nothing of interest\n",
	} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for command, want := range map[string]struct {
		says string
		exit int
	}{
		"first.log same.log":                        {"No regression.", exitDone},
		"first.log slower.log":                      {"GET nodes p50 3.", exitGate},
		"slower.log first.log":                      {"No regression, 1 improvement", exitDone},
		"first.log slower.log --at 09:01":           {"after 2025-03-14 09:01:00 60.0s 600", exitGate},
		"first.log slower.log --format json":        {`"verdict": "regression", "of": "request", "name": "GET nodes", "measure": "p50_ms"`, exitGate},
		"first.log slower.log --format markdown":    {"| `GET nodes` | p50 |", exitGate},
		"first.log slower.log --where request=*ods": {"No regression.", exitDone},
		"first.log " + recording:                    {"diagnosis none failing", exitGate},
		"first.log quiet.log":                       {"Too little to compare", exitGate},
		"first.log --at 2025-03-14T10:00:00Z":       {"is outside the logs, which run from 2025-03-14 09:00:00", exitUsage},
	} {
		var out strings.Builder
		root := newRootCommand()
		root.SetOut(&out)
		root.SetErr(&out)
		root.SetArgs(strings.Fields("diff --fail-on regression " + command))
		err := root.Execute()
		exit := exitDone
		switch {
		case errors.As(err, new(gateError)):
			exit = exitGate
		case errors.As(err, new(usageError)):
			exit = exitUsage
		case err != nil:
			exit = exitFailed
		}
		if said := strings.Join(strings.Fields(fmt.Sprint(&out, err)), " "); exit != want.exit || !strings.Contains(said, want.says) {
			t.Errorf("diff %s exits with %d, and says:\n%s%v", command, exit, &out, err)
		}
	}
}
