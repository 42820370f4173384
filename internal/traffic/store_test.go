package traffic

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/klogspan/klogspan/spans"
)

var noon = time.Date(2025, time.March, 14, 12, 0, 0, 0, time.UTC)

func at(second int) time.Time { return noon.Add(time.Duration(second) * time.Second) }

func get(user string) spans.RequestKind {
	return spans.RequestKind{User: user, Verb: "GET", Resource: "pods", Status: 200}
}

func add(s *Store, second int, kind spans.RequestKind, latencies ...time.Duration) {
	row := spans.TallyRow{RequestKind: kind, Count: max(1, len(latencies)), Latencies: latencies}
	s.Add(&spans.Tally{Process: 1, Kind: spans.LogAudit, Second: at(second), Rows: []spans.TallyRow{row}})
}

func countsBy(s *Store, q Query) map[string]int64 {
	counts := map[string]int64{}
	for _, row := range NewTable(s, q).Rows {
		counts[strings.Join(row.Values, " ")] = row.Count
	}
	return counts
}

// Requests come in any order, and the store is squeezed at any moment.
func TestWideningLosesNoRequestAndNoAccuracy(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var s Store
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		seconds := rapid.SampledFrom([]int{10, 4000, 3_000_000}).Draw(t, "seconds")
		byUser, bySecond := map[string][]time.Duration{}, map[int]int64{}
		for range rapid.IntRange(1, 300).Draw(t, "tallies") {
			user, second := fmt.Sprint("u", random.IntN(3)), random.IntN(seconds)
			latencies := make([]time.Duration, 1+random.IntN(40))
			for i := range latencies {
				latencies[i] = time.Duration(math.Exp(10 + 14*random.Float64()))
			}
			add(&s, second, get(user), latencies...)
			byUser[user] = append(byUser[user], latencies...)
			bySecond[second] += int64(len(latencies))
			if random.IntN(20) == 0 {
				s.detail.widen()
			}
		}
		for _, row := range NewTable(&s, Query{By: []Key{User}}).Rows {
			want := slices.Sorted(slices.Values(byUser[row.Values[0]]))
			quick, _ := slices.BinarySearch(want, 500*time.Millisecond)
			if row.Count != int64(len(want)) || row.Max != want[len(want)-1] || row.Slow != int64(len(want)-quick) {
				t.Fatalf("%v has %+v, of %d requests", row.Values, row.Figures, len(want))
			}
			for _, share := range []float64{0.5, 0.99} {
				exact := want[int(math.Ceil(share*float64(len(want))))-1]
				if got := row.Quantile(share); (got - exact).Abs() > exact/100 {
					t.Fatalf("the quantile %v is %v, want %v", share, got, exact)
				}
			}
		}
		inBuckets := map[[2]int]int64{}
		for c := range s.Cells(time.Time{}, time.Time{}) {
			from := int(c.Start.Sub(noon).Seconds())
			inBuckets[[2]int{from, from + int(c.Width.Seconds())}] += c.Count
		}
		for bucket, got := range inBuckets {
			for second, n := range bySecond {
				if bucket[0] <= second && second < bucket[1] {
					got -= n
				}
			}
			if got != 0 {
				t.Fatalf("the bucket %v is out by %d", bucket, got)
			}
		}
	})
}

func liveBytes() int64 {
	var m runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&m)
	return int64(m.HeapAlloc)
}

func TestAMonthFitsAndItsLastMinutesAreBySecond(t *testing.T) {
	const month, step = 30 * 86400, 17
	before := liveBytes()
	var s Store
	for second := 0; second < month; second += step {
		add(&s, second, get(fmt.Sprint("u", second%50)), time.Millisecond)
	}
	if used := liveBytes() - before; used > defaultBudget*5/4 {
		t.Errorf("it takes %d MiB", used>>20)
	}
	if got := NewTable(&s, Query{}).Total.Count; got != (month+step-1)/step {
		t.Errorf("it has %d requests", got)
	}
	for c := range s.Cells(at(month-3600), time.Time{}) {
		if c.Width != time.Second {
			t.Fatalf("a bucket of the last hour is %v wide", c.Width)
		}
	}
	if notes := strings.Join(s.Coverage(), " "); !strings.Contains(notes, "older requests are kept in steps") {
		t.Errorf("it says only: %s", notes)
	}
}

