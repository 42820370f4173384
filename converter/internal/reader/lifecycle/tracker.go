package lifecycle

import (
	"slices"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/klogspan/klogspan/converter/internal/record"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/spans"
)

// A Tracker follows one log through the lives of its processes.
type Tracker struct {
	// Emit takes each finished startup and shutdown.
	Emit func(*record.Piece)
	// Shared is true if other components write to the same log, as in k3s.
	Shared bool
	// APIServer is true if the log is known to be a kube-apiserver's.
	APIServer bool
	// Last is the latest finished startup, to which slow requests may yet link.
	Last Started

	startup  *startup
	shutdown *shutdown
}

// Started is what is remembered of a finished startup. It is stored.
type Started struct {
	Trace string    `json:"trace"`
	Span  string    `json:"span"`
	Start time.Time `json:"start"`
	// Until is when a request that begins no longer links to it.
	Until time.Time `json:"until"`
}

// Begins reports whether l is the first line of a new process. In a container
// the PID is always 1, so a first marker that comes again has to tell.
func (t *Tracker) Begins(l Line) bool {
	switch {
	case l.Marker == 0 || l.Marker > Version:
		return false
	case t.Shared && l.Marker != ExternalHost:
		return false
	case t.startup == nil:
		return true
	}
	s := t.startup
	return s.reached > Version || l.Marker == Flag && s.reached > Flag || l.Marker != Flag && s.seen[l.Marker]
}

// Add takes a message, and reports whether it fell inside a startup or a shutdown.
func (t *Tracker) Add(e *record.Entry, l Line) bool {
	// What began on a replayed line was handed out by an earlier run.
	if !e.Mark.Replayed {
		t.open(e, l)
	}
	switch {
	case t.shutdown != nil:
		if t.shutdown.add(e, l); l.Marker == exiting {
			t.Close(e.Time)
		}
	case t.startup != nil:
		if t.startup.add(e, l, t.Shared); t.startup.ready() {
			t.Close(e.Time)
		}
	default:
		return false
	}
	return true
}

func (t *Tracker) open(e *record.Entry, l Line) {
	// A log may also begin in the middle of a startup.
	resumes := t.startup == nil && (l.Marker == reconciler ||
		t.APIServer && !t.Shared && (l.Marker == admissionLoaded || l.Marker == serving))
	stops := l.Marker == reconcilerStopping || l.Marker == shutdownEvent && l.Value("name") == shutdownInitiated ||
		l.Marker == stoppedListening && t.APIServer && !t.Shared
	switch {
	case t.Begins(l) || resumes:
		t.Close(e.Time)
		t.startup = newStartup(e, l)
		t.startup.confirmed = t.APIServer
	case stops && t.shutdown == nil:
		t.Close(e.Time)
		t.shutdown = &shutdown{first: *e}
	}
}

// Died ends whatever is open: the process exited with this line.
func (t *Tracker) Died(e *record.Entry, cause string) {
	if s := t.startup; s != nil {
		s.last = record.Later(s.last, e.Time)
		// A server that was up and then died did finish starting.
		if s.priorityClasses.IsZero() || s.waiting() || e.Time.Sub(record.Later(s.progress, s.failing)) < hungAfter {
			s.died = cause
		}
	}
	t.Close(e.Time)
}

// Correct moves what is open.
func (t *Tracker) Correct(c record.Correction) {
	if s := t.startup; s != nil {
		c.Gathered(&s.first, &s.events, slices.Concat(s.groups, s.waits, []*spans.Span{s.roles})...)
		c.Times(&s.reconciler, &s.considered, &s.serving, &s.priorityClasses, &s.nearlyReady, &s.reset, &s.progress, &s.failing, &s.last)
	}
	if s := t.shutdown; s != nil {
		c.Gathered(&s.first, &s.events)
		c.Times(&s.last, &s.initiated, &s.delayed, &s.hooks, &s.refusing, &s.drained, &s.firstController, &s.lastController, &s.closed)
	}
}

// Starting reports whether a startup is open.
func (t *Tracker) Starting() bool { return t.startup != nil }

// Advance finishes what has been silent for long enough by the time now.
func (t *Tracker) Advance(now time.Time) {
	switch {
	case t.startup != nil && t.startup.overBy(now):
		t.Close(now)
	case t.shutdown != nil && t.shutdown.overBy(now):
		t.Close(now)
	}
}

// Close finishes what is open, at the time now.
func (t *Tracker) Close(now time.Time) {
	if s := t.startup; s != nil && (s.confirmed || t.APIServer) {
		p := s.piece(now)
		t.Last = Started{p.ID.String(), p.Root.ID.String(), p.Root.Start, s.linksUntil(now)}
		t.Emit(p)
	}
	if t.shutdown != nil {
		t.Emit(t.shutdown.piece())
	}
	t.startup, t.shutdown = nil, nil
}

// Held passes the mark of what is open to visit.
func (t *Tracker) Held(visit func(record.Mark)) {
	if t.startup != nil {
		visit(t.startup.first.Mark)
	}
	if t.shutdown != nil {
		visit(t.shutdown.first.Mark)
	}
}

// LinkToStartup links s to the startup during which it ran, if any. The answer
// must not depend on whether that is still open, or a restart could change it.
func (t *Tracker) LinkToStartup(s *spans.Span) {
	var link spans.Link
	if open := t.startup; open != nil && open.confirmed && s.End.After(open.first.Time) && s.Start.Before(open.linksUntil(s.End)) {
		link.Trace, link.Span = open.ids()
	} else if s.End.After(t.Last.Start) && s.Start.Before(t.Last.Until) {
		link.Trace, _ = trace.TraceIDFromHex(t.Last.Trace)
		link.Span, _ = trace.SpanIDFromHex(t.Last.Span)
	}
	if link.Trace.IsValid() && link.Span.IsValid() {
		link.Attributes = []attribute.KeyValue{model.KeyRelation.String(model.RelationStartup)}
		s.Links = append(s.Links, link)
	}
}
