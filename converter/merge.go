package converter

import (
	"cmp"
	"container/heap"
	"slices"
	"time"

	"github.com/klogspan/klogspan/converter/internal/join"
	"github.com/klogspan/klogspan/converter/internal/record"
	"github.com/klogspan/klogspan/converter/internal/sift"
)

// convert passes the waiting lines to their streams, oldest first, and reports
// whether none is left. Unless forced, it stops when an input runs dry whose
// next line could be older than theirs.
func (c *Converter) convert(forced bool) bool {
	m := merger{c: c}
	busy := c.prepare()
	for _, l := range c.lanes {
		if l.head() == nil {
			m.settle(l)
		}
	}
	for _, l := range busy {
		if l.peek() {
			m.lanes = append(m.lanes, l)
			m.watch(l)
		}
	}
	heap.Init(&m.lanes)

	stopped := !forced && slices.ContainsFunc(c.inputs, (*Input).starved)
	for len(m.lanes) > 0 && !stopped && c.err == nil {
		l := m.lanes[0]
		m.advance(l.next.Time)
		if l.key.family == sift.Klog && l.next.Guessed == 0 {
			c.offset = l.next.Offset
		}
		from := l.convertNext()
		if l.peek() {
			heap.Fix(&m.lanes, 0)
			m.watch(l)
		} else {
			heap.Pop(&m.lanes)
			m.settle(l)
		}
		stopped = !forced && from.Queue.Empty() && from.in.starved()
	}
	c.err = cmp.Or(c.err, c.store.Err())
	c.tidy()
	return !stopped
}

// A merger holds the lanes that have lines waiting.
type merger struct {
	c     *Converter
	lanes laneHeap
	// behind holds the lanes that may yet make a piece older than the next line.
	behind []*lane
}

// watch notes whether a lane that has lines waiting has an unfinished piece too.
func (m *merger) watch(l *lane) {
	if !l.stream.Oldest().IsZero() && !slices.Contains(m.behind, l) {
		m.behind = append(m.behind, l)
	}
}

// settle deals with a lane that has no lines waiting.
func (m *merger) settle(l *lane) {
	switch {
	case l.ended:
	case l.log.over():
		l.ended = true
		l.stream.Close()
	case !slices.Contains(m.behind, l):
		m.behind = append(m.behind, l)
	}
}

// advance lets the joiner hand out what is due, given that the oldest waiting line has the time now.
func (m *merger) advance(now time.Time) {
	if due := m.c.joiner.Due(); due.IsZero() || !due.Before(now) {
		return
	}
	reached := now
	m.behind = slices.DeleteFunc(m.behind, func(l *lane) bool {
		dry := l.head() == nil
		if !dry {
			l.stream.Advance(now)
		}
		oldest := l.stream.Oldest()
		if oldest.IsZero() && dry && !l.quiet && !l.ended {
			// A live log can be read a moment before another, and so seem to lag.
			oldest = l.stream.Now()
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
		if l.current != nil && (silence > halfLineWait || !l.current.in.halfLine || l.current.in.closed()) {
			l.stream.Advance(l.stream.Now().Add(silence))
		}
	}
	c.joiner.Idle(now)
}

// tidy lets go of the inputs, parts and lanes that have nothing more to convert.
func (c *Converter) tidy() {
	spent := func(in *Input) bool { return in.closed() && !in.waiting() }
	for _, in := range c.inputs {
		for _, p := range in.parts {
			if p.Queue.Empty() {
				p.reread = nil
				p.Timeline.Forget()
			}
			if p.reread == nil && p.latest != nil {
				p.read = new(*p.latest)
			}
		}
		if !spent(in) {
			continue
		}
		if len(in.parts) == 0 {
			in.sifter.Discard()
		}
		if in.log.inputs = slices.DeleteFunc(in.log.inputs, spent); len(in.log.inputs) == 0 && c.logs[in.src.Log] == in.log {
			delete(c.logs, in.src.Log)
		}
	}
	c.inputs = slices.DeleteFunc(c.inputs, spent)
	c.lanes = slices.DeleteFunc(c.lanes, func(l *lane) bool {
		l.parts = slices.DeleteFunc(l.parts, func(p *part) bool { return spent(p.in) })
		l.servers = slices.DeleteFunc(l.servers, func(server *lane) bool { return server.ended })
		return l.ended
	})
}

// laneHeap has the lane with the oldest line on top.
type laneHeap []*lane

func (h laneHeap) Len() int      { return len(h) }
func (h laneHeap) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *laneHeap) Push(x any)   { *h = append(*h, x.(*lane)) }

func (h laneHeap) Less(i, j int) bool {
	return cmp.Or(h[i].next.Time.Compare(h[j].next.Time), cmp.Compare(h[i].id, h[j].id)) < 0
}

func (h *laneHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
