package traffic

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/spans"
)

// A Query says which table to make.
type Query struct {
	// By makes a row for each combination of these keys' values.
	By    []Key
	Where []Filter
	// Start and End, if set, narrow the time. They move out to the edges of buckets.
	Start, End time.Time
	// Sort names one of Sorts, to put the largest first, or one of By, to go by
	// its values. Empty means "requests".
	Sort string
	// Limit is the most rows to keep, or 0 for all.
	Limit int
	// Servers is from ServerNames.
	Servers map[int]string
}

// A Table holds figures about the requests that pass a query's filters.
type Table struct {
	By         []Key
	Start, End time.Time
	Total      Row
	Rows       []*Row
	// MoreRows counts the rows past the limit, and MoreRequests their requests.
	MoreRows     int
	MoreRequests int64
}

// A Row holds the figures of the requests that share its Values.
type Row struct {
	// Values has one for each of the table's keys.
	Values []string
	Summary
	PerSecond float64
	// Peak is the most requests in a second, and PeakAt its start. Where buckets
	// are wider, it is the mean of the busiest.
	Peak   float64
	PeakAt time.Time
	// Objective is the p99 that Kubernetes allows, or 0 unless all of the row's
	// requests have the same one.
	Objective time.Duration

	// The bucket that is being added up, and its requests so far.
	bucket   time.Time
	inBucket int64
}

// figures holds what a table can be sorted by.
var figures = map[string]func(*Row) float64{
	"requests":  func(r *Row) float64 { return float64(r.Count) },
	"peak":      func(r *Row) float64 { return r.Peak },
	"p50":       func(r *Row) float64 { return float64(r.Quantile(0.5)) },
	"p99":       func(r *Row) float64 { return float64(r.Quantile(0.99)) },
	"max":       func(r *Row) float64 { return float64(r.Max) },
	"time":      func(r *Row) float64 { return float64(r.Sum) },
	"slow":      func(r *Row) float64 { return float64(r.Slow) },
	"failed":    func(r *Row) float64 { return float64(r.Failed) },
	"throttled": func(r *Row) float64 { return float64(r.Throttled) },
	"denied":    func(r *Row) float64 { return float64(r.Denied) },
}

// Sorts lists the figures that a table can be sorted by.
var Sorts = []string{"requests", "peak", "p50", "p99", "max", "time", "slow", "failed", "throttled", "denied"}

// Check reports a query that cannot be answered.
func (q *Query) Check() error {
	if q.Sort != "" && figures[q.Sort] == nil && !slices.Contains(q.By, Key(q.Sort)) {
		return fmt.Errorf("cannot sort by %q: use one of the table's keys, or %s", q.Sort, List(Sorts))
	}
	return nil
}

// NewTable answers a query that has passed Check.
func NewTable(s *Store, q Query) *Table {
	t := &Table{By: q.By}
	t.Start, t.End = s.rangeWithin(q.Start, q.End)
	byValues := map[string]*Row{}
	rowOf := cached(&q, func(c Cell) *Row {
		values := make([]string, len(q.By))
		for i, key := range q.By {
			values[i] = key.Of(c.RequestKind, q.Servers[c.Process])
		}
		id := fmt.Sprintf("%q", values)
		if byValues[id] == nil {
			byValues[id] = &Row{Values: values}
			t.Rows = append(t.Rows, byValues[id])
		}
		return byValues[id]
	})
	for c := range s.Cells(q.Start, q.End) {
		if row := rowOf(c); row != nil {
			row.add(c)
			t.Total.add(c)
		}
	}
	seconds := max(1, t.End.Sub(t.Start).Seconds())
	t.Total.PerSecond = float64(t.Total.Count) / seconds
	for _, row := range t.Rows {
		row.PerSecond = float64(row.Count) / seconds
	}
	t.sort(q.Sort)
	t.Cut(q.Limit)
	return t
}

