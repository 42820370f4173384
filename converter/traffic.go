package converter

import (
	"cmp"
	"time"

	"github.com/klogspan/klogspan/converter/internal/backlog"
	"github.com/klogspan/klogspan/converter/internal/envelope"
	"github.com/klogspan/klogspan/converter/internal/once"
	"github.com/klogspan/klogspan/converter/internal/record"
	"github.com/klogspan/klogspan/converter/internal/sift"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/spans"
)

// A requestFeed carries the batches of requests that were counted in one part
// to the Converter's window. Each part is merged by time on its own, so that
// files of one log which overlap meet in the window.
type requestFeed struct {
	part *part
	// next is the time of the batch at the head of the queue, while feeds are being merged.
	next record.Moment

	// counted is the place up to which every request has been handed out. It is nil until this run has handed out one.
	counted *record.Place
	// held has the place at which each of its batches in the window begins.
	held []record.Place
	// latest is the furthest place of any batch that has gone to the window.
	latest record.Place
	// unsorted is nil unless the waiting batches have been sorted. It is then where they all begin.
	unsorted *record.Place
}

// newCounter returns what counts an input's requests, or nil if nobody wants them.
func (in *Input) newCounter() *sift.Counter {
	if in.c.opts.Traffic == nil {
		return nil
	}
	return &sift.Counter{Counted: func(w *envelope.Writer, family sift.Family) *record.Place {
		for _, s := range in.resumed {
			if s.key() == (laneKey{w.Key, family}) {
				return s.Counted
			}
		}
		return nil
	}}
}

// queue is nil while the part has had no request.
func (f *requestFeed) queue() *backlog.Queue { return f.part.Requests.Queue }

// busyFeeds puts the waiting batches in order, and returns the feeds that have any.
func (c *Converter) busyFeeds() []*requestFeed {
	var busy []*requestFeed
	for _, in := range c.inputs {
		for _, p := range in.parts {
			if p.Requests.Queue.Empty() {
				continue
			}
			c.window.Expect(spans.LogKind(p.Family))
			f := &p.feed
			f.arrange()
			if f.peek() {
				busy = append(busy, f)
			}
		}
	}
	return busy
}

// arrange sorts an export, or a file that holds a log twice. A live log is left
// as it is, so that a checkpoint can always say how far it has been counted.
func (f *requestFeed) arrange() {
	p := f.part
	isLive := !p.in.closed() && !p.in.c.opts.ReadAhead && !p.Writer.Unordered
	if isLive || !f.queue().GoesBack() {
		return
	}
	f.unsorted = cmp.Or(f.unsorted, f.firstWaiting())
	f.queue().SortBy(func(r *record.Record) int64 { return f.tell(r).Time.UnixNano() })
}

func (f *requestFeed) tell(r *record.Record) record.Moment {
	if !r.Wall.IsZero() {
		r = &record.Record{Wall: r.Wall, Stretch: r.Stretch} // without the Instant that sorting gave it
	}
	return f.part.lane.process.Clock.Tell(r, &f.part.Timeline)
}

// firstWaiting returns a place no later than any batch in the queue.
func (f *requestFeed) firstWaiting() *record.Place {
	if f.unsorted != nil {
		return f.unsorted
	}
	if r := f.queue().Peek(); r != nil {
		return new(r.Place)
	}
	return &f.latest
}

// peek sets f.next, and reports whether there is such a batch.
func (f *requestFeed) peek() bool {
	r := f.queue().Peek()
	if r != nil {
		f.next = f.tell(r)
	}
	return r != nil
}

// countNext passes the batch at the head of the queue to the window.
func (f *requestFeed) countNext() {
	p, c := f.part, f.part.in.c
	first, text := f.queue().Peek().Place, f.queue().Peek().Text
	f.queue().Pop()
	c.batch.Decode(text)
	if c.batch.Last.Compare(f.latest) > 0 {
		f.latest = c.batch.Last
	}
	replayed := p.Requests.WasCounted(first)

	// Sorted batches mark no progress until the last of them.
	reached := new(f.latest)
	if f.unsorted != nil {
		first = *f.unsorted
		if f.queue().Empty() {
			f.unsorted = nil
		} else {
			reached = nil
		}
	}
	if !p.lane.servesAPI() || !isExportable(f.next.Time) {
		c.batch.Requests = c.batch.Requests[:0]
	} else if f.next.Guessed != 0 {
		p.lane.sayGuesses(p.in, f.next.Guessed, f.next.Time)
	}
	if p.Family == sift.Klog && f.next.Guessed == 0 {
		c.offset = f.next.Offset
	}
	f.held = append(f.held, first)
	c.window.Add(once.Batch{
		Log: p.lane.requestLog(), Second: f.next.Time, Replayed: replayed,
		Since: c.instant(c.opts.Since), Until: c.instant(c.opts.Until),
		HandedOut: func() {
			if !replayed {
				f.counted = cmp.Or(reached, f.counted)
			}
		},
		Gone: func() { f.held = f.held[1:] },
	}, &c.batch)
}

// needs passes each place that a restart would need to visit.
func (f *requestFeed) needs(visit func(record.Place)) {
	for _, place := range f.held {
		visit(place)
	}
	if !f.queue().Empty() {
		visit(*f.firstWaiting())
	}
}

// servesAPI is false of the components that log their own health checks and
// metrics with httplog, as an apiserver logs its requests.
func (l *lane) servesAPI() bool {
	if l.key.family == sift.Audit || l.process.IsAPIServer() {
		return true
	}
	service := l.process.Describe(k8s.ServiceAPIServer).Service
	isComponent := k8s.IsControlPlane(service) || service == k8s.ServiceKubelet
	return !isComponent || service == k8s.ServiceAPIServer || k8s.IsShared(service)
}

func (l *lane) requestLog() once.Log {
	log := once.Log{Process: l.entry.number, Resource: l.process.Resource(), Kind: spans.LogKind(l.key.family)}
	if l.entry.server != nil {
		log.Server = l.entry.server.number
	}
	return log
}

// OTLP counts nanoseconds from 1970, in 64 bits.
var earliestTime, latestTime = time.Unix(1, 0), time.Date(2262, time.January, 1, 0, 0, 0, 0, time.UTC)

func isExportable(t time.Time) bool { return !t.Before(earliestTime) && !t.After(latestTime) }
