package sift

import (
	"time"

	"github.com/klogspan/klogspan/converter/internal/backlog"
	"github.com/klogspan/klogspan/converter/internal/envelope"
	"github.com/klogspan/klogspan/converter/internal/klog"
	"github.com/klogspan/klogspan/converter/internal/reader/request"
	"github.com/klogspan/klogspan/converter/internal/record"
)

// largestBatch is in bytes. It holds a busy second, of some 2,000 requests.
const largestBatch = 64 << 10

// A Counter counts the requests of one input, before the quick ones are dropped.
// It queues them in batches of at most a second, apart from the lines of
// interest, so that counting changes no trace.
type Counter struct {
	// Counted returns the last place that an earlier run has counted, or nil.
	Counted func(*envelope.Writer, Family) *record.Place

	// unfinished holds the parts that have begun a batch since the last Flush.
	unfinished []*Requests
	kinds      request.Kinds
	text       []byte
}

// Requests holds the requests that were counted in a Part.
type Requests struct {
	// Queue is nil until there is one. Each record's text is a request.Batch, its
	// place is that of the first request, and its time is the second's start.
	Queue *backlog.Queue
	// Counted is the last place that an earlier run has counted, or nil. No batch
	// has requests from both sides of it.
	Counted *record.Place

	batch  request.BatchWriter
	first  record.Record
	last   record.Place
	listed bool
	// latest is when the latest audit event ended, in Unix nanoseconds.
	latest int64
	clock  request.Clock
}

// count adds the request on the current line. It ended at wall, or else at g.Ended.
// It fails only for an audit event whose keys are in an unusual order.
func (s *Sifter) count(p *Part, g *request.Glance, wall klog.Wall) bool {
	kind := s.Counter.kinds.Of(g)
	if kind == nil {
		return false
	}
	r := &p.Requests
	if r.Queue == nil {
		r.Queue, r.Counted = backlog.NewQueue(s.Store), s.Counter.Counted(p.Writer, p.Family)
	}
	within := wall.Clock % time.Second
	if wall.IsZero() {
		within = time.Duration(g.Ended) % time.Second
	}
	second := secondOf(g, wall, within)
	if !r.goesOn(second, s.place) {
		s.beginBatch(p, record.Record{Kind: record.Requests, Wall: second.wall, Instant: second.instant, Place: s.place})
	}

	id := request.Hash(g.AuditID)
	switch {
	case len(g.AuditID) == 0:
		id = kind.Hash() ^ uint64(g.Took) // as good as one, together with the time
	case p.Sightings.all.wants(id):
		p.Sightings.all.add(id, p.sightingOf(g, wall), mostOfAll)
	}
	r.batch.Add(g, kind, id, within)
	r.last = s.place
	return true
}

// A second is the start of one, on a log's own clock or else in Unix nanoseconds.
type second struct {
	wall    klog.Wall
	instant int64
}

func secondOf(g *request.Glance, wall klog.Wall, within time.Duration) second {
	if wall.IsZero() {
		return second{instant: g.Ended - int64(within)}
	}
	wall.Clock -= within
	return second{wall: wall}
}

func (p *Part) sightingOf(g *request.Glance, wall klog.Wall) sighting {
	if wall.IsZero() {
		return sighting{at: time.Unix(0, g.Ended).UTC()}
	}
	return sighting{wall: wall, stretch: p.Timeline.Stretch(p.Requests.first.Stretch)}
}

// goesOn reports whether a request belongs in the batch that is being written.
func (r *Requests) goesOn(next second, place record.Place) bool {
	hasRoom := 0 < r.batch.Len() && r.batch.Len() < largestBatch
	sameSecond := next == second{r.first.Wall, r.first.Instant}
	return hasRoom && sameSecond && r.WasCounted(place) == r.WasCounted(r.first.Place)
}

// WasCounted reports whether an earlier run has counted the request at a place.
func (r *Requests) WasCounted(place record.Place) bool {
	return r.Counted != nil && place.Compare(*r.Counted) <= 0
}

func (s *Sifter) beginBatch(p *Part, first record.Record) {
	r := &p.Requests
	s.Counter.finish(r)
	if !first.Wall.IsZero() {
		wall := klog.ParseWall(s.line.Text)
		first.Stretch = p.Timeline.Observe(wall, stamped(wall, s.line.Stamp.Read()))
	}
	r.first = first
	if !r.listed {
		r.listed, s.Counter.unfinished = true, append(s.Counter.unfinished, r)
	}
}

func (c *Counter) finish(r *Requests) {
	if r.batch.Len() > 0 {
		c.text = r.batch.Finish(c.text[:0], r.last)
		r.Queue.Push(&r.first, c.text)
	}
}

// Flush queues the batches that are being written. A nil Counter has none.
func (c *Counter) Flush() {
	if c == nil {
		return
	}
	for _, r := range c.unfinished {
		c.finish(r)
		r.listed = false
	}
	c.unfinished = c.unfinished[:0]
}

// Close lets go of the memory that counting took.
func (c *Counter) Close(parts []*Part) {
	if c == nil {
		return
	}
	c.Flush()
	c.text, c.kinds = nil, request.Kinds{}
	for _, p := range parts {
		p.Requests.batch = request.BatchWriter{}
	}
}
