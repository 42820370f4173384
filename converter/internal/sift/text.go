package sift

import (
	"github.com/klogspan/klogspan/converter/internal/clock"
	"github.com/klogspan/klogspan/converter/internal/envelope"
	"github.com/klogspan/klogspan/converter/internal/klog"
	"github.com/klogspan/klogspan/converter/internal/reader/block"
	"github.com/klogspan/klogspan/converter/internal/reader/incident"
	"github.com/klogspan/klogspan/converter/internal/reader/lifecycle"
	"github.com/klogspan/klogspan/converter/internal/reader/request"
	"github.com/klogspan/klogspan/converter/internal/record"
	"github.com/klogspan/klogspan/converter/internal/shape"
	"github.com/klogspan/klogspan/internal/k8s"
)

// mostContinuations bounds the header-less lines kept after a line of interest.
const mostContinuations = 64

// classify says which reader wants a klog message, or Tick if none does.
func (s *Sifter) classify(severity byte, text []byte) record.Kind {
	switch {
	case request.IsHTTPLog(text):
		if s.addHTTPLog(text) {
			return record.HTTP
		}
		return record.Tick
	case klog.BlockTokenLen(text) > 0:
		return record.BlockLine
	case severity != 'I' || isMarked(text):
		return record.Message
	}
	return record.Tick
}

// isMarked reports whether a message may be of interest although it is no warning.
func isMarked(text []byte) bool {
	return lifecycle.Markers.Has(text) || lifecycle.IsFailedCheck(text) || incident.HasForm(text) || k8s.MayMatch(k8s.Kubernetes, text)
}

func (s *Sifter) addWithHeader(header, text []byte) {
	w, p := s.w, s.part(Klog)
	s.Counts.Klog++
	w.hasHeaders, w.usesKlog = true, true
	w.startLine()
	kind := s.classify(header[0], text)
	// One line a minute is enough to see midnight, New Year and daylight saving pass.
	minute := [len(w.minute)]byte(header[1:])
	if kind == record.Tick && minute == w.minute && !w.needsEveryTime() {
		w.skipHeader(header)
		return
	}
	w.hasSkipped = false
	wall := klog.ParseWall(header)
	if wall.IsZero() {
		if kind != record.Tick {
			s.Unreadable(s.line.Number, "a klog header has no valid date and time")
		}
		return
	}
	w.minute = minute
	if kind == record.Message {
		w.stopping.See(text)
	}
	stamp := s.line.Stamp.Read()
	r := s.record(kind, stamp)
	r.Severity, r.Wall = header[0], wall
	if r.Severity != 'I' {
		r.Site = string(klog.Site(header))
	}
	evidence := stamped(wall, stamp)
	if kind == record.BlockLine {
		evidence = printedIn(text, wall).With(evidence)
	}
	r.Stretch = p.Timeline.Observe(wall, evidence)
	s.keep(&r, text)
}

// needsEveryTime reports whether a line of no interest may be a shutdown's last.
// Among rows in no order, any may be.
func (w *writer) needsEveryTime() bool { return w.Unordered || w.stopping.Wants() }

// addStripped takes a message whose wrapper holds its header's contents.
func (s *Sifter) addStripped(text []byte) {
	s.part(Klog)
	s.Counts.Klog++
	s.w.usesKlog = true
	s.w.startLine()
	kind := s.classify(s.line.Severity, text)
	if kind == record.Tick && !s.w.needsEveryTime() {
		return
	}
	if kind == record.Message {
		s.w.stopping.See(text)
	}
	r := s.record(kind, s.line.Stamp.Read())
	r.Severity, r.Site = s.line.Severity, string(s.line.Site)
	if kind != record.BlockLine || shape.IsBlockHeader(text) {
		r.Instant = r.Stamp
	}
	s.keep(&r, text)
}

