package backlog

import (
	"slices"

	"github.com/klogspan/klogspan/converter/internal/record"
)

// chunkSize is small because a bundle has thousands of logs, and merging them
// needs a chunk of each in memory.
const chunkSize = 16 << 10

// A Queue holds one writer's records, first in, first out.
type Queue struct {
	store   *Store
	chunks  []chunk
	tail    []byte // the chunk being written
	reading string // the rest of the chunk being read
	head    record.Record
	hasHead bool
	// size is the bytes in chunks and tail, and inMemory those of them that are not spilled.
	size, inMemory int
	// spilling is true from Spill until the queue is next read. Full chunks then go straight to the scratch space.
	spilling bool
	// isCopy is true if the store counts this queue's memory as another's.
	isCopy bool

	order     order
	onlyTicks bool
}

// A chunk is in memory, or else at offset in the scratch space.
type chunk struct {
	data   string
	offset int64
	size   int
}

// NewQueue returns an empty queue.
func NewQueue(store *Store) *Queue { return &Queue{store: store, onlyTicks: true} }

// Push adds r, with a copy of text as its Text.
func (q *Queue) Push(r *record.Record, text []byte) {
	q.order.observe(r)
	q.onlyTicks = q.onlyTicks && r.Kind == record.Tick
	q.grew(appendRecord(q.tail, r, text))
}

func (q *Queue) pushRecord(r *record.Record) { q.grew(appendRecord(q.tail, r, r.Text)) }

func (q *Queue) grew(tail []byte) {
	q.size += len(tail) - len(q.tail)
	q.account(len(tail) - len(q.tail))
	q.tail = tail
	if len(tail) < chunkSize {
		return
	}
	if q.spilling {
		q.spillTail()
	}
	q.seal()
}

func (q *Queue) account(size int) {
	q.inMemory += size
	if !q.isCopy {
		q.store.inMemory.Add(int64(size))
	}
}

func (q *Queue) seal() {
	if len(q.tail) > 0 {
		q.chunks = append(q.chunks, chunk{data: string(q.tail), size: len(q.tail)})
		q.tail = q.tail[:0]
	}
}

// InMemory returns the bytes of the records that wait in memory.
func (q *Queue) InMemory() int { return q.inMemory }

// Size returns the bytes that wait, wherever they are, after the record that Peek has returned.
func (q *Queue) Size() int { return len(q.reading) + q.size }

// Copy returns a queue of the same records, which another goroutine may read.
func (q *Queue) Copy() *Queue {
	c := *q
	c.chunks, c.tail, c.isCopy = slices.Clone(q.chunks), slices.Clone(q.tail), true
	return &c
}

// Spill moves the waiting records to the scratch space, if there is any.
func (q *Queue) Spill() {
	q.seal()
	q.tail, q.spilling = nil, true
	first := len(q.chunks)
	for first > 0 && q.chunks[first-1].data != "" {
		first--
	}
	var buffer []byte
	for i := first; i < len(q.chunks); i++ {
		c := &q.chunks[i]
		buffer = append(buffer[:0], c.data...)
		offset, ok := q.store.write(buffer)
		if !ok {
			return
		}
		c.data, c.offset = "", offset
		q.account(-c.size)
	}
}

func (q *Queue) spillTail() {
	if offset, ok := q.store.write(q.tail); ok {
		q.chunks = append(q.chunks, chunk{offset: offset, size: len(q.tail)})
		q.account(-len(q.tail))
		q.tail = q.tail[:0]
	}
}

// OnlyTicks reports whether no line of interest was ever pushed.
func (q *Queue) OnlyTicks() bool { return q.onlyTicks }

// Empty reports whether no record waits. None does in a nil Queue.
func (q *Queue) Empty() bool {
	if q == nil {
		return true
	}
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
			q.seal()
		}
		if len(q.chunks) == 0 {
			return nil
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
	q.size, q.spilling = q.size-c.size, false
	if c.data == "" {
		return q.store.read(c.offset, c.size)
	}
	q.account(-c.size)
	return c.data
}
