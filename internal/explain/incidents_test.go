package explain_test

import (
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/klogspan/klogspan/converter"
	"github.com/klogspan/klogspan/internal/explain"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/testkit/logtest"
)

// A truth is a fault that was injected into a real control plane.
type truth struct {
	RootCause k8s.RootCause `json:"root_cause"`
	Accept    []k8s.RootCause
	Culprit   string
	Aliases   []string `json:"culprit_aliases"`
	Says      string
	Start     time.Time
}

func (want truth) fits(d *explain.Diagnosis) bool {
	named := want.Culprit == "" || slices.ContainsFunc(append(want.Aliases, want.Culprit), func(name string) bool {
		return strings.Contains(strings.ToLower(d.Culprit), strings.ToLower(name))
	})
	return (d.RootCause == want.RootCause || slices.Contains(want.Accept, d.RootCause)) && named &&
		regexp.MustCompile("(?i)"+want.Says).MatchString(story(d))
}

type incident struct {
	logs   logs
	truths []truth
}

// loaded holds each incident by its name. No test changes one in place.
var loaded sync.Map

func loadIncident(t *testing.T, name string) incident {
	t.Helper()
	if in, isLoaded := loaded.Load(name); isLoaded {
		return in.(incident)
	}
	dir := filepath.Join(testdata, "incidents", name)
	data, err := os.ReadFile(filepath.Join(dir, "truth.json"))
	must(t, err)
	var answer struct{ Incidents []truth }
	must(t, json.Unmarshal(data, &answer))
	in := incident{logs{}, answer.Incidents}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, _ fs.DirEntry, err error) error {
		switch stem, packing, isLog := strings.Cut(path, ".log"); {
		case isLog && packing == ".gz":
			in.logs[stem] = strings.Split(strings.TrimSuffix(logtest.Gunzip(t, filepath.Join(dir, path)), "\n"), "\n")
		case isLog:
			in.logs[stem] = nil // an empty one
		}
		return err
	}))
	loaded.Store(name, in)
	return in
}

func forIncidents(t *testing.T, pattern string, test func(*testing.T, incident)) {
	dirs, err := filepath.Glob(filepath.Join(testdata, "incidents", pattern))
	if err != nil || len(dirs) < 10 {
		t.Fatalf("%d incidents: %v", len(dirs), err)
	}
	for _, dir := range dirs {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			t.Parallel()
			test(t, loadIncident(t, filepath.Base(dir)))
		})
	}
}

// explain gives no zone: some recordings are in local time, and their other logs show it.
func (in incident) explain(t *testing.T) *explain.Result {
	t.Helper()
	return explainFiles(t, converter.Options{Year: 2026}, in.logs.write(t))
}

// wantRight asks for each true cause with its culprit, one of them first, and nothing false.
func (in incident) wantRight(t *testing.T, variant string) {
	t.Helper()
	r := in.wantNothingFalse(t, variant)
	for _, want := range in.truths {
		if !slices.ContainsFunc(r.Problems(), want.fits) {
			t.Errorf("%s: no diagnosis is %s of %q: %s", variant, want.RootCause, want.Culprit, describe(r))
			return
		}
	}
	if len(in.truths) > 0 && !slices.ContainsFunc(in.truths, func(want truth) bool { return want.fits(r.Diagnoses[0]) }) {
		t.Errorf("%s: a true cause does not come first: %s", variant, describe(r))
	}
}

// alsoTrue lists what else is so in the recordings of a cause: the lost leader was killed.
var alsoTrue = map[k8s.RootCause][]k8s.RootCause{k8s.EtcdElection: {k8s.EtcdUnreachable, k8s.Killed}, k8s.NoisyClient: {k8s.SlowClient}}

// wantNothingFalse lets a diagnosis claim less than the truth, but nothing else.
func (in incident) wantNothingFalse(t *testing.T, variant string) *explain.Result {
	t.Helper()
	r := in.explain(t)
	for _, d := range r.Problems() {
		vague := d.RootCause == k8s.Unknown || d.RootCause == k8s.Storage || d.RootCause == k8s.SlowStart
		partOfTruth := slices.ContainsFunc(in.truths, func(want truth) bool {
			if d.Culprit == "" {
				want.Culprit = ""
			}
			return slices.Contains(alsoTrue[want.RootCause], d.RootCause) || want.fits(d)
		})
		if d.Severity >= k8s.Degraded && !partOfTruth && (!vague || len(in.truths) == 0) {
			t.Errorf("%s: %s of %q is false: %s", variant, d.RootCause, d.Culprit, describe(r))
		}
	}
	return r
}

// edit returns the incident with each file's name and lines changed. A file whose name becomes "" is left out.
func (in incident) edit(change func(stem string, lines []string) (string, []string)) incident {
	edited := incident{logs{}, slices.Clone(in.truths)}
	for stem, lines := range in.logs {
		if stem, lines = change(stem, slices.Clone(lines)); stem != "" {
			edited.logs[stem] = lines
		}
	}
	return edited
}

func (in incident) nodes() []string {
	nodes := map[string]bool{}
	for stem := range in.logs {
		nodes[filepath.Dir(stem)] = true
	}
	return slices.Sorted(maps.Keys(nodes))
}

