// Package once makes sure that a request is counted once, though it may be in
// an audit log and an httplog line, in two files that overlap, or in the lines
// that a restart reads again.
//
// Batches of requests come in order of time, and pass through a Window:
//
//  1. A new request is looked up by its audit ID. A copy of one that is in the
//     window is dropped. If the two are from different kinds of log, the one
//     that came first stays, and takes what the other adds.
//  2. After a wait, a batch is handed out as tallies.
//  3. It stays for as long again, so that late copies are still known. A
//     checkpoint holds every batch in the window, so the next run reads them
//     again and knows them too.
package once

import (
	"time"

	"go.opentelemetry.io/otel/attribute"

	"github.com/klogspan/klogspan/converter/internal/reader/request"
	"github.com/klogspan/klogspan/spans"
)

// longWait is how far apart the two kinds of log may record the end of one request.
// They are written microseconds apart, unless the server stalls between them.
// briefWait is for when there is only one kind, whose copies have the same time.
const longWait, briefWait = 5 * time.Second, time.Second

// mostRequests bounds a window whose time stands still. It is ten seconds of
// more than one apiserver can serve.
const mostRequests = 150_000

// A Log says where a batch was read.
type Log struct {
	Process  int
	Resource attribute.Set
	Kind     spans.LogKind
	// Server is the Process of the apiserver's own log, or 0 if that is not known.
	Server int
}

// A Batch is what a Window knows about some requests, besides the requests.
type Batch struct {
	Log    Log
	Second time.Time
	// Since and Until, if set, leave out the requests that ended outside them.
	Since, Until time.Time
	// Replayed is true if an earlier run has handed it out.
	Replayed bool
	// HandedOut is called when it has been, and Gone when it leaves the window.
	HandedOut, Gone func()
}

// A Window holds the requests of the last few seconds.
type Window struct {
	Emit func(*spans.Tally)

	// batches is in order of arrival. The first handedOut of them have been.
	batches   []*heldBatch
	handedOut int
	size      int
	seen      recent
	alike     likenesses
}

type heldBatch struct {
	Batch
	kinds    []kind
	requests []heldRequest
	// isOut is true once it has been handed out, in this run or an earlier one.
	isOut bool
	// arrived is the time on the clock of the first Idle that found it.
	arrived time.Time
}

type heldRequest struct {
	// kind is nil if the request is a copy.
	kind  *kind
	batch *heldBatch
	took  time.Duration
	// ended is when each kind of log has it end, in Unix nanoseconds, or 0.
	ended [2]int64
}

// The places in heldRequest.ended.
const inAudit, inHTTPLog = 0, 1

func (l *Log) side() int {
	if l.Kind == spans.LogAudit {
		return inAudit
	}
	return inHTTPLog
}

// Expect says that batches from a kind of log are on their way.
func (w *Window) Expect(kind spans.LogKind) {
	log := Log{Kind: kind}
	w.seen.sides[log.side()] = true
}

// Add takes the next batch. It keeps only the texts of requests.
func (w *Window) Add(about Batch, requests *request.Batch) {
	w.release(func(b *heldBatch, wait time.Duration) bool {
		// A step back is the start of another log, and ends the window too.
		return w.size > mostRequests || about.Second.Sub(b.Second) > wait || b.Second.Sub(about.Second) > time.Hour
	})
	b := &heldBatch{
		Batch: about, isOut: about.Replayed,
		kinds: make([]kind, len(requests.Kinds)), requests: make([]heldRequest, len(requests.Requests)),
	}
	for i := range b.kinds {
		b.kinds[i] = kind{RequestKind: requests.Kinds[i], log: &b.Log}
	}
	side, second := b.Log.side(), b.Second.UnixNano()
	w.seen.begin(second, len(b.requests))
	for i, counted := range requests.Requests {
		r := &b.requests[i]
		*r = heldRequest{kind: &b.kinds[counted.Kind], batch: b, took: counted.Took}
		r.ended[side] = second + int64(counted.Within)
		r.kind.lacksIDs = !counted.HasAuditID
		w.compare(r, counted.ID, side)
	}
	w.alike.add(b)
	w.batches, w.size = append(w.batches, b), w.size+len(b.requests)
}

// compare drops r if the window has it already, and otherwise enters it.
func (w *Window) compare(r *heldRequest, id uint64, side int) {
	known := w.seen.enter(id, r)
	switch {
	case known == nil:
	case known.ended[side] == 0:
		known.ended[side] = r.ended[side]
		known.complete(r)
		r.kind = nil
	case known.ended[side] == r.ended[side]:
		r.kind = nil
	case side == inHTTPLog && known.ended[inAudit] != 0:
		// A client has reused an ID, and the audit log has its requests.
		r.kind = nil
	case w.seen.enter(id^uint64(r.ended[side]), r) != nil:
		// A reused ID again, and this request of it has been seen.
		r.kind = nil
	}
}

// complete gives r what its copy from the other kind of log adds: an audit event
// has the user, and an httplog line the priority level.
func (r *heldRequest) complete(other *heldRequest) {
	switch {
	case r.kind == nil || r.batch.isOut:
	case other.batch.isOut:
		r.kind = nil
	case other.kind.log.side() == inAudit:
		r.kind, r.took = other.kind.withLevel(r.kind.PriorityLevel), other.took
	default:
		r.kind = r.kind.withLevel(other.kind.PriorityLevel)
	}
}

// Idle lets the clock stand in for the time of live logs.
func (w *Window) Idle(now time.Time) {
	for i := len(w.batches) - 1; i >= 0 && w.batches[i].arrived.IsZero(); i-- {
		w.batches[i].arrived = now
	}
	w.release(func(b *heldBatch, wait time.Duration) bool { return now.Sub(b.arrived) >= wait })
}

// Close hands out all that is left.
func (w *Window) Close() {
	w.release(func(*heldBatch, time.Duration) bool { return true })
}

// release hands out, and then lets go of, the batches that have waited long enough.
func (w *Window) release(hasWaited func(*heldBatch, time.Duration) bool) {
	wait := briefWait
	if w.seen.hasBothSides() {
		wait = longWait
	}
	for len(w.batches) > 0 {
		nextIsDue := w.handedOut < len(w.batches) && hasWaited(w.batches[w.handedOut], wait)
		oldestIsDone := w.handedOut > 0 && hasWaited(w.batches[0], 2*wait)
		switch {
		case oldestIsDone && (!nextIsDue || w.size > mostRequests):
			w.dropOldest()
		case nextIsDue:
			w.handOut(w.batches[w.handedOut])
			w.handedOut++
		default:
			return
		}
	}
	w.seen.clear()
}

func (w *Window) dropOldest() {
	b := w.batches[0]
	w.batches[0] = nil
	w.batches, w.handedOut, w.size = w.batches[1:], w.handedOut-1, w.size-len(b.requests)
	w.alike.remove(b)
	w.seen.expire(len(b.requests))
	b.Gone()
}
