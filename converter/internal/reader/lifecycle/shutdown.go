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
	// After a fatal line, other goroutines log for a moment more.
	longestExit = 2 * time.Second
	// A new process may warn of its flags just before its first marker.
	preambleGap = 500 * time.Millisecond
)

// shutdown gathers the lines of one stop. Below -v=1 it has little more than
// the controllers' last words.
type shutdown struct {
	opening
	// lastMarker is the last line about the shutdown, and lastLine the last of any
	// kind. beforePause is the last that a silence of preambleGap followed.
	lastMarker, lastLine, beforePause time.Time

	initiated, delayed, hooks, refusing, drained time.Time
	firstController, lastController              time.Time
	closed, exited, died                         time.Time

	events record.Events
}

func (s *shutdown) add(e *record.Entry, l Line) {
	switch l.Marker {
	case shutdownEvent:
		s.addEvent(l.Value("name"), e.Time)
	case hooksDone:
		setOnce(&s.hooks, e.Time)
	case controllerStopping:
		setOnce(&s.firstController, e.Time)
		s.lastController = record.Later(s.lastController, e.Time)
	case stoppedListening:
		setOnce(&s.closed, e.Time)
	case exiting:
		s.exited = e.Time
	}
	if l.Marker.isStopping() {
		s.lastMarker = record.Later(s.lastMarker, e.Time)
	}
	switch {
	case l.Marker == controllerStopping: // there are dozens, and a phase stands for them
	case l.Marker.isStopping():
		s.quote(e, l)
		s.events.AddAs(l.String(), e, l.String())
	case l.Marker == note:
		s.events.AddAs(l.String(), e, l.String())
	case e.Severity != 'I':
		s.events.Add(e, l.String())
	}
}

// see takes the time of any line.
func (s *shutdown) see(at time.Time) {
	if at.Sub(s.lastLine) >= preambleGap {
		s.beforePause = s.lastLine
	}
	s.lastLine = record.Later(s.lastLine, at)
}

// disownPreamble leaves out the latest lines, which are the first of the next process.
func (s *shutdown) disownPreamble() { s.lastLine = s.beforePause }

const shutdownInitiated = "ShutdownInitiated"

func (s *shutdown) addEvent(name string, at time.Time) {
	switch name {
	case shutdownInitiated:
		setOnce(&s.initiated, at)
	case "AfterShutdownDelayDuration":
		setOnce(&s.delayed, at)
	case "NotAcceptingNewRequest":
		setOnce(&s.refusing, at)
	case "InFlightRequestsDrained":
		setOnce(&s.drained, at)
	}
}

func (s *shutdown) overBy(now time.Time) bool {
	mayBeDelayed := s.firstController.IsZero() && s.delayed.IsZero() && s.closed.IsZero()
	switch {
	case !s.died.IsZero():
		return now.Sub(s.died) > longestExit
	case mayBeDelayed:
		return now.Sub(s.lastMarker) > longestDelay
	}
	return now.Sub(s.lastMarker) > longestDrain
}

func (s *shutdown) piece() *record.Piece {
	start, verbose := s.first.Time, !s.initiated.IsZero()
	end := record.Later(s.lastMarker, record.Later(s.lastLine, s.died))
	// Only at -v=1 does a process say that it is exiting.
	sawEnd := !s.exited.IsZero() || !verbose && !s.closed.IsZero()
	root := &spans.Span{
		Kind: spans.KindShutdown, Name: model.Shutdown, Start: start, End: end,
		Incomplete: !sawEnd || s.resumed,
		Events:     s.events.List(), Origin: s.origin(),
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
	return record.NewPiece(root, &s.first, model.Shutdown, s.printed)
}
