package once

import "math/rand/v2"

// recent finds requests by their IDs. Deleting each would double the cost, so it
// has two tables, and empties the older once all of its requests have left the window.
type recent struct {
	newer, older table
	// inOlder and inNewer count the requests of the window that came in each table's time.
	inOlder, inNewer int
	// sides says which kinds of log there have been. olderMayMatch is about the latest batch.
	sides         [2]bool
	olderMayMatch bool
}

func (s *recent) hasBothSides() bool { return s.sides[inAudit] && s.sides[inHTTPLog] }

// begin prepares for a batch. Copies from one kind of log share their second.
func (s *recent) begin(second int64, requests int) {
	s.olderMayMatch = s.older.used > 0 && (s.hasBothSides() || second <= s.older.latest)
	s.newer.latest = max(s.newer.latest, second)
	s.inNewer += requests
}

// enter returns the request that has an ID already, or else gives the ID to r.
func (s *recent) enter(id uint64, r *heldRequest) *heldRequest {
	if s.olderMayMatch {
		if known := s.older.slotOf(id).request; known != nil {
			return known
		}
	}
	return s.newer.enter(id, r)
}

// expire notes that the oldest n requests have left the window.
func (s *recent) expire(n int) {
	s.inOlder -= n
	if s.inOlder < 0 {
		s.older.clear()
		s.older, s.newer = s.newer, s.older
		s.inOlder, s.inNewer = s.inOlder+s.inNewer, 0
	}
}

func (s *recent) clear() {
	s.older.clear()
	s.newer.clear()
	s.inOlder, s.inNewer = 0, 0
}

// A table is a hash table with open addressing. A Go map would take a tenth of
// the CPU of counting, since it hashes the ID again and cannot look up and enter at once.
type table struct {
	slots []slot // a power of two of them
	used  int
	// latest is the latest second of its requests.
	latest int64
}

type slot struct {
	id      uint64
	request *heldRequest
}

// scatter keeps a client from choosing IDs that all fall on one slot.
var scatter = rand.Uint64() | 1

// slotOf returns the slot that has an ID, or the free one where it belongs.
func (t *table) slotOf(id uint64) *slot {
	mask := uint64(len(t.slots) - 1)
	for i := id * scatter >> 32; ; i++ {
		s := &t.slots[i&mask]
		if s.request == nil || s.id == id {
			return s
		}
	}
}

func (t *table) enter(id uint64, r *heldRequest) *heldRequest {
	if 2*t.used >= len(t.slots) {
		t.grow()
	}
	s := t.slotOf(id)
	if s.request != nil {
		return s.request
	}
	*s = slot{id, r}
	t.used++
	return nil
}

func (t *table) grow() {
	old := t.slots
	t.slots = make([]slot, max(64, 2*len(old)))
	for _, s := range old {
		if s.request != nil {
			*t.slotOf(s.id) = s
		}
	}
}

// clear keeps the memory, unless a flood has left much more than is used.
func (t *table) clear() {
	if 32*t.used < len(t.slots) {
		t.slots = nil
	}
	clear(t.slots)
	t.used, t.latest = 0, 0
}
