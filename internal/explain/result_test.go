package explain_test

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klogspan/klogspan/converter"
	"github.com/klogspan/klogspan/internal/explain"
	"github.com/klogspan/klogspan/internal/explain/rules"
)

func explainTestdata(t *testing.T, name string) *explain.Result {
	t.Helper()
	return explainFiles(t, converter.Options{}, filepath.Join(testdata, name))
}

func TestRequestsThatEndTogetherInTheSamplesAreOneStall(t *testing.T) {
	for name, want := range map[string]struct {
		end      string
		requests int
	}{"apiserver-3.log": {"16:44:40.92", 3}, "apiserver-4.log": {"08:46:52.06", 4}} {
		r := explainTestdata(t, "samples/"+name)
		stalls := ofRule(r, "storage-stall")
		if len(stalls) != 1 || len(stalls[0].Victims) != want.requests || stalls[0].End.Format("15:04:05.00") != want.end {
			t.Errorf("%s: stalls: %+v", name, stalls)
		}
		if r.Verdict[0] != "Nothing serious." {
			t.Errorf("%s: verdict: %q", name, r.Verdict)
		}
	}
}

func TestCases(t *testing.T) {
	for name, want := range map[string]struct {
		cause explain.Cause
		says  string
	}{
		"webhook-timeout-separate-blocks": {rules.CauseWebhook, "labels.example.com held 1 request (POST serviceaccounts by kube-controller-manager) for 10.0s; it timed out and failed open"},
		"terminal-hard-wrap-log-stream":   {rules.CauseBenign, "as long as its client wants"},
		"cloudwatch-console-twice-bold":   {rules.CauseWebhook, "validate.example.com"},
		"k3s-journald-with-slow-sql":      {rules.CauseStorage, "SQL database"},
		"aks-diagnostics-broken-json":     {rules.CauseStorage, "60s is a timeout"},
		"verbose-list-2026":               {rules.CauseResponse, "9,100 objects, 61.2 MB"},
		"boot-failure-elided":             {rules.CauseStartup, "informer-sync"},
		"coredns-plugin-prefix":           {rules.CauseUnknown, "i/o timeout"},
		"etcd-own-traces-only":            {rules.CauseBenign, "481ms"},
	} {
		r := explainTestdata(t, "cases/"+name+".log")
		first := r.Diagnoses[0]
		says := func(f *explain.Finding) bool {
			return f.Cause == want.cause && strings.Contains(story(first)+text(f), want.says)
		}
		if len(r.Problems()) > 1 || !slices.ContainsFunc(first.Findings, says) || r.Healthy != (want.cause == rules.CauseBenign) {
			t.Errorf("%s: want one diagnosis, with a %s finding, that says %q: %s", name, want.cause, want.says, describe(r))
		}
	}
}

func TestVerdict(t *testing.T) {
	booted := append(start(0, 2000), ready(3000))
	var blips []string
	for i := range 30 {
		blips = append(blips, slowRead(i*5000, i*5000+600, "a"))
	}
	for name, tc := range map[string]struct {
		lines   []string
		want    string
		healthy bool
	}{
		"no log":      {[]string{"hello"}, "Nothing to explain", false},
		"a quiet log": {booted, "Nothing is wrong", true},
		"a log that cannot show slow requests": {
			[]string{strings.Replace(strings.Join(booted, "\n"), "v1.29.4", "v1.33.1", 1)}, "cannot show slow requests", false,
		},
		"too many blips to be benign": {blips, "etcd stalled 30 times, for 18.0s in all", false},
		"stalls": {
			[]string{slowRead(0, 1500, "a"), slowRead(9000, 11600, "a"), slowRead(9500, 11601, "b"), slowRead(9600, 11602, "b")},
			"Calls to etcd stalled twice, for 4.10s in all, so 4 requests took up to 2.60s.", false,
		},
	} {
		r := explainLogs(t, logs{"cp1": tc.lines})
		if !strings.Contains(r.Verdict[0], tc.want) || r.Healthy != tc.healthy {
			t.Errorf("%s: verdict %q, healthy %t", name, r.Verdict, r.Healthy)
		}
	}
}

