package sift

import (
	"bytes"
	"time"

	"github.com/klogspan/klogspan/converter/internal/clock"
	"github.com/klogspan/klogspan/converter/internal/envelope"
	"github.com/klogspan/klogspan/converter/internal/klog"
	"github.com/klogspan/klogspan/converter/internal/reader/block"
	"github.com/klogspan/klogspan/converter/internal/reader/etcd"
	"github.com/klogspan/klogspan/converter/internal/reader/incident"
	"github.com/klogspan/klogspan/converter/internal/reader/lifecycle"
	"github.com/klogspan/klogspan/converter/internal/reader/request"
	"github.com/klogspan/klogspan/converter/internal/record"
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

func isMarked(text []byte) bool {
	return lifecycle.Markers.Has(text) || incident.Signs.Has(text) || lifecycle.IsFailedCheck(text)
}

func (s *Sifter) addWithHeader(header, text []byte) {
	w, p := s.w, s.part(Klog)
	s.Counts.Klog++
	w.hasHeaders, w.continuing = true, 0
	kind := s.classify(header[0], text)
	// One line a minute is enough to see midnight, New Year and daylight saving pass.
	minute := [len(w.minute)]byte(header[1:])
	if w.hasSkipped = kind == record.Tick && minute == w.minute; w.hasSkipped {
		w.skipped = [klog.ClockLen]byte(header)
		return
	}
	wall := klog.ParseWall(header)
	if wall.IsZero() {
		if kind != record.Tick {
			s.Unreadable(s.line.Number, "a klog header has no valid date and time")
		}
		return
	}
	w.minute = minute
	stamp := s.line.Stamp.Read()
	r := s.record(kind, stamp)
	r.Severity, r.Wall = header[0], wall
	evidence := stamped(wall, stamp)
	if kind == record.BlockLine {
		evidence = printedIn(text, wall).With(evidence)
	}
	r.Stretch = p.Timeline.Observe(wall, evidence)
	s.keep(&r, text)
}

// addStripped takes a message whose wrapper holds its header's contents.
func (s *Sifter) addStripped(text []byte) {
	s.part(Klog)
	s.Counts.Klog++
	s.w.continuing = 0
	if kind := s.classify(s.line.Severity, text); kind != record.Tick {
		r := s.record(kind, s.line.Stamp.Read())
		if r.Severity = s.line.Severity; kind != record.BlockLine || isBlockHeader(text) {
			r.Instant = r.Stamp
		}
		s.keep(&r, text)
	}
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

// recordByStamp starts a record of a line that has no time of its own. Until
// some line has one, syslog's local time stands in.
func (s *Sifter) recordByStamp(kind record.Kind) record.Record {
	stamp := s.line.Stamp.Read()
	r := s.record(kind, stamp)
	if !s.w.hasHeaders && !stamp.Wall.IsZero() {
		r.Wall, r.Stretch = stamp.Wall, s.part(Klog).Timeline.Observe(stamp.Wall, stamped(stamp.Wall, stamp))
	}
	return r
}

// keep queues a record of the klog family, and notes what its text shows.
func (s *Sifter) keep(r *record.Record, text []byte) {
	p := s.w.klog
	// A tick must never follow a later line.
	if s.w.hasSkipped = s.w.hasSkipped && r.Wall.IsZero(); r.Kind == record.Bare {
		s.tick(s.w) // it will borrow that line's time
	}
	switch r.Kind {
	case record.Tick:
		p.Queue.Push(r, nil)
		return
	case record.BlockLine:
		s.w.continuing = mostContinuations
	case record.Message:
		if lifecycle.IsFailedCheck(text) || klog.ValueGoesOn(text) {
			s.w.continuing = mostContinuations
		}
	}
	if r.Kind != record.Bare && (p.Service == "" || p.Address == "" || !p.APIServer) {
		p.identify(r, text)
	}
	if r.Kind != record.Bare && (r.Instant != 0 || !r.Wall.IsZero()) {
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
		return klog.After(text, "audit-id:")
	}
	if id := klog.After(text, ` audit-ID="`); id != nil {
		return id
	}
	return klog.After(text, ` auditID="`)
}

// addBare takes a line that is neither klog's nor JSON.
func (s *Sifter) addBare(text []byte) {
	switch {
	case etcd.IsText(text):
		s.addEtcd(etcd.ParseText(string(text)))
	case s.addForeign(text), s.addFileHeader(text):
	case incident.BareSigns.Has(text) || s.w.continuing > 0 && (s.w.klog != nil || s.place.Offset == 0):
		s.w.continuing = max(0, s.w.continuing-1)
		// The date may be in the last piece of a wrapped header.
		if p := s.part(Klog); bytes.HasSuffix(text, []byte("):")) {
			if started, ok := block.ParseStarted(string(text)); ok {
				p.Timeline.Hint(started.Time.Add(started.Total), started.Zoned)
			}
		}
		r := s.recordByStamp(record.Bare)
		s.keep(&r, text)
	case bytes.Contains(text[:min(len(text), 64)], []byte(" AUDIT: id=")):
		s.Counts.Audit++
		s.Unreadable(s.line.Number, "the legacy audit format has no end times; set --audit-log-format=json on the apiserver")
	}
}

// addFileHeader reads the lines with which klog starts a file of its own.
func (s *Sifter) addFileHeader(text []byte) bool {
	if date, ok := bytes.CutPrefix(text, []byte("Log file created at: ")); ok {
		if at, err := time.Parse("2006/01/02 15:04:05", string(date)); err == nil {
			s.part(Klog).Timeline.Hint(at, false)
		}
		return true
	}
	host, ok := bytes.CutPrefix(text, []byte("Running on machine: "))
	if ok {
		s.part(Klog).Host = string(host)
	}
	return ok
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

func isBlockHeader(text []byte) bool {
	return bytes.HasPrefix(bytes.TrimLeft(text[klog.BlockTokenLen(text):], " "), []byte(`"`))
}

func startedIn(text []byte) (block.Started, bool) {
	const longestTimes = 128
	if !isBlockHeader(text) {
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
