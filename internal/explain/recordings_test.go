package explain_test

import (
	"bufio"
	"compress/gzip"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klogspan/klogspan/converter"
	"github.com/klogspan/klogspan/internal/explain"
	"github.com/klogspan/klogspan/internal/explain/rules"
	"github.com/klogspan/klogspan/internal/k8s"
)

// A fault is one that was injected while a recording was made.
type fault struct {
	Kind, Cause string
	Start, End  time.Time
	Webhooks    []string
	AuditIDs    []string `json:"audit_ids"`
}

var injectedCauses = map[string]explain.Cause{"etcd": rules.CauseStorage, "webhook": rules.CauseWebhook, "client": rules.CauseResponse}

type recording struct {
	dir    string
	faults []fault
	// slow holds the requests that took 600 ms or more, by the audit log.
	slow map[string]bool
}

func traceID(auditID string) string { return strings.ReplaceAll(auditID, "-", "") }

func readRecording(t *testing.T, name string) recording {
	t.Helper()
	rec := recording{dir: filepath.Join(testdata, "recordings", name), slow: map[string]bool{}}
	var truth struct{ Faults []fault }
	data, err := os.ReadFile(filepath.Join(rec.dir, "faults.json"))
	must(t, err)
	must(t, json.Unmarshal(data, &truth))
	rec.faults = truth.Faults

	file, err := os.Open(rec.log("audit"))
	must(t, err)
	defer file.Close()
	text, err := gzip.NewReader(file)
	must(t, err)
	for lines := bufio.NewScanner(text); lines.Scan(); {
		var e struct {
			AuditID, Stage, Verb                     string
			RequestReceivedTimestamp, StageTimestamp time.Time
		}
		must(t, json.Unmarshal(lines.Bytes(), &e))
		if e.Verb != "watch" && e.StageTimestamp.Sub(e.RequestReceivedTimestamp) >= 600*time.Millisecond {
			rec.slow[traceID(e.AuditID)] = true
		}
	}
	return rec
}

func (rec recording) log(name string) string { return filepath.Join(rec.dir, name+".log.gz") }

func (rec recording) explain(t *testing.T, logs ...string) *explain.Result {
	t.Helper()
	opts := converter.Options{Year: 2026}
	if strings.HasSuffix(rec.dir, "kolkata") && len(logs) == 1 {
		opts.Zone = time.FixedZone("IST", 5*3600+1800)
	}
	var paths []string
	for _, name := range logs {
		paths = append(paths, rec.log(name))
	}
	return explainFiles(t, opts, paths...)
}

// judge says whether a request's findings name one of its true causes, and whether any names a false one.
func (rec recording) judge(r *explain.Result, id string) (right, wrong bool) {
	for _, f := range r.Findings {
		if f.Cause == rules.CauseUnknown || !slices.Contains(victims(f), id) {
			continue
		}
		possible := false
		for _, injected := range rec.faults {
			caught := slices.ContainsFunc(injected.AuditIDs, func(a string) bool { return traceID(a) == id })
			if caught && injectedCauses[injected.Cause] == f.Cause {
				named := slices.Contains(injected.Webhooks, f.Webhook)
				possible = possible || named || f.Webhook == ""
				right = right || named || len(injected.Webhooks) == 0
			}
		}
		wrong = wrong || !possible
	}
	return right && !wrong, wrong
}

func TestRecordedFaultsGetTheirTrueCause(t *testing.T) {
	apiserver, audit, all := []string{"apiserver"}, []string{"audit"}, []string{"apiserver", "audit", "etcd"}
	for _, tc := range []struct {
		recording string
		logs      []string
		// least is the percentage of the slow requests in a fault that must get its cause. None may get another.
		least int
	}{
		{"v1.25.3-default", apiserver, 100}, {"v1.25.3-default", all, 100}, {"v1.25.3-default", audit, 90},
		{"v1.29.4-default", apiserver, 100}, {"v1.29.4-default", all, 100}, {"v1.29.4-default", audit, 90},
		{"v1.29.4-tz-kolkata", apiserver, 100}, {"v1.29.4-tz-kolkata", all, 100},
		{"v1.33.4-v2", apiserver, 100}, {"v1.33.4-v2", all, 100}, {"v1.33.4-v2", audit, 90},
		{"v1.34.3-json-v2", apiserver, 100}, {"v1.34.3-json-v2", all, 100},
		{"v1.34.3-v3", apiserver, 100}, {"v1.34.3-v3", all, 100},
		// Blocks with no audit ID.
		{"v1.17.2-default", all, 100}, {"v1.20.3-default", all, 100},
		// No timings inside any request.
		{"v1.34.3-default", all, 85}, {"v1.34.3-default", audit, 85}, {"v1.17.2-default", audit, 85},
	} {
		t.Run(tc.recording+"/"+strings.Join(tc.logs, "+"), func(t *testing.T) {
			rec := readRecording(t, tc.recording)
			r := rec.explain(t, tc.logs...)
			judged, right := map[string]bool{}, 0
			for _, injected := range rec.faults {
				for _, auditID := range injected.AuditIDs {
					if id := traceID(auditID); rec.slow[id] && !judged[id] {
						judged[id] = true
						if isRight, isWrong := rec.judge(r, id); isRight {
							right++
						} else if isWrong || tc.least == 100 {
							t.Errorf("%s, caught in %s, is missed or put down to something else", id, injected.Kind)
						}
					}
				}
			}
			if len(judged) < 50 || 100*right < tc.least*len(judged) {
				t.Errorf("%d of %d requests got their cause, want %d%%", right, len(judged), tc.least)
			}
		})
	}
}

