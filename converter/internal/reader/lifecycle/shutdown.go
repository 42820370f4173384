package lifecycle

import (
	"time"

	"github.com/klogspan/klogspan/converter/internal/record"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/spans"
)

const (
	// Draining is cut off after a minute, in silence.
	longestDrain = Gap + 5*time.Second
	// --shutdown-delay-duration is silent too, and often over a minute.
	longestDelay = 3 * time.Minute
)

// shutdown gathers the lines of one stop. Below -v=1 it has little more than
// the controllers' last words.
type shutdown struct {
	first record.Entry
	last  time.Time

	initiated, delayed, hooks, refusing, drained time.Time
	firstController, lastController              time.Time
	closed, exited                               time.Time

	events record.Events
}

func (s *shutdown) add(e *record.Entry, l Line) {
	switch l.Marker {
	case shutdownEvent:
		s.addEvent(l.Value("name"), e.Time)
	case hooksDone:
		once(&s.hooks, e.Time)
	case controllerStopping:
		once(&s.firstController, e.Time)
		s.lastController = record.Later(s.lastController, e.Time)
	case stoppedListening:
		once(&s.closed, e.Time)
	case exiting:
		s.exited = e.Time
	}
	if l.Marker >= shutdownEvent {
		s.last = record.Later(s.last, e.Time)
	}
	if l.Marker >= shutdownEvent && l.Marker != controllerStopping || l.Marker == note || e.Severity != 'I' {
		s.events.Add(e, l.String())
	}
}

const shutdownInitiated = "ShutdownInitiated"

func (s *shutdown) addEvent(name string, at time.Time) {
	switch name {
	case shutdownInitiated:
		once(&s.initiated, at)
	case "AfterShutdownDelayDuration":
		once(&s.delayed, at)
	case "NotAcceptingNewRequest":
		once(&s.refusing, at)
	case "InFlightRequestsDrained":
		once(&s.drained, at)
	}
}

func (s *shutdown) overBy(now time.Time) bool {
	if s.firstController.IsZero() && s.delayed.IsZero() && s.closed.IsZero() {
		return now.Sub(s.last) > longestDelay
	}
	return now.Sub(s.last) > longestDrain
}

func (s *shutdown) piece() *record.Piece {
	start, verbose := s.first.Time, !s.initiated.IsZero()
	root := &spans.Span{
		Kind: spans.KindShutdown, Name: model.Shutdown, Start: start, End: s.last,
		Incomplete: s.exited.IsZero() && (verbose || s.closed.IsZero()),
		Events:     s.events.List(), Origin: s.first.Origin(),
	}
	if s.exited.IsZero() {
		root.Inferred = spans.InferredEnd
	}
	draining := record.Later(s.refusing, record.Later(s.delayed, s.hooks))
	for _, p := range []*spans.Span{
		phase(model.ShutdownDelay, s.initiated, s.delayed),
		phase(model.ShutdownHooks, start, s.hooks),
		phase(model.DrainRequests, draining, s.drained),
		phase(model.StopControllers, s.firstController, s.lastController),
		phase(model.FinishShutdown, s.drained, s.exited),
	} {
		if !p.Start.IsZero() && !p.End.IsZero() {
			root.Children = append(root.Children, p)
		}
	}
	return record.NewPiece(root, &s.first, model.Shutdown, s.first.PrintedTime())
}