func TestTimeSpentShowsWhatIsUnattributed(t *testing.T) {
	r := explainLogs(t, logs{"cp1": {
		slowRead(0, 3000, "a"),
		request{20000, 22000, "PUT", aNode, "b"}.block(""),
		request{0, 90000, "GET", aPod + "/log", "tailer"}.block(`"Writing http response done"`),
	}})
	round := func(shares []explain.Share) string {
		shares = slices.Clone(shares)
		for i := range shares {
			shares[i].Duration = shares[i].Duration.Round(10 * time.Millisecond)
		}
		return fmt.Sprint(shares)
	}
	got := round(r.Time.ByClass) + round(r.Time.ByResource) + round(r.Time.ByClient)
	if want := "[{storage 3s} {unattributed 2s}][{pods 3s} {nodes 2s}][{a 3s} {b 2s}]"; got != want || r.Time.Requests != 2 {
		t.Errorf("%d requests: %s, want 2: %s", r.Time.Requests, got, want)
	}
}

func TestTheOutlierAmongStartupsIsMarked(t *testing.T) {
	boot := func(address string, from, listens int) []string {
		lines := strings.Join(append(start(from, listens), ready(listens+1000)), "\n")
		return []string{strings.ReplaceAll(lines, "192.0.2.9", address)}
	}
	r := explainLogs(t, logs{
		"cp1": boot("192.0.2.1", 0, 2000),
		"cp2": boot("192.0.2.2", 100, 14100),
		"cp3": boot("192.0.2.3", 200, 2700),
	})
	var marked []string
	for _, up := range r.Startups.Rows {
		for i, cell := range up.Phases {
			if cell.Outlier {
				marked = append(marked, fmt.Sprint(r.Startups.Phases[i], " ", cell.Duration))
			}
		}
	}
	if !slices.Equal(marked, []string{"install APIs 13.7s"}) {
		t.Errorf("outliers: %q; verdict: %q", marked, r.Verdict)
	}
}

func TestLogsOfSeparateClustersAreCalledSo(t *testing.T) {
	says := func(name string) bool {
		return strings.Contains(strings.Join(explainTestdata(t, name).Notes, " "), "5 separate clusters")
	}
	if !says("samples") || says("incidents/ha-07") {
		t.Errorf("the samples: %t; three nodes of one cluster: %t", says("samples"), says("incidents/ha-07"))
	}
}

// The counts are those of the three audit logs: see impactByAudit.
func TestTheBlastRadiusIsTheAuditLogs(t *testing.T) {
	r := explainTestdata(t, "incidents/ha-07")
	d := r.Diagnoses[0]
	all, statuses := impactByAudit(t, "ha-07", d.Start, d.End)
	if r.Traffic.Requests != all || !maps.Equal(d.Impact.Statuses, statuses) || d.Impact.Requests <= int64(d.Impact.Victims) {
		t.Errorf("%d requests, %+v; want %d and the statuses %v", r.Traffic.Requests, d.Impact.Statuses, all, statuses)
	}
}

func TestTheTimelineTellsAnIncidentInOrder(t *testing.T) {
	// A title can be a noun or a clause, so it stands by itself.
	const recovery = "Last sign: a slow disk under etcd's leader cp-2. Requests were quick"
	var got []string
	for _, m := range explainTestdata(t, "incidents/ha-07").Timeline {
		for _, words := range []string{"heartbeats late", "first slow sync", "elected", "kube-scheduler exited", recovery} {
			if strings.Contains(m.What, words) && m.Time.After(time.Date(2026, 12, 25, 15, 29, 48, 0, time.UTC)) {
				got = append(got, words)
			}
		}
	}
	// The injected delay grew from 0.25 s to 8 s; truth.json has the scheduler's exit.
	if want := []string{"heartbeats late", "elected", "first slow sync", "kube-scheduler exited", recovery}; len(got) != len(want) ||
		got[0] != want[0] || !slices.Equal(got[3:], want[3:]) {
		t.Errorf("the timeline has %q", got)
	}
}
