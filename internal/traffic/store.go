// Package traffic keeps the counts of all requests by time, in bounded memory,
// and makes tables of them. It does no I/O.
//
// A request counts at the moment when it ended. Time is cut into buckets of one
// second. When memory runs short the oldest buckets are merged into wider ones,
// and when there are too many kinds of request the rarest names become Others.
// Neither changes a total.
package traffic

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"time"

	"go.opentelemetry.io/otel/attribute"

	"github.com/klogspan/klogspan/spans"
)

// defaultBudget keeps a run under 128 MiB, with the table of kinds and Go's habit
// of doubling the heap.
const defaultBudget = 20 << 20

// A Store holds tallies. The zero value is empty and ready to use. It is not
// safe for concurrent use.
type Store struct {
	// Budget is the bytes that its buckets may take. Zero means 20 MiB, which goes
	// with MostKinds; a smaller budget has fewer kinds in proportion.
	Budget int

	// detail has a cell for each kind of request. totals has one for each status,
	// so it is smaller and keeps single seconds for longer.
	detail, totals timeline
	logs           map[int]Log
	// first and last are the earliest and latest seconds with a request, in Unix time.
	first, last int64
	// folded is true once any name has been replaced by Others.
	folded bool

	// These are room for Add. A cell of byStatus has a status as its key.
	row      cell
	byStatus []cell
}

// A Log says where some of a Store's requests were read.
type Log struct {
	Process  int
	Resource attribute.Set
	Kind     spans.LogKind
}

// A Cell counts the requests of one kind that ended in one bucket of time, in one log.
type Cell struct {
	// Width is one second unless the bucket has been merged with others. A cell
	// never reaches outside the Store's Range.
	Start   time.Time
	Width   time.Duration
	Process int
	// The kind is shared between cells, and must not be changed.
	*spans.RequestKind
	Figures

	latencies *latencies
}

// Add counts a tally, which it does not keep. Tallies may come in any order.
func (s *Store) Add(t *spans.Tally) {
	if len(t.Rows) == 0 {
		return
	}
	second := t.Second.Unix()
	if s.Empty() {
		s.logs, s.first, s.last = map[int]Log{}, second, second
	}
	s.first, s.last = min(s.first, second), max(s.last, second)
	s.logs[t.Process] = Log{Process: t.Process, Resource: t.Resource, Kind: t.Kind}

	s.detail.makeRoom(second, len(t.Rows))
	row := &s.row
	for i := range t.Rows {
		kind := &t.Rows[i].RequestKind
		row.set(&t.Rows[i])
		s.detail.add(second, key{t.Process, *kind}, row)
		s.ofStatus(kind.Status).merge(row)
	}
	for i := range s.byStatus {
		sum := &s.byStatus[i]
		s.totals.add(second, key{t.Process, spans.RequestKind{Status: int(sum.key)}}, sum)
	}
	s.byStatus = s.byStatus[:0]
	budget := cmp.Or(s.Budget, defaultBudget)
	share := float64(budget) / defaultBudget
	s.folded = s.detail.shrink(budget*7/10, share) || s.folded
	s.totals.shrink(budget*3/10, share)
}

func (s *Store) ofStatus(status int) *cell {
	i := slices.IndexFunc(s.byStatus, func(c cell) bool { return c.key == int32(status) })
	if i < 0 {
		i, s.byStatus = len(s.byStatus), append(s.byStatus, cell{key: int32(status)})
	}
	return &s.byStatus[i]
}

// Forget drops the buckets that end at or before a time.
func (s *Store) Forget(before time.Time) {
	s.detail.forget(before.Unix())
	s.totals.forget(before.Unix())
	if len(s.detail.buckets) == 0 || len(s.totals.buckets) == 0 {
		*s = Store{Budget: s.Budget}
		return
	}
	s.first = max(s.first, min(s.detail.buckets[0].start, s.totals.buckets[0].start))
	maps.DeleteFunc(s.logs, func(process int, _ Log) bool {
		return !s.totals.keys.hasProcess(process) && !s.detail.keys.hasProcess(process)
	})
}

// Empty reports whether the Store has no request. A nil Store has none.
func (s *Store) Empty() bool { return s == nil || len(s.logs) == 0 }

// Range returns the start of the first second with a request, and the end of
// the last. Both are zero if there is none.
func (s *Store) Range() (start, end time.Time) {
	if s.Empty() {
		return time.Time{}, time.Time{}
	}
	return time.Unix(s.first, 0).UTC(), time.Unix(s.last+1, 0).UTC()
}

// Logs lists the logs that had requests, by rising Process.
func (s *Store) Logs() []Log {
	if s.Empty() {
		return nil
	}
	return slices.SortedFunc(maps.Values(s.logs), func(a, b Log) int { return a.Process - b.Process })
}

// Cells yields the cells whose buckets overlap the time from start up to end,
// oldest first. A zero time sets no limit. The Store must not change meanwhile.
func (s *Store) Cells(start, end time.Time) iter.Seq[Cell] {
	return func(yield func(Cell) bool) {
		if !s.Empty() {
			s.walk(&s.detail, start, end, yield)
		}
	}
}

// Totals is like Cells, but of a request's kind it keeps only the Status. Its
// buckets stay one second wide for much longer.
func (s *Store) Totals(start, end time.Time) iter.Seq[Cell] {
	return func(yield func(Cell) bool) {
		if !s.Empty() {
			s.walk(&s.totals, start, end, yield)
		}
	}
}

func (s *Store) walk(t *timeline, start, end time.Time, yield func(Cell) bool) {
	buckets := t.buckets
	if !start.IsZero() {
		buckets = buckets[t.firstEndingAfter(start.Unix()):]
	}
	for _, b := range buckets {
		from, to := max(b.start, s.first), min(b.end(), s.last+1)
		out := Cell{Start: time.Unix(from, 0).UTC(), Width: time.Duration(to-from) * time.Second}
		if !end.IsZero() && !out.Start.Before(end) {
			return
		}
		for i := range b.cells {
			c := &b.cells[i]
			k := t.keys.list[c.key]
			out.Process, out.RequestKind, out.Figures, out.latencies = k.process, &k.RequestKind, c.Figures, &c.latencies
			if !yield(out) {
				return
			}
		}
	}
}
