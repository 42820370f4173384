package compare

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/traffic"
	"github.com/klogspan/klogspan/spans"
)

// A change is made to the nth request of one kind.
type change func(n int, kind *spans.RequestKind, took *time.Duration)

// sample draws a minute of 40 kinds of request, from 2,000 of one down to one or
// two. Their latencies have a long tail, and one in 200 fails.
func sample(seed uint64, resource string, changed change) Side {
	random, store := rand.New(rand.NewPCG(seed, 0)), new(traffic.Store)
	for k := range 40 {
		for n := range int(2000 / float64((k+1)*(k+1)) * (0.8 + 0.4*random.Float64())) {
			kind := spans.RequestKind{User: fmt.Sprint("u", k%5), Verb: "GET", Resource: fmt.Sprint("r", k), Status: 200}
			took := time.Duration(float64(k+1) * 4e5 * math.Exp(0.8*random.NormFloat64()))
			if random.IntN(200) == 0 {
				kind.Status = 500
			}
			if kind.Resource == resource {
				changed(n, &kind, &took)
			}
			row := spans.TallyRow{RequestKind: kind, Count: 1, Latencies: []time.Duration{took}}
			store.Add(&spans.Tally{Second: time.Unix(1e9+random.Int64N(60), 0), Rows: []spans.TallyRow{row}})
		}
	}
	return Side{Store: store}
}

func described(r *Result, verdict Verdict) []string {
	var list []string
	for _, c := range r.Changes {
		if c.Verdict == verdict {
			list = append(list, fmt.Sprint(c.Name, " ", c.Measure))
		}
	}
	return list
}

func TestSamplesOfTheSameTrafficDoNotDiffer(t *testing.T) {
	before := sample(0, "", nil)
	for seed := range uint64(40) {
		after := sample(seed+1, "", nil)
		if r := Compare(before, after); len(r.Changes) > 0 || !r.Comparable {
			t.Fatalf("seed %d gives %+v", seed, r.Changes)
		}
		before = after
	}
}

func TestWhatIsARegression(t *testing.T) {
	fourTimes := func(_ int, _ *spans.RequestKind, took *time.Duration) { *took *= 4 }
	stall := func(requests int) change {
		return func(n int, _ *spans.RequestKind, took *time.Duration) {
			if n < requests {
				*took = 3 * time.Second
			}
		}
	}
	refuse := func(requests, status int) change {
		return func(n int, kind *spans.RequestKind, _ *time.Duration) {
			if n < requests {
				kind.Status = status
			}
		}
	}
	for name, c := range map[string]struct {
		resource string
		change
		want []string
	}{
		"the busiest kind is four times as slow": {"r0", fourTimes, []string{"GET r0 p50_ms"}},
		"so is one of 55 requests":               {"r5", fourTimes, []string{"GET r5 p50_ms"}},
		"so is one of 5 requests":                {"r19", fourTimes, nil},
		"a third slower":                         {"r0", func(_ int, _ *spans.RequestKind, took *time.Duration) { *took += *took / 3 }, nil},
		"many stall":                             {"r1", stall(50), []string{"GET r1 p99_ms"}},
		"a handful stall":                        {"r3", stall(5), nil},
		"many are throttled":                     {"r1", refuse(100, 429), []string{"GET r1 failed_share", "u1 failed_share"}},
		"many are denied":                        {"r1", refuse(30, 403), []string{"GET r1 denied_share", "u1 denied_share"}},
		"a handful fail":                         {"r19", refuse(5, 500), nil},
		"many are not found":                     {"r1", refuse(300, 404), nil},
	} {
		for seed := range uint64(5) {
			before, after := sample(seed, "", nil), sample(seed+100, c.resource, c.change)
			worse, better := described(Compare(before, after), Regression), described(Compare(after, before), Improvement)
			slices.Sort(worse)
			slices.Sort(better)
			if !slices.Equal(worse, c.want) || !slices.Equal(better, c.want) {
				t.Errorf("%s, seed %d: the regressions are %q, and the other way the improvements are %q", name, seed, worse, better)
			}
		}
	}
}

