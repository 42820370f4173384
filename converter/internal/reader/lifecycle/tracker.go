package lifecycle

import (
	"slices"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/klogspan/klogspan/converter/internal/klog"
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

	// Both are open if a server was told to stop before it had said that it was ready.
	startup  *startup
	shutdown *shutdown
	notes    *notes
}

// Started is what is remembered of startups. It is stored.
type Started struct {
	// Trace, Span and Start are those of the latest that has finished.
	Trace string    `json:"trace"`
	Span  string    `json:"span"`
	Start time.Time `json:"start"`
	// Until is when a request that begins no longer links to it.
	Until time.Time `json:"until"`

	OpenStartup  Outline `json:"open_startup,omitzero"`
	OpenShutdown Outline `json:"open_shutdown,omitzero"`
}

// Begins reports whether l is the first line of a new process. In a container
// the PID is always 1, so a first marker that comes again has to tell.
func (t *Tracker) Begins(l Line) bool {
	switch {
	case !l.Marker.isFirst():
		return false
	case t.Shared && l.Marker != ExternalHost:
		return false
	case !t.Starting():
		return true
	}
	return t.startup.isRepeat(l.Marker)
}

// See takes every line, of any kind, before Add does.
func (t *Tracker) See(e *record.Entry) {
	if t.shutdown != nil && !e.Borrowed {
		t.shutdown.see(e.Time)
	}
}

// Add takes a message, and reports whether it fell inside a startup or a shutdown.
func (t *Tracker) Add(e *record.Entry, l Line) bool {
	// What began on a replayed line was handed out by an earlier run.
	if !e.Mark.Replayed {
		t.open(e, l)
	}
	if t.Starting() && t.startup.isLaterFault(e, l) {
		t.closeLife(e.Time)
	}
	var over bool
	switch {
	case t.shutdown != nil:
		t.shutdown.add(e, l)
		if t.startup != nil {
			t.startup.addWhileStopping(l)
		}
		over = l.Marker == exiting
	case t.startup != nil:
		t.startup.add(e, l, t.Shared)
		over = t.startup.ready()
	default:
		return false
	}
	t.outline()
	if over {
		t.closeLife(e.Time)
	}
	return true
}

func (t *Tracker) open(e *record.Entry, l Line) {
	if l.Marker == 0 {
		return
	}
	t.dropResumed(e)
	switch {
	case t.Begins(l) || t.joinsStartup(l):
		if t.shutdown != nil {
			t.shutdown.disownPreamble()
		}
		t.closeLife(e.Time)
		t.closeNotes()
		t.startup = newStartup(e, l)
		t.startup.confirmed = t.APIServer
	case t.shutdown == nil && t.stops(l):
		if t.startup != nil {
			t.startup.stopped = e.Time
		}
		t.shutdown = &shutdown{opening: openedBy(e)}
	}
}

// isAlone reports whether every line of the log is a kube-apiserver's.
func (t *Tracker) isAlone() bool { return t.APIServer && !t.Shared }

// joinsStartup reports whether the log begins in the middle of a startup, at l.
func (t *Tracker) joinsStartup(l Line) bool {
	switch l.Marker {
	case reconciler:
		return !t.Starting()
	case admissionLoaded, serving:
		return !t.Starting() && t.isAlone()
	}
	return false
}

// stops reports whether l shows that a kube-apiserver was told to stop.
func (t *Tracker) stops(l Line) bool {
	switch l.Marker {
	case shutdownEvent:
		return l.Value("name") == shutdownInitiated
	case stoppedListening:
		return t.isAlone()
	}
	return l.Marker == reconcilerStopping
}

// Died ends whatever is open: the process exited with this line.
func (t *Tracker) Died(e *record.Entry, cause string) {
	if t.shutdown != nil {
		setOnce(&t.shutdown.died, e.Time)
		return
	}
	if t.startup != nil {
		t.startup.exit(e, cause)
		t.startup.quote(e, Line{Message: klog.Message{Text: cause}})
	}
	t.closeLife(e.Time)
}