// From 1.36 informers load by streaming lists, which print a block although they are watches.
func TestTheNewestReleasesFaultsGetTheirTrueCause(t *testing.T) {
	rec := readRecording(t, "v1.37.2-v2")
	for _, logs := range [][]string{{"apiserver"}, {"apiserver", "audit", "etcd"}} {
		r := rec.explain(t, logs...)
		for _, injected := range rec.faults {
			for _, auditID := range injected.AuditIDs {
				if right, _ := rec.judge(r, traceID(auditID)); !right {
					t.Errorf("with %s, %s, caught in %s, is missed or put down to something else", logs, auditID, injected.Kind)
				}
			}
		}
		if len(r.Startups.Rows) != 1 || r.Startups.Rows[0].Outcome != "ready" {
			t.Errorf("with %s, the startups are %+v", logs, r.Startups.Rows)
		}
		if next := r.Diagnoses[0].Next; r.Diagnoses[0].RootCause != k8s.SlowClient || strings.Contains(next, "limit=") {
			t.Errorf("a streaming list cannot page, and gets: %s", next)
		}
	}
}

func TestEachRecordedStallIsOneFinding(t *testing.T) {
	for _, name := range []string{"v1.17.2-default", "v1.20.3-default", "v1.25.3-default", "v1.29.4-default", "v1.34.3-default", "v1.34.3-v3"} {
		t.Run(name, func(t *testing.T) {
			rec := readRecording(t, name)
			r := rec.explain(t, "apiserver", "audit", "etcd")
			stalls, injected := ofRule(r, "storage-stall"), 0
			for _, f := range rec.faults {
				if f.Cause != "etcd" || f.Kind == "etcd_stall_below_threshold" {
					continue
				}
				injected++
				during := slices.DeleteFunc(slices.Clone(stalls), func(s *explain.Finding) bool { return s.End.Before(f.Start) || s.Start.After(f.End) })
				if len(during) != 1 {
					t.Fatalf("%s has %d findings", f.Kind, len(during))
				}
				d := r.Diagnoses[slices.IndexFunc(r.Diagnoses, func(d *explain.Diagnosis) bool { return slices.Contains(d.Findings, during[0]) })]
				if (d.RootCause == k8s.EtcdDisk) != (f.Kind == "etcd_disk_stall") {
					t.Errorf("%s is explained as: %s", f.Kind, story(d))
				}
			}
			if len(stalls) != injected {
				t.Errorf("%d stalls for %d faults", len(stalls), injected)
			}
		})
	}
}

// Before 1.22 a request's audit event, block and storage blocks share no ID.
func TestOldVersionsCountEachRequestOnce(t *testing.T) {
	for _, name := range []string{"v1.17.2-default", "v1.20.3-default"} {
		rec := readRecording(t, name)
		want, got := rec.explain(t, "audit").Time, rec.explain(t, "apiserver", "audit").Time
		if got.Requests < want.Requests || got.Requests > want.Requests+2 {
			t.Errorf("%s: %d slow requests, but %d in the audit log", name, got.Requests, want.Requests)
		}
	}
}

func TestALateEtcdIsBlamedForTheSlowStart(t *testing.T) {
	// JSON logging does not mark the etcd client's warnings as such.
	for _, name := range []string{"v1.20.3-default", "v1.29.4-default", "v1.34.3-default", "v1.34.3-json-v2"} {
		r := readRecording(t, name).explain(t, "apiserver")
		blamed := slices.ContainsFunc(r.Diagnoses, func(d *explain.Diagnosis) bool {
			firstStart := func(f *explain.Finding) bool {
				return f.Rule == rules.SlowStart && f.Start.Equal(r.Startups.Rows[0].Start)
			}
			return d.RootCause == k8s.EtcdUnreachable && slices.ContainsFunc(d.Findings, firstStart)
		})
		if !blamed {
			t.Errorf("%s: %s", name, describe(r))
		}
	}
}
