package backlog

import (
	"cmp"
	"slices"

	"github.com/klogspan/klogspan/converter/internal/record"
)

// runSize is how much text is sorted in memory at a time.
const runSize = 8 << 20

// OutOfOrder reports whether Arrange would have work to do. unordered says
// that the records come from a source that promises no order.
func (q *Queue) OutOfOrder(unordered bool) bool {
	return q.order.newestFirst() || q.order.shuffled(unordered)
}

// Arrange puts the waiting records in order of time, and reports whether any
// were out of it.
func (q *Queue) Arrange(unordered bool) bool {
	seen := q.order
	q.order = order{}
	reversed := seen.newestFirst()
	if reversed {
		q.reverse()
		seen.rises, seen.falls, seen.leaps = seen.falls, seen.rises, 0
	}
	if !seen.shuffled(unordered) {
		return reversed
	}
	q.sort(nil)
	return true
}

// GoesBack reports whether the records' times go back by more than jitter.
func (q *Queue) GoesBack() bool { return q.order.leaps > 0 || q.order.newestFirst() }

// SortBy puts the waiting records in order of the instants that date gives them,
// in Unix nanoseconds. Each record keeps that as its Instant.
func (q *Queue) SortBy(date func(*record.Record) int64) {
	q.order = order{}
	q.sort(date)
}

// reverse leaves alone the chunk being read, whose turn has come already.
func (q *Queue) reverse() {
	q.seal()
	chunks := q.chunks
	q.chunks = nil
	var records []record.Record
	var row []record.Record // the lines of one row, last first, which keep their order
	pushRow := func() {
		for i := len(row) - 1; i >= 0; i-- {
			q.pushRecord(&row[i])
		}
		row = row[:0]
	}
	for i := len(chunks) - 1; i >= 0; i-- {
		records = records[:0]
		for text := q.load(chunks[i]); text != ""; {
			records = append(records, record.Record{})
			text = cutRecord(text, &records[len(records)-1])
		}
		chunks[i] = chunk{}
		for j := len(records) - 1; j >= 0; j-- {
			row = append(row, records[j])
			if !records[j].SameRow {
				pushRow()
			}
		}
		q.spillIfLarge()
	}
	pushRow()
}

func (q *Queue) spillIfLarge() {
	if q.inMemory > runSize {
		q.Spill()
	}
}

// sort is a stable merge sort, in runs that fit in memory.
func (q *Queue) sort(date func(*record.Record) int64) {
	var runs []*Queue
	for q.Peek() != nil {
		if len(runs) > 0 {
			runs[len(runs)-1].Spill()
		}
		runs = append(runs, q.sortedRun(date))
	}
	for {
		var first *Queue
		for _, run := range runs {
			r := run.Peek()
			if r != nil && (first == nil || sortKey(r) < sortKey(first.Peek())) {
				first = run
			}
		}
		if first == nil {
			return
		}
		q.pushRecord(first.Peek())
		first.Pop()
		q.spillIfLarge()
	}
}

func (q *Queue) sortedRun(date func(*record.Record) int64) *Queue {
	const overhead = 128 // of a Record in memory
	var records []record.Record
	var last int64
	for size := 0; size < runSize && q.Peek() != nil; q.Pop() {
		r := *q.Peek()
		if r.Kind == record.Tick && r.Stamp == 0 {
			continue // it stood for its neighbours, which are about to change
		}
		if date != nil {
			r.Instant = date(&r)
		}
		if sortKey(&r) == 0 {
			r.Stamp = last
		}
		last = sortKey(&r)
		records = append(records, r)
		size += overhead + len(r.Text)
	}
	slices.SortStableFunc(records, func(a, b record.Record) int { return cmp.Compare(sortKey(&a), sortKey(&b)) })
	run := NewQueue(q.store)
	for i := range records {
		run.pushRecord(&records[i])
	}
	return run
}