// cached calls find once for each kind of request that passes the query's
// filters. For the others it gives the zero value.
func cached[T any](q *Query, find func(Cell) T) func(Cell) T {
	known := map[*spans.RequestKind]T{}
	return func(c Cell) T {
		found, ok := known[c.RequestKind]
		if ok {
			return found
		}
		refuses := func(f Filter) bool { return !f.Matches(f.Key.Of(c.RequestKind, q.Servers[c.Process])) }
		if !slices.ContainsFunc(q.Where, refuses) {
			found = find(c)
		}
		known[c.RequestKind] = found
		return found
	}
}

func (r *Row) add(c Cell) {
	if r.Count == 0 {
		r.Objective = objectiveOf(c.RequestKind)
	} else if r.Objective != objectiveOf(c.RequestKind) {
		r.Objective = 0
	}
	r.Add(c)
	if !c.Start.Equal(r.bucket) {
		r.bucket, r.inBucket = c.Start, 0
	}
	r.inBucket += c.Count
	if rate := float64(r.inBucket) / c.Width.Seconds(); rate > r.Peak {
		r.Peak, r.PeakAt = rate, c.Start
	}
}

func objectiveOf(k *spans.RequestKind) time.Duration {
	if k.LongRunning || !IsResource(k) {
		return 0
	}
	return k8s.LatencyObjective(k.Verb)
}

// MissesObjective reports whether the row's p99 is more than Kubernetes allows.
func (r *Row) MissesObjective() bool { return r.Objective > 0 && r.Quantile(0.99) > r.Objective }

// IsFolded reports whether the row stands for names that were too rare to keep.
func (r *Row) IsFolded() bool {
	return slices.ContainsFunc(r.Values, func(value string) bool { return strings.Contains(value, Others) })
}

func (t *Table) sort(by string) {
	ranks := make(map[*Row]float64, len(t.Rows))
	if figure := figures[cmp.Or(by, "requests")]; figure != nil {
		for _, row := range t.Rows {
			ranks[row] = figure(row)
		}
	}
	column := slices.Index(t.By, Key(by))
	slices.SortFunc(t.Rows, func(a, b *Row) int {
		order := cmp.Compare(ranks[b], ranks[a])
		if column >= 0 {
			order = cmp.Compare(a.Values[column], b.Values[column])
		}
		return cmp.Or(order, cmp.Compare(b.Count, a.Count), slices.Compare(a.Values, b.Values))
	})
}

// Cut keeps the first rows, and counts the rest. A limit of 0 keeps all.
func (t *Table) Cut(limit int) {
	if limit <= 0 || limit >= len(t.Rows) {
		return
	}
	for _, row := range t.Rows[limit:] {
		t.MoreRows++
		t.MoreRequests += row.Count
	}
	t.Rows = t.Rows[:limit]
}

// Within returns the query for the requests of one row of q's table.
func (q Query) Within(row *Row) Query {
	where := slices.Clone(q.Where)
	for i, key := range q.By {
		where = append(where, Is(key, row.Values[i]))
	}
	return Query{Where: where, Start: q.Start, End: q.End, Servers: q.Servers}
}

// rangeWithin narrows the Store's Range to the buckets that overlap a time.
func (s *Store) rangeWithin(start, end time.Time) (first, last time.Time) {
	first, last = s.Range()
	if s.Empty() {
		return first, last
	}
	if start.After(first) {
		first, _ = s.BucketAt(start)
	}
	if !end.IsZero() && end.Before(last) {
		_, last = s.BucketAt(end.Add(-time.Nanosecond))
	}
	if last.Before(first) {
		return first, first
	}
	return first, last
}

// BucketAt returns the start and the end of the bucket of Cells that a time falls in.
func (s *Store) BucketAt(at time.Time) (start, end time.Time) {
	level := s.detail.levelAt(at.Unix())
	from := roundDown(at.Unix(), level)
	to := from + widths[level]
	if s.first <= at.Unix() && at.Unix() <= s.last {
		from, to = max(from, s.first), min(to, s.last+1)
	}
	return time.Unix(from, 0).UTC(), time.Unix(to, 0).UTC()
}
