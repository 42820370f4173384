package converter

import (
	"cmp"
	"container/heap"
	"math"
	"slices"
	"time"

	"github.com/klogspan/klogspan/converter/internal/join"
	"github.com/klogspan/klogspan/converter/internal/record"
	"github.com/klogspan/klogspan/converter/internal/sift"
)

// How far a merge goes. See Input.starved.
const untilStarved, evenIfStarved = true, false

// convert passes the waiting lines to their processes and the waiting requests to
// the window, oldest first, and reports whether none is left.
func (c *Converter) convert(mayStop bool) bool {
	m := c.newMerger()
	defer m.ahead.stop()
	stopped := mayStop && slices.ContainsFunc(c.inputs, (*Input).starved)
	for m.lanes.Len()+m.feeds.Len() > 0 && !stopped && c.err == nil {
		var from *part
		if m.feedIsNext() {
			from = m.countNext()
		} else {
			from = m.convertNext()
		}
		stopped = mayStop && !from.waiting() && from.in.starved()
	}
	c.err = cmp.Or(c.err, c.store.Err())
	c.tidy()
	return !stopped
}

// A merger holds the lanes and the feeds that have something waiting.
type merger struct {
	c     *Converter
	lanes byTime[*lane]
	feeds byTime[*requestFeed]
	// behind holds the lanes that may yet make a piece older than the next line.
	behind []*lane
	ahead  lookaheads
}

func (c *Converter) newMerger() *merger {
	m := &merger{c: c, ahead: lookaheads{}}
	busy := c.prepare()
	for _, l := range c.lanes {
		if l.head() == nil {
			m.rest(l)
		}
	}
	for _, l := range busy {
		if l.peek() {
			m.lanes = append(m.lanes, l)
			m.watch(l)
		}
	}
	m.feeds = c.busyFeeds()
	heap.Init(&m.lanes)
	heap.Init(&m.feeds)
	return m
}

func (m *merger) feedIsNext() bool {
	return len(m.lanes) == 0 || len(m.feeds) > 0 && m.feeds[0].next.Time.Before(m.lanes[0].next.Time)
}

// convertNext converts the oldest line, and returns the part that it came from.
func (m *merger) convertNext() *part {
	l := m.lanes[0]
	m.advance(l.next.Time)
	if l.key.family == sift.Klog && l.next.Guessed == 0 {
		m.c.offset = l.next.Offset
	}
	if l.key.family == sift.Audit {
		l.next.Piece = m.ahead.pieceOf(l.head(), l.next.Mark)
	}
	from := l.convertNext()
	if l.peek() {
		heap.Fix(&m.lanes, 0)
		m.watch(l)
	} else {
		heap.Pop(&m.lanes)
		m.rest(l)
	}
	return from
}

// countNext does the same for the oldest batch of requests.
func (m *merger) countNext() *part {
	f := m.feeds[0]
	f.countNext()
	if f.peek() {
		heap.Fix(&m.feeds, 0)
	} else {
		heap.Pop(&m.feeds)
	}
	return f.part
}

// watch notes whether a lane that has lines waiting has an unfinished piece too.
func (m *merger) watch(l *lane) {
	if !l.process.Oldest().IsZero() && !slices.Contains(m.behind, l) {
		m.behind = append(m.behind, l)
	}
}

// rest deals with a lane that has no lines waiting.
func (m *merger) rest(l *lane) {
	switch {
	case l.ended:
	case l.log.over():
		l.ended = true
		l.process.Close()
	case !slices.Contains(m.behind, l):
		m.behind = append(m.behind, l)
	}
}

// advance lets the joiner hand out what is due, given that the oldest waiting line has the time now.
func (m *merger) advance(now time.Time) {
	due := m.c.joiner.Due()
	if due.IsZero() || !due.Before(now) {
		return
	}
	reached := now
	m.behind = slices.DeleteFunc(m.behind, func(l *lane) bool {
		dry := l.head() == nil
		if !dry {
			l.process.Advance(now)
		}
		oldest := l.process.Oldest()
		if oldest.IsZero() && dry && !l.quiet && !l.ended {
			// A live log can be read a moment before another, and so seem to lag.
			oldest = l.process.Now()
		}
		if !oldest.IsZero() {
			reached = record.Earlier(reached, oldest)
		}
		return oldest.IsZero()
	})
	m.c.joiner.Advance(reached)
}

// idle lets the clock stand in for the time of logs that have gone quiet.
func (c *Converter) idle(now time.Time) {
	// Half a line shows that a writer is not done, though it may have died there.
	const halfLineWait = time.Minute
	for _, l := range c.lanes {
		if l.quietSince.IsZero() {
			l.quietSince = now
		}
		silence := now.Sub(l.quietSince)
		l.quiet = silence >= join.PartnerWait
		if l.current == nil {
			continue
		}
		isBeingWritten := l.current.in.halfLine && !l.current.in.closed() && silence <= halfLineWait
		if !isBeingWritten {
			l.process.Advance(l.process.Now().Add(silence))
		}
	}
	c.window.Idle(now)
	c.joiner.Idle(now)
}

// tidy lets go of the inputs, parts and lanes that have nothing more to convert.
func (c *Converter) tidy() {
	shrunk := map[*log]string{}
	for _, in := range c.inputs {
		for _, p := range in.parts {
			p.noteProgress()
		}
		if !in.spent() {
			continue
		}
		if len(in.parts) == 0 {
			in.sifter.Discard()
		}
		shrunk[in.log] = in.src.Log
	}
	for l, name := range shrunk {
		l.inputs = slices.DeleteFunc(l.inputs, (*Input).spent)
		if len(l.inputs) == 0 && c.logs[name] == l {
			delete(c.logs, name)
		}
	}
	c.inputs = slices.DeleteFunc(c.inputs, (*Input).spent)
	c.lanes = slices.DeleteFunc(c.lanes, func(l *lane) bool {
		l.parts = slices.DeleteFunc(l.parts, func(p *part) bool { return p.in.spent() })
		l.servers = slices.DeleteFunc(l.servers, func(server *lane) bool { return server.ended })
		return l.ended
	})
}

func (in *Input) spent() bool { return in.closed() && !in.waiting() }

// noteProgress moves p.read up to the latest line converted, if none before it still waits.
func (p *part) noteProgress() {
	if p.Queue.Empty() {
		p.reread = nil
	}
	if !p.waiting() {
		p.Timeline.Forget()
	}
	if p.reread == nil && p.latest != nil {
		p.read = new(*p.latest)
	}
}

// byTime is a heap with the oldest on top. Of two with one time, that of lower rank is first.
type byTime[T interface {
	due() (at time.Time, rank int)
}] []T

func (l *lane) due() (time.Time, int) { return l.next.Time, l.id }

// An audit log's batch goes before httplog's, so that a request's second is the
// same with or without the apiserver's own log.
func (f *requestFeed) due() (time.Time, int) {
	if f.part.Family == sift.Audit {
		return f.next.Time, f.part.id - math.MaxInt32
	}
	return f.next.Time, f.part.id
}

func (h byTime[T]) Len() int      { return len(h) }
func (h byTime[T]) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *byTime[T]) Push(x any)   { *h = append(*h, x.(T)) }

func (h byTime[T]) Less(i, j int) bool {
	at, rank := h[i].due()
	otherAt, otherRank := h[j].due()
	return cmp.Or(at.Compare(otherAt), cmp.Compare(rank, otherRank)) < 0
}

func (h *byTime[T]) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
