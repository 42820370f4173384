package live

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/output/diagnosis"
	"github.com/klogspan/klogspan/internal/testkit/logtest"
	"github.com/klogspan/klogspan/spans"
)

const apiserverLog = "/var/log/kube-apiserver.log"

// stall writes the blocks of five requests that waited for storage until a time.
func (r *rig) stall(until time.Time) {
	for n := range 5 {
		r.write(apiserverLog, logtest.CRI(logtest.Block(int(until.Unix()%1e6)*10+n, until), until))
	}
}

func TestAStallIsActiveWithinThirtySecondsAndSentWhenItEnds(t *testing.T) {
	r := newRig(t, t0)
	r.stall(r.now)
	r.pass(30 * time.Second)
	r.expect("began storage", 1, 0)
	r.pass(quietFor)
	r.expect("began storage, ended storage", 0, 1)
	if !r.notices[0].First || r.notices[1].First || r.notices[1].TraceID != r.traces[0].ID {
		t.Errorf("notices: %+v", r.notices)
	}

	// It is still in the window, and then slides out of it.
	for range 20 {
		r.write(apiserverLog, logtest.CRI(logtest.Noise(r.now), r.now))
		r.pass(time.Minute)
	}
	r.expect("began storage, ended storage", 0, 1)
	if len(r.watcher.episodes) > 0 {
		t.Errorf("still remembered: %v", r.watcher.episodes)
	}
}

func victims(t *spans.Trace) (ids []string) {
	for s := range t.Root.All() {
		if s.Kind == spans.KindVictim {
			ids = append(ids, s.Links[0].Trace.String())
		}
	}
	return ids
}

func TestASecondStallIsAnEpisodeOfItsOwn(t *testing.T) {
	r := newRig(t, t0)
	for range 2 {
		r.stall(r.now)
		r.pass(5 * time.Minute)
	}
	r.expect("began storage, ended storage, began storage, ended storage", 0, 2)
	if second := r.traces[1]; len(victims(second)) != 5 || second.Root.Start.Before(t0.Add(4*time.Minute)) {
		t.Errorf("the second trace starts at %v, with the victims %q", second.Root.Start, victims(second))
	}
}

func TestALastingDiagnosisGoesOutInParts(t *testing.T) {
	r := newRig(t, t0)
	const stalls = 40
	for range stalls {
		r.stall(r.now)
		r.pass(time.Minute)
		if len(r.watcher.Active()) != 1 {
			t.Fatalf("at %v, %v are active: %s", r.now, r.watcher.Active(), r.story())
		}
	}
	r.pass(quietFor)
	var all []string
	for i, part := range r.traces {
		all = append(all, victims(part)...)
		if part.Root.Value(keyPart).AsInt64() != int64(i+1) || part.Root.Duration() > partEvery+time.Minute {
			t.Errorf("trace %d is part %v, and lasts %v", i, part.Root.Value(keyPart), part.Root.Duration())
		}
	}
	slices.Sort(all)
	if len(all) != 5*stalls || len(slices.Compact(all)) != 5*stalls || strings.Count(r.story(), "began") != 1 {
		t.Errorf("%d victims in %d parts: %s", len(all), len(r.traces), r.story())
	}
}

func TestAnOldIncidentIsSentButNeverActive(t *testing.T) {
	r := newRig(t, t0.Add(3*time.Hour))
	r.stall(t0)
	r.pass(30 * time.Second)
	r.expect("past storage", 0, 1)
}

func TestHistoryThatTakesLongToReadIsNeverActive(t *testing.T) {
	r := newRig(t, t0.Add(24*time.Hour))
	for minute := range 120 {
		r.stall(t0.Add(time.Duration(minute) * time.Minute))
		r.pass(time.Second)
	}
	r.pass(time.Minute)
	r.expect("past storage", 0, len(r.traces))
	sent := 0
	for _, part := range r.traces {
		sent += len(victims(part))
	}
	if sent != 5*120 {
		t.Errorf("%d victims were sent", sent)
	}
}

func TestALiveLogInAnotherZoneIsStillLive(t *testing.T) {
	for _, hours := range []time.Duration{-5, 9} {
		r := newRig(t, t0)
		for range 10 {
			r.write(apiserverLog, logtest.Noise(r.now.Add(hours*time.Hour)))
			r.pass(7 * time.Second)
		}
		for n := range 5 {
			r.write(apiserverLog, logtest.Block(n, r.now.Add(hours*time.Hour)))
		}
		r.pass(30 * time.Second)
		r.expect("began storage", 1, 0)
		r.pass(10 * time.Minute)
		r.expect("began storage, ended storage", 0, 1)
	}
}

func TestErrorsThatGoOnAreDiagnosedWhileTheirIncidentIsOpen(t *testing.T) {
	r := newRig(t, t0)
	for range 30 {
		line := fmt.Sprintf(`E%s       1 authentication.go:73] "Unable to authenticate the request" `+
			`err="[x509: certificate has expired or is not yet valid: current time %s is after 2025-03-01T00:00:00Z]"`+"\n",
			r.now.Format("0102 15:04:05.000000"), r.now.Format(time.RFC3339))
		r.write(apiserverLog, logtest.CRI(strings.Repeat(line, 2), r.now))
		r.pass(time.Second)
	}
	if active := r.watcher.Active(); len(active) != 1 || active[0].RootCause != k8s.Certificate {
		t.Errorf("active: %v; %s", active, r.story())
	}
}