func TestANewClientIsAChangeAndNoRegression(t *testing.T) {
	r := Compare(sample(1, "", nil), sample(2, "r1", func(_ int, kind *spans.RequestKind, _ *time.Duration) { kind.User = "stranger" }))
	if len(r.New()) != 1 || r.New()[0].Name != "stranger" || len(r.Gone()) != 0 || r.Count(Regression) > 0 {
		t.Errorf("new: %v, gone: %v, changes: %+v", r.New(), r.Gone(), r.Changes)
	}
	if !slices.Contains(described(r, Changed), "stranger per_second") {
		t.Errorf("the changes are %q", described(r, Changed))
	}
}

func verdictOf(before, after Side) Verdict {
	before.Store, after.Store = new(traffic.Store), new(traffic.Store)
	r := Compare(before, after)
	if len(r.Changes) == 0 {
		return ""
	}
	return r.Changes[0].Verdict
}

func TestStartups(t *testing.T) {
	side := func(seconds ...time.Duration) (s Side) {
		for _, n := range seconds {
			s.Startups = append(s.Startups, Startup{"caches": n * time.Second})
		}
		return s
	}
	for i, c := range []struct {
		before, after Side
		want          Verdict
	}{
		{side(3, 4), side(30), Regression}, {side(30), side(3, 4), Improvement}, {side(3), side(7), Changed},
		{side(3, 28), side(30), ""}, {side(3, 60), side(30), ""}, {side(40), side(55), ""}, {side(), side(30), ""},
	} {
		if got := verdictOf(c.before, c.after); got != c.want {
			t.Errorf("case %d is %q, want %q", i, got, c.want)
		}
	}
}

func TestDiagnoses(t *testing.T) {
	side := func(cause k8s.RootCause, severity k8s.Harm) Side {
		return Side{Judged: true, Diagnoses: []Diagnosis{{RootCause: cause, Severity: severity}}}
	}
	healthy := Side{Judged: true}
	for i, c := range []struct {
		before, after Side
		want          Verdict
	}{
		{healthy, side("etcd-disk", k8s.Degraded), Regression}, {healthy, side("etcd-disk", k8s.Minor), Changed},
		{side("storage", k8s.Degraded), side("storage", k8s.Failing), Changed}, {side("storage", k8s.Degraded), side("kms", k8s.Failing), Regression},
		{side("storage", k8s.Minor), side("storage", k8s.Failing), Regression}, {side("storage", k8s.Failing), healthy, Improvement},
		{side("storage", k8s.Failing), side("etcd-disk", k8s.Failing), Changed}, {side("kms", k8s.Failing), side("kms", k8s.Failing), ""},
		{healthy, Side{Judged: true, Diagnoses: []Diagnosis{{RootCause: "storage", Severity: k8s.Failing, IsHandful: true}}}, Changed},
		{Side{}, side("kms", k8s.Failing), ""},
		{side("storage", k8s.Degraded), side("unknown", k8s.Failing), Changed},
		// A fault that a cluster has always had does not hide a new one.
		{side("aggregated-api", k8s.Failing), side("etcd-network", k8s.Degraded), Regression},
	} {
		if got := verdictOf(c.before, c.after); got != c.want {
			t.Errorf("case %d is %q, want %q", i, got, c.want)
		}
	}
}

func TestAnEpisodeBelongsToEachSideThatHasAGoodPartOfIt(t *testing.T) {
	at := func(second int64) time.Time { return time.Unix(1e9+second, 0) }
	before, after := Side{Query: traffic.Query{End: at(0)}}, Side{Query: traffic.Query{Start: at(0)}}
	for episode, want := range map[[2]int64][2]bool{{-1, 30}: {false, true}, {-30, 1}: {true, false}, {-30, 10}: {true, true}, {0, 0}: {false, true}} {
		start, end := at(episode[0]), at(episode[1])
		if got := [2]bool{before.holds(start, end), after.holds(start, end)}; got != want {
			t.Errorf("%v is on the sides %v", episode, got)
		}
	}
}
