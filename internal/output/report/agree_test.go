package report

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/klogspan/klogspan/internal/explain"
	"github.com/klogspan/klogspan/internal/explain/facts"
	"github.com/klogspan/klogspan/internal/run/batch"
	"github.com/klogspan/klogspan/internal/traffic"
	"github.com/klogspan/klogspan/spans"
)

func recording(t *testing.T, name string) written {
	t.Helper()
	return read(t, batch.Job{Paths: []string{"../../../testdata/recordings/" + name}})
}

// 1.20 has blocks with no audit ID, and 1.34 has no blocks: most of its time is inferred.
var recordings = []string{"v1.20.3-default", "v1.29.4-default", "v1.34.3-default"}

func TestBarsAddUpToExplainsShares(t *testing.T) {
	for _, name := range recordings {
		page := recording(t, name)
		drawn, requests := map[string]float64{}, 0
		for _, r := range page.Rows {
			if r.Kind != spans.KindRequest || r.Cause == "" {
				continue
			}
			requests++
			for _, p := range r.Bar {
				drawn[string(p.Class)] += p.Length
			}
		}
		drawn[string(explain.Unattributed)] = drawn[""]
		spent := explain.Explain(page.facts).Time
		if requests != spent.Requests || requests == 0 {
			t.Errorf("%s: %d rows have a cause, and explain counts %d slow requests", name, requests, spent.Requests)
		}
		for _, share := range spent.ByClass {
			if math.Abs(drawn[share.Name]-millis(share.Duration)) > 1 {
				t.Errorf("%s: the bars have %v ms of %s, and explain %v", name, drawn[share.Name], share.Name, share.Duration)
			}
		}
	}
}

func TestEveryFindingHasAllItsRowsAndOneDiagnosis(t *testing.T) {
	for _, name := range recordings {
		page := recording(t, name)
		owners := make([]int, len(page.Findings))
		for _, d := range page.Diagnoses {
			for _, place := range d.Findings {
				owners[place]++
			}
		}
		for place, f := range page.Findings {
			if owners[place] != 1 || f.LeftOut != 0 || len(f.Rows) < f.Held {
				t.Errorf("%s: %q is in %d diagnoses, and has %d rows, with %d left out", name, f.Summary, owners[place], len(f.Rows), f.LeftOut)
			}
		}
	}
}

// countsOf adds up one number of a series's Counts.
func countsOf(s series, place int) (sum int64) {
	for _, counts := range s.Counts {
		sum += int64(counts[place])
	}
	return sum
}

func TestTalliesAreTops(t *testing.T) {
	page := recording(t, "v1.29.4-default")
	for key, tally := range map[traffic.Key]tally{traffic.Sender: page.Traffic.Users, traffic.Request: page.Traffic.Kinds} {
		got := map[string]string{}
		for _, s := range tally.Series {
			got[s.Name] = fmt.Sprint(countsOf(s, 1), countsOf(s, 2), countsOf(s, 3), countsOf(s, 4))
		}
		table := traffic.NewTable(page.facts.Traffic, traffic.Query{By: []traffic.Key{key}})
		if len(got) != len(table.Rows) {
			t.Errorf("%d series by %s, and top has %d rows", len(got), key, len(table.Rows))
		}
		for _, r := range table.Rows {
			if want := fmt.Sprint(r.Count, r.Failed, r.Throttled, r.Denied); got[r.Values[0]] != want {
				t.Errorf("%s: got %q, want %q", r.Values[0], got[r.Values[0]], want)
			}
		}
	}
}

func TestARowHasTheNameThatTopGivesItsRequest(t *testing.T) {
	page := recording(t, "v1.29.4-default")
	inTop := map[string]bool{}
	for _, s := range page.Traffic.Kinds.Series {
		inTop[s.Name] = true
	}
	for _, r := range page.Rows {
		if r.User != "" && !inTop[r.Name] {
			t.Errorf("top has no %q", r.Name)
		}
	}
}

func TestTalliesKeepEveryRequestWithinTheirLimits(t *testing.T) {
	const seconds = 3 * maxBuckets
	var set facts.Set
	for n := range seconds {
		kind := spans.RequestKind{User: fmt.Sprint("user-", n%(2*maxSeries)), Verb: "GET", Resource: "pods", Status: 200}
		row := spans.TallyRow{RequestKind: kind, Count: 1, Latencies: []time.Duration{time.Duration(n) * ms}}
		set.AddTally(&spans.Tally{Process: 1, Second: epoch.Add(time.Duration(n+2) * time.Second), Rows: []spans.TallyRow{row}})
	}
	users := newTraffic(set.Traffic, nil).Users
	var requests, covered int64
	for _, s := range users.Series {
		requests += countsOf(s, 1)
	}
	for _, bucket := range users.Buckets {
		covered += int64(bucket.End-bucket.Start) / 1000
	}
	if requests != seconds || covered != seconds || users.Step != 5000 || len(users.Series) != maxSeries+1 {
		t.Errorf("%d requests in %d series, over %d seconds in steps of %v ms", requests, len(users.Series), covered, users.Step)
	}
}

func TestOnlyAControlPlaneThatDoesNotWorkIsBroken(t *testing.T) {
	// A slow disk, a paused apiserver, a full etcd, and an etcd with no quorum.
	for name, want := range map[string]bool{"ha-07": false, "ha-13": false, "boot-10": true, "boot-16": true} {
		page := read(t, batch.Job{Paths: []string{"../../../testdata/incidents/" + name}})
		if got := page.Broken != nil; got != want {
			t.Errorf("%s is shown as broken: %v, want %v", name, got, want)
		}
	}
	const log = `I0314 09:26:53.205000       1 server.go:148] Version: v1.28.13
E0314 09:26:53.305000       1 run.go:74] "command failed" err="failed to create listener: failed to listen on 0.0.0.0:6443: listen tcp 0.0.0.0:6443: bind: address already in use"
`
	page := read(t, batch.Job{Paths: []string{"-"}, Stdin: strings.NewReader(log)})
	if page.Broken == nil || len(page.Broken.Attempts) != 1 || len(page.Broken.Lines) != 1 {
		t.Fatalf("a start that died is shown as %+v", page.Broken)
	}
	if a := page.Broken.Attempts[0]; a.Outcome != "died" || !strings.Contains(a.Error, "address already in use") {
		t.Errorf("the attempt is %+v", a)
	}
}