func TestAStopSendsWhatIsActive(t *testing.T) {
	r := newRig(t, t0)
	r.stall(r.now)
	r.pass(30 * time.Second)
	r.watcher.Close(r, r.now)
	r.expect("began storage, ended storage", 0, 1)
}

func TestTotalsHaveBoundedLabels(t *testing.T) {
	row := func(verb string, status, count int, latencies ...time.Duration) spans.TallyRow {
		return spans.TallyRow{RequestKind: spans.RequestKind{Verb: verb, Status: status}, Count: count, Latencies: latencies}
	}
	got := Totals(&spans.Tally{Rows: []spans.TallyRow{
		row("GET", 200, 2, time.Second, time.Second), row("GET", 304, 1, time.Second/2), row("GET", 404, 1),
		row("BREW", 429, 4), row("WATCH", 0, 1), row("PUT", 504, 1, time.Minute),
	}})
	want := []Total{{"GET", "ok", 3, 2.5}, {"GET", "4xx", 1, 0}, {"OTHER", "429", 4, 0}, {"WATCH", "unknown", 1, 0}, {"PUT", "5xx", 1, 60}}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// Each node's logs are replayed by themselves, as a DaemonSet would see them.
func TestOnlyTheNodeWithTheSlowDiskBlamesADisk(t *testing.T) {
	const incident = "../../../testdata/incidents/ha-07/"
	var truth struct {
		Incidents []struct {
			Culprit string
			Start   time.Time
		}
	}
	text, err := os.ReadFile(incident + "truth.json")
	if err != nil || json.Unmarshal(text, &truth) != nil {
		t.Fatal("no truth: ", err)
	}
	fault := truth.Incidents[0]
	for _, node := range []string{"cp-1", "cp-2", "cp-3"} {
		paths, _ := filepath.Glob(incident + node + "/*")
		r := replay(t, inOrderOfWriting(t, fault.Start.Year(), time.UTC, paths...))
		i := slices.IndexFunc(r.notices, func(n timedNotice) bool { return n.State == Began && n.RootCause == k8s.EtcdDisk })
		switch {
		case (i >= 0) != (node == fault.Culprit) || len(r.notices) == 0:
			t.Errorf("%s: %s", node, r.story())
		case i >= 0 && r.notices[i].at.Sub(fault.Start) > 30*time.Second:
			t.Errorf("%s: the diagnosis came %v after the fault", node, r.notices[i].at.Sub(fault.Start))
		}
	}
}

func TestARollingRestartIsUrgentOnNoNode(t *testing.T) {
	nodes, _ := filepath.Glob("../../../testdata/incidents/ha-08/cp-*")
	if len(nodes) == 0 {
		t.Fatal("no logs")
	}
	for _, node := range nodes {
		paths, _ := filepath.Glob(node + "/*")
		r := replay(t, inOrderOfWriting(t, 2026, time.UTC, paths...))
		r.pass(quietFor)
		if slices.ContainsFunc(r.notices, func(n timedNotice) bool { return n.Urgent() }) {
			t.Errorf("%s: %s", node, r.story())
		}
	}
}

// Such a request waits a minute for its block, which from 1.31 never comes.
func TestRequestsThatTimedOutAreDiagnosedBeforeTheirTracesGoOut(t *testing.T) {
	r := newRig(t, t0)
	for n := range 20 {
		r.write("audit.log", fmt.Sprintf(`{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Metadata","auditID":"5d0c7a52-1b6e-4f0a-9c33-%012d",`+
			`"stage":"ResponseComplete","requestURI":"/api/v1/nodes/worker-%[1]d","verb":"get","user":{"username":"system:node:worker-%[1]d"},`+
			`"responseStatus":{"code":504},"requestReceivedTimestamp":%q,"stageTimestamp":%q}`+"\n",
			n, t0.Add(-time.Minute).Format("2006-01-02T15:04:05.000000Z"), t0.Format("2006-01-02T15:04:05.000000Z")))
	}
	r.pass(30 * time.Second)
	if active := r.watcher.Active(); len(active) != 1 || active[0].Severity != k8s.Failing {
		t.Fatalf("active: %v; %s", active, r.story())
	}
	r.pass(quietFor)
	if len(r.notices) != 2 || len(r.traces) != 1 || r.traces[0].Root.Value(diagnosis.KeyVictims).AsInt64() != 20 {
		t.Errorf("%s, with %d traces", r.story(), len(r.traces))
	}
}

func TestAFloodIsTheFirstThingThatIsUrgent(t *testing.T) {
	paths, _ := filepath.Glob("../../../testdata/incidents/ha-06/cp-1/*")
	r := replay(t, inOrderOfWriting(t, 2026, time.FixedZone("Berlin", 3600), paths...))
	urgent := slices.DeleteFunc(slices.Clone(r.notices), func(n timedNotice) bool { return !n.Urgent() })
	if len(urgent) == 0 || slices.ContainsFunc(urgent, func(n timedNotice) bool { return n.RootCause != k8s.NoisyClient }) {
		t.Errorf("urgent: %+v", urgent)
	}
}