func TestBrokenControlPlanesGetTheirCause(t *testing.T) {
	forIncidents(t, "boot-*", func(t *testing.T, in incident) { in.wantRight(t, "as recorded") })
}

func TestSlowControlPlanesGetTheirCause(t *testing.T) {
	forIncidents(t, "ha-*", func(t *testing.T, in incident) { in.wantRight(t, "as recorded") })
}

func TestNamesAndTheirOrderDoNotMatter(t *testing.T) {
	rename := strings.NewReplacer("cp-1", "zeta", "cp-2", "alpha", "cp-3", "mu", "cost-exporter", "tally", "pipeline-runner", "builder", "widget", "gizmo")
	forIncidents(t, "ha-*", func(t *testing.T, in incident) {
		in = in.edit(func(stem string, lines []string) (string, []string) {
			for i := range lines {
				lines[i] = rename.Replace(lines[i])
			}
			return rename.Replace(stem), lines
		})
		for i := range in.truths {
			in.truths[i].Culprit, in.truths[i].Aliases = rename.Replace(in.truths[i].Culprit), nil
		}
		in.wantRight(t, "renamed")
	})
}

var timeOfDay = regexp.MustCompile(`\d\d:\d\d:\d\d`)

// shiftClock moves every time of day. It is quicker than timeOfDay.
func shiftClock(log string, by time.Duration) string {
	shifted := []byte(log)
	for i := 0; i+len(time.TimeOnly) <= len(log); i++ {
		if log[i+len("15")] != ':' || log[i+len("15:04")] != ':' {
			continue
		}
		at, err := time.Parse(time.TimeOnly, log[i:i+len(time.TimeOnly)])
		if err == nil {
			copy(shifted[i:], at.Add(by).Format(time.TimeOnly))
		}
	}
	return string(shifted)
}

func TestAClockThatIsSecondsOutDoesNotMatter(t *testing.T) {
	forIncidents(t, "ha-*", func(t *testing.T, in incident) {
		for node, by := range map[string]time.Duration{"cp-1/": 3 * time.Second, "cp-2/": -3 * time.Second} {
			in.edit(func(stem string, lines []string) (string, []string) {
				if !strings.HasPrefix(stem, node) {
					return stem, lines
				}
				return stem, []string{shiftClock(strings.Join(lines, "\n"), by)}
			}).wantRight(t, node+" shifted")
		}
	})
}

func TestALogThatBeginsJustBeforeTheFaultIsEnough(t *testing.T) {
	forIncidents(t, "ha-*", func(t *testing.T, in incident) {
		if len(in.truths) == 0 {
			in.cut("46:21").wantRight(t, "cut in the middle of the restart")
			return
		}
		in.cut(in.truths[0].Start.Add(-7*time.Second).Format("04:05")).wantRight(t, "cut")
	})
}

// cut drops the lines before a minute and second, which are the same in every zone here.
func (in incident) cut(from string) incident {
	return in.edit(func(stem string, lines []string) (string, []string) {
		first := slices.IndexFunc(lines, func(line string) bool {
			clock := timeOfDay.FindString(line)
			return clock != "" && !strings.HasPrefix(line, "Trace[") && clock[3:] >= from
		})
		if first < 0 {
			return stem, nil
		}
		return stem, lines[first:]
	})
}

func TestWithFewerLogsItClaimsLessAndNothingFalse(t *testing.T) {
	keep := func(in incident, test func(stem string) bool) incident {
		return in.edit(func(stem string, lines []string) (string, []string) {
			if !test(stem) {
				return "", nil
			}
			return stem, lines
		})
	}
	forIncidents(t, "ha-*", func(t *testing.T, in incident) {
		for _, node := range in.nodes() {
			keep(in, func(stem string) bool { return filepath.Dir(stem) != node }).wantNothingFalse(t, "without "+node)
			keep(in, func(stem string) bool { return filepath.Dir(stem) == node }).wantNothingFalse(t, "only "+node)
		}
		for _, kind := range []string{"kube-apiserver", "audit", "etcd"} {
			keep(in, func(stem string) bool { return filepath.Base(stem) == kind }).wantNothingFalse(t, "only "+kind)
		}
		keep(in, func(stem string) bool { return filepath.Base(stem) != "audit" }).wantNothingFalse(t, "without audit")
	})
}

// impactByAudit counts an incident's requests, and by status those that failed in a period.
func impactByAudit(t *testing.T, name string, from, to time.Time) (all int64, failed map[int]int) {
	t.Helper()
	failed = map[int]int{}
	for stem, lines := range loadIncident(t, name).logs {
		if filepath.Base(stem) != "audit" {
			continue
		}
		for _, line := range lines {
			var e struct {
				Stage          string
				StageTimestamp time.Time
				ResponseStatus struct{ Code int }
			}
			must(t, json.Unmarshal([]byte(line), &e))
			if e.Stage != "ResponseComplete" && e.Stage != "Panic" {
				continue
			}
			all++
			if e.ResponseStatus.Code >= 500 && e.StageTimestamp.After(from) && e.StageTimestamp.Before(to.Add(time.Second)) {
				failed[e.ResponseStatus.Code]++
			}
		}
	}
	return all, failed
}