func TestOnlyTheRarestNamesOfTheMostVariedFieldAreFolded(t *testing.T) {
	const n = 2 * MostKinds
	for _, varied := range []Key{User, Namespace} {
		var s Store
		for i := range n {
			kind := get("scanner")
			kind.Namespace = "shop"
			*map[Key]*string{User: &kind.User, Namespace: &kind.Namespace}[varied] = fmt.Sprint("rare-", i)
			add(&s, i/500, kind)
			if i%100 == 0 {
				add(&s, i/500, get("steady"))
			}
		}
		users, rows := countsBy(&s, Query{By: []Key{User}}), countsBy(&s, Query{By: []Key{varied}})
		if users["steady"] != n/100 || varied == Namespace && users["scanner"] != n {
			t.Errorf("by %s: steady has %d, and scanner %d", varied, users["steady"], users["scanner"])
		}
		if len(rows) > MostKinds || rows[Others] < n-MostKinds || !s.folded || NewTable(&s, Query{}).Total.Count != n+n/100 {
			t.Errorf("by %s: there are %d rows, and %d requests were folded", varied, len(rows), rows[Others])
		}
	}
}

func TestForgettingKeepsAWindow(t *testing.T) {
	var s Store
	for second := range 1000 {
		add(&s, second, get(fmt.Sprint("u", second)))
		s.Forget(at(second - 9))
	}
	start, end := s.Range()
	if users := countsBy(&s, Query{By: []Key{User}}); len(users) != 10 || users["u990"] != 1 || !start.Equal(at(990)) || !end.Equal(at(1000)) {
		t.Errorf("from %v to %v it has %v", start, end, users)
	}
	if len(s.detail.keys.list) > 20 {
		t.Errorf("it still knows %d kinds", len(s.detail.keys.list))
	}
	s.Forget(at(1000))
	if !s.Empty() || len(NewSeries(&s, Query{}, 10).Points) > 1 || FindSurge(&s, Query{}) != nil {
		t.Error("it is not empty")
	}
}

func TestFiltersAndSorting(t *testing.T) {
	var s Store
	add(&s, 0, spans.RequestKind{User: "system:node:a", Verb: "LIST", Resource: "pods", Status: 200, Unpaginated: true}, 2*time.Second)
	add(&s, 0, spans.RequestKind{User: "ada", Verb: "GET", Group: "metrics.k8s.io", Resource: "pods", Status: 503}, 1, 1, 3*time.Second)
	add(&s, 9, spans.RequestKind{User: "a.a", Verb: "PUT", Group: "apps", Resource: "deployments", Subresource: "scale", Status: 429}, 1, 1)
	list, metrics, scale := "LIST pods", "GET pods.metrics.k8s.io", "PUT deployments/scale"
	for text, want := range map[string][]string{
		"verb=list": {list}, "status=429,5XX": {metrics, scale}, "user!=system:*": {metrics, scale},
		"user=a.a": {scale}, "paging=unpaginated": {list}, "group=": {list}, "resource=pod": nil,
	} {
		filter, err := ParseFilter(text)
		got := slices.Sorted(maps.Keys(countsBy(&s, Query{By: []Key{Request}, Where: []Filter{filter}})))
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%s gives %q, %v", text, got, err)
		}
	}
	for sort, want := range map[string]string{"": metrics, "p50": list, "throttled": scale, "request": metrics} {
		table := NewTable(&s, Query{By: []Key{Request}, Sort: sort, Limit: 1})
		first := table.Rows[0]
		if first.Values[0] != want || table.MoreRows != 2 || table.MoreRequests+first.Count != 6 || first.PerSecond != float64(first.Count)/10 {
			t.Errorf("sorted by %q, it has %+v", sort, first)
		}
		if first.MissesObjective() != (want == metrics) {
			t.Errorf("%s is judged by %v", want, first.Objective)
		}
	}
}

func TestASurgeIsFoundWithItsSender(t *testing.T) {
	for _, flood := range []struct{ seconds, rate int }{{30, 100}, {3, 1000}, {30, 15}} {
		var s Store
		for second := range 100 {
			add(&s, second, get("steady"), make([]time.Duration, 10)...)
			if 40 <= second && second < 40+flood.seconds && second != 50 {
				add(&s, second, get("flooder"), make([]time.Duration, flood.rate)...)
			}
		}
		got := FindSurge(&s, Query{})
		if flood.rate != 100 {
			if got != nil {
				t.Errorf("%+v is taken for %+v", flood, got)
			}
			continue
		}
		if got == nil || !got.Start.Equal(at(40)) || !got.End.Equal(at(70)) || got.Client != "flooder" || got.Usual != 10 || got.Share != 2900.0/3200 {
			t.Errorf("got %+v", got)
		}
	}
}
