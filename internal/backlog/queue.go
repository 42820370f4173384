package backlog

import (
	"time"

	"github.com/klogspan/klogspan/internal/record"
)

// chunkSize is small because a bundle has thousands of logs, and merging them
// needs a chunk of each in memory.
const chunkSize = 16 << 10

// A Queue holds one writer's records, first in, first out.
type Queue struct {
	store    *Store
	chunks   []chunk
	tail     []byte // the chunk being written
	reading  string // the rest of the chunk being read
	head     record.Record
	hasHead  bool
	inMemory int

	order order
}

// A chunk is in memory, or else at offset in the scratch space.
type chunk struct {
	data   string
	offset int64
	size   int
}

// NewQueue returns an empty queue.
func NewQueue(store *Store) *Queue { return &Queue{store: store} }

// Push adds r, with a copy of text as its Text.
func (q *Queue) Push(r *record.Record, text []byte) {
	q.order.observe(r)
	q.grew(appendRecord(q.tail, r, text))
}

func (q *Queue) pushRecord(r *record.Record) { q.grew(appendRecord(q.tail, r, r.Text)) }

func (q *Queue) grew(tail []byte) {
	q.account(len(tail) - len(q.tail))
	if q.tail = tail; len(tail) >= chunkSize {
		q.seal()
	}
}

func (q *Queue) account(size int) {
	q.inMemory += size
	q.store.inMemory.Add(int64(size))
}

func (q *Queue) seal() {
	if len(q.tail) > 0 {
		q.chunks = append(q.chunks, chunk{data: string(q.tail), size: len(q.tail)})
		q.tail = q.tail[:0]
	}
}

// InMemory returns the bytes of the records that wait in memory.
func (q *Queue) InMemory() int { return q.inMemory }

// Spill moves the waiting records to the scratch space, if there is any.
func (q *Queue) Spill() {
	q.seal()
	q.tail = nil
	first := len(q.chunks)
	for first > 0 && q.chunks[first-1].data != "" {
		first--
	}
	for i := first; i < len(q.chunks); i++ {
		c := &q.chunks[i]
		offset, ok := q.store.write([]byte(c.data))
		if !ok {
			return
		}
		c.data, c.offset = "", offset
		q.account(-c.size)
	}
}

// Empty reports whether no record waits.
func (q *Queue) Empty() bool {
	return !q.hasHead && q.reading == "" && len(q.chunks) == 0 && len(q.tail) == 0
}

// Peek returns the first record, which is valid until Pop, or nil.
func (q *Queue) Peek() *record.Record {
	for !q.hasHead {
		if q.reading != "" {
			q.reading, q.hasHead = cutRecord(q.reading, &q.head), true
			break
		}
		if len(q.chunks) == 0 {
			if q.seal(); len(q.chunks) == 0 {
				return nil
			}
		}
		q.reading = q.load(q.chunks[0])
		q.chunks[0] = chunk{}
		q.chunks = q.chunks[1:]
	}
	return &q.head
}

// Pop drops the record that Peek returned.
func (q *Queue) Pop() { q.hasHead = false }

// load takes a chunk out of the count of memory, and returns its records.
func (q *Queue) load(c chunk) string {
	if c.data == "" {
		return string(q.store.read(c.offset, c.size))
	}
	q.account(-c.size)
	return c.data
}

// order counts the steps in time between neighbouring records.
type order struct {
	last             int64
	lastStamped      bool
	rises, falls     int
	stamped, longest int // records with a stamp, and falls that are no mere jitter
}

// jitter is how far lines of one log can be out of order.
const jitter = 2 * time.Second

func (o *order) observe(r *record.Record) {
	at, stamped := sortKey(r), true
	if at != 0 {
		o.stamped++
	} else if stamped = false; !r.Wall.IsZero() {
		at = int64(r.Wall.SinceNewYear())
	}
	if at == 0 {
		return
	}
	if o.last != 0 && stamped == o.lastStamped {
		switch step := time.Duration(at - o.last); {
		case step > 0:
			o.rises++
		case step < -jitter:
			o.longest++
			fallthrough
		case step < 0:
			o.falls++
		}
	}
	o.last, o.lastStamped = at, stamped
}

// sortKey returns the instant by which a record can be sorted, or 0. A block's
// lines stay together only by the wrapper's time, which all of them have.
func sortKey(r *record.Record) int64 {
	if r.Stamp != 0 && r.Kind != record.Audit {
		return r.Stamp
	}
	return r.Instant
}