// addBlockLine takes a Trace line with no klog header.
func (s *Sifter) addBlockLine(text []byte) {
	p := s.part(Klog)
	s.Counts.Klog++
	started, isHeader := startedIn(text)
	s.w.hasHeaders = s.w.hasHeaders || isHeader
	r := s.recordByStamp(record.BlockLine)
	if isHeader {
		// CoreDNS and others print a block without klog, so it has to date itself.
		r.Wall = klog.WallOf(started.Time.Add(started.Total))
		r.Stretch = p.Timeline.Observe(r.Wall, printedIn(text, r.Wall).With(stamped(r.Wall, s.line.Stamp.Read())))
	}
	s.keep(&r, text)
}

// recordByStamp starts a record of a line that has no time of its own.
func (s *Sifter) recordByStamp(kind record.Kind) record.Record {
	r := s.record(kind, s.line.Stamp.Read())
	s.dateByStamp(&r)
	return r
}

// dateByStamp lets syslog's local time stand in, until some line has a time of its own.
func (s *Sifter) dateByStamp(r *record.Record) {
	if s.w.hasHeaders {
		return
	}
	if stamp := s.line.Stamp.Read(); !stamp.Wall.IsZero() {
		r.Wall, r.Stretch = stamp.Wall, s.part(Klog).Timeline.Observe(stamp.Wall, stamped(stamp.Wall, stamp))
	}
}

// keep queues a record of the klog family, and notes what its text shows.
func (s *Sifter) keep(r *record.Record, text []byte) {
	p := s.w.klog
	if r.Instant != 0 || !r.Wall.IsZero() {
		s.w.hasSkipped = false // This line's time is later.
	}
	switch r.Kind {
	case record.Tick:
		p.Queue.Push(r, nil)
		return
	case record.Foreign:
		p.Queue.Push(r, text)
		return
	case record.Bare:
		s.tick(s.w) // It takes its time from the line before it.
		p.Queue.Push(r, text)
		return
	case record.BlockLine:
		s.w.blockLines, s.w.errorLines = mostContinuations, 0
	case record.Message:
		if lifecycle.IsFailedCheck(text) || klog.ValueGoesOn(text) {
			s.w.blockLines = mostContinuations
		} else if klog.MayGoOn(r.Severity, text) {
			s.w.errorLines, s.w.errorStamp = mostContinuations, s.line.Stamp.Read()
		}
	}
	if p.Service == "" || p.Address == "" || !p.APIServer {
		p.identify(r, text)
	}
	if r.Instant != 0 || !r.Wall.IsZero() {
		seen := sighting{wall: r.Wall}
		if r.Instant == 0 {
			seen.stretch = p.Timeline.Stretch(r.Stretch)
		}
		p.Sightings.add(auditIDIn(r.Kind, text), seen)
	}
	p.Queue.Push(r, text)
}

func auditIDIn(kind record.Kind, text []byte) []byte {
	if kind == record.BlockLine {
		if !block.EndsWithItsRequest(text) {
			return nil
		}
		return klog.After(text, "audit-id:")
	}
	if id := klog.After(text, ` audit-ID="`); id != nil {
		return id
	}
	return klog.After(text, ` auditID="`)
}

func stamped(wall klog.Wall, stamp envelope.Reading) clock.Evidence {
	switch {
	case !stamp.Time.IsZero():
		return clock.Stamped(wall, stamp.Time)
	case stamp.Year != 0:
		return clock.Dated(wall, stamp.Wall.In(stamp.Year), clock.FromStamp)
	}
	return clock.Evidence{}
}

func startedIn(text []byte) (block.Started, bool) {
	const longestTimes = 128
	if !shape.IsBlockHeader(text) {
		return block.Started{}, false
	}
	return block.ParseStarted(string(text[max(0, len(text)-longestTimes):]))
}

// printedIn returns what a block's header shows about the line that it is on.
func printedIn(text []byte, wall klog.Wall) clock.Evidence {
	started, ok := startedIn(text)
	if !ok {
		return clock.Evidence{}
	}
	end := started.Time.Add(started.Total)
	e := clock.Dated(wall, end, clock.FromBlock)
	if started.Zoned {
		return e.InZoneOf(end)
	}
	return e
}