// Correct moves what is open.
func (t *Tracker) Correct(c record.Correction) {
	if s := t.startup; s != nil {
		c.Gathered(&s.first, &s.warnings, slices.Concat(s.groups, s.waits, []*spans.Span{s.roles})...)
		c.Gathered(new(record.Entry), &s.notes)
		c.Gathered(new(record.Entry), &s.failedChecks)
		c.Times(&s.reconciler, &s.considered, &s.serving, &s.priorityClasses, &s.nearlyReady, &s.reset)
		c.Times(&s.progress, &s.failing, &s.last, &s.stopped, &s.obstacles.first, &s.obstacles.last)
	}
	if s := t.shutdown; s != nil {
		c.Gathered(&s.first, &s.events)
		c.Times(&s.lastMarker, &s.lastLine, &s.beforePause, &s.initiated, &s.delayed, &s.hooks, &s.refusing, &s.drained)
		c.Times(&s.firstController, &s.lastController, &s.closed, &s.died)
	}
	if n := t.notes; n != nil {
		c.Gathered(&n.first, &n.events)
		c.Times(&n.last)
	}
	for _, o := range []*Outline{&t.Last.OpenStartup, &t.Last.OpenShutdown} {
		c.Times(&o.Start, &o.Latest, &o.Reconciler, &o.Serving, &o.PriorityClasses)
	}
}

// Starting reports whether a startup is going on.
func (t *Tracker) Starting() bool { return t.startup != nil && t.shutdown == nil }

// Advance finishes what has been silent for long enough by the time now.
func (t *Tracker) Advance(now time.Time) {
	t.resume(now)
	startupOver := t.Starting() && t.startup.overBy(now)
	shutdownOver := t.shutdown != nil && t.shutdown.overBy(now)
	if startupOver || shutdownOver {
		t.closeLife(now)
	}
	if t.notes != nil && t.notes.overBy(now) {
		t.closeNotes()
	}
}

// Close finishes what is open, at the time now.
func (t *Tracker) Close(now time.Time) {
	t.closeLife(now)
	t.closeNotes()
}

func (t *Tracker) closeLife(now time.Time) {
	if t.startup == nil && t.shutdown == nil {
		return
	}
	t.Last.OpenStartup, t.Last.OpenShutdown = Outline{}, Outline{}
	if t.isAPIServersStartup() {
		pieces := t.startup.pieces(now)
		p := pieces[0]
		t.Last = Started{Trace: p.ID.String(), Span: p.Root.ID.String(), Start: p.Root.Start, Until: t.startup.linksUntil(now)}
		for _, p := range pieces {
			t.Emit(p)
		}
	}
	if t.shutdown != nil {
		t.Emit(t.shutdown.piece())
	}
	t.startup, t.shutdown = nil, nil
}

func (t *Tracker) isAPIServersStartup() bool {
	return t.startup != nil && (t.startup.confirmed || t.APIServer)
}

// Unfinished returns the open startup and shutdown as they would be if they were
// closed at the time now. It changes nothing.
func (t *Tracker) Unfinished(now time.Time) []*record.Piece {
	var pieces []*record.Piece
	if t.isAPIServersStartup() {
		pieces = t.startup.pieces(now)[:1]
	}
	if t.shutdown != nil {
		pieces = append(pieces, t.shutdown.piece())
	}
	return pieces
}

// Held passes the mark of what is open to visit.
func (t *Tracker) Held(visit func(record.Mark)) {
	if t.startup != nil {
		visit(t.startup.first.Mark)
	}
	if t.shutdown != nil {
		visit(t.shutdown.first.Mark)
	}
	if t.notes != nil {
		visit(t.notes.first.Mark)
	}
}

// LinkToStartup links s to the startup during which it ran, if any. The answer
// must not depend on whether that is still open, or a restart could change it.
func (t *Tracker) LinkToStartup(s *spans.Span) {
	open := t.startup
	switch {
	case open != nil && open.confirmed && overlaps(s, open.first.Time, open.linksUntil(s.End)):
		s.Links = append(s.Links, linkToStartup(open.ids()))
	case overlaps(s, t.Last.Start, t.Last.Until):
		traceID, traceErr := trace.TraceIDFromHex(t.Last.Trace)
		spanID, spanErr := trace.SpanIDFromHex(t.Last.Span)
		if traceErr == nil && spanErr == nil {
			s.Links = append(s.Links, linkToStartup(traceID, spanID))
		}
	}
}

func overlaps(s *spans.Span, from, to time.Time) bool { return s.End.After(from) && s.Start.Before(to) }

func linkToStartup(traceID trace.TraceID, spanID trace.SpanID) spans.Link {
	return spans.Link{Trace: traceID, Span: spanID, Attributes: []attribute.KeyValue{model.KeyRelation.String(model.RelationStartup)}}
}
