// Package sift looks once at every line of an input, and queues the few that
// can become part of a span. On the way it notes whatever shows the year and
// the zone. The others cost no allocation.
package sift

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/klogspan/klogspan/converter/internal/backlog"
	"github.com/klogspan/klogspan/converter/internal/envelope"
	"github.com/klogspan/klogspan/converter/internal/klog"
	"github.com/klogspan/klogspan/converter/internal/reader/etcd"
	"github.com/klogspan/klogspan/converter/internal/reader/lifecycle"
	"github.com/klogspan/klogspan/converter/internal/reader/request"
	"github.com/klogspan/klogspan/converter/internal/record"
)

// A Sifter sifts one input.
type Sifter struct {
	Filter request.Filter
	Store  *backlog.Store
	// Counter is nil unless every request is to be counted.
	Counter *Counter
	// Service is the program that the input's path names, if any.
	Service string
	// Unreadable hears of each line that looked useful but could not be read.
	Unreadable func(line int64, cause string)

	// Parts lists the input's parts, in the order of their first lines.
	Parts  []*Part
	Counts Counts

	writers map[*envelope.Writer]*writer
	// The current line, its writer and its place.
	line  *envelope.Line
	w     *writer
	place record.Place
	begun bool
	// Room that each line of etcd's uses again.
	etcdJSON    etcd.JSONLine
	etcdEncoded []byte
}

// Counts says how many lines of each family there were.
type Counts struct{ Klog, Audit, Etcd int64 }

// writer is what a Sifter remembers about one writer.
type writer struct {
	*envelope.Writer
	klog, audit, etcd *Part
	// hasHeaders is true once a line has had a klog header.
	hasHeaders bool
	// usesKlog is true also where a wrapper took the headers off.
	usesKlog bool
	stopping lifecycle.Stopping
	// service is the program that the wrapper or else the path names.
	service string
	// blockLines and errorLines are how many more lines with no header may go on
	// with the latest line: any at all, or those that read as more of an error.
	blockLines, errorLines int
	// errorStamp is the wrapper's time on the first line of that error.
	errorStamp envelope.Reading
	// minute is that of the latest header in the timeline.
	minute [len("0314 09:26")]byte
	// skipped is the start of the latest line of klog's, which holds its time. If
	// hasSkipped, the line was of no interest, and nothing in the queue has its time.
	skipped    [len(`{"ts":"2025-03-14T09:26:54.123456789+01:00",`)]byte
	hasSkipped bool
	// hasEtcdLines is true once a line has been in one of etcd's own formats.
	hasEtcdLines bool
	// etcdID is the ID that etcd's lines last gave their member.
	etcdID string
}

// skipHeader remembers the time of a line of no interest. A copy of fixed size needs no call.
func (w *writer) skipHeader(header []byte) {
	*(*[klog.ClockLen]byte)(w.skipped[:]) = [klog.ClockLen]byte(header)
	w.hasSkipped = true
}

// skipJSON is skipHeader for a line of JSON logging.
func (w *writer) skipJSON(line []byte) {
	copy(w.skipped[:], line)
	w.hasSkipped = true
}

// startLine notes that the current line does not go on with the one before it.
func (w *writer) startLine() { w.blockLines, w.errorLines = 0, 0 }

// Add takes the input's next line.
func (s *Sifter) Add(line *envelope.Line) {
	if s.w == nil || s.w.Writer != line.Writer {
		s.switchTo(line.Writer)
	}
	if s.begun && line.Restart.Offset == s.place.Offset {
		s.place.Index++
	} else {
		s.place, s.begun = record.Place{Offset: line.Restart.Offset, Lines: line.Restart.Lines}, true
	}
	s.line = line

	before := s.Counts
	s.dispatch(line)
	switch {
	case s.Counts.Klog != before.Klog:
		s.part(Klog).Extent.Note(line, Klog)
	case s.Counts.Audit != before.Audit && s.w.audit != nil:
		s.w.audit.Extent.Note(line, Audit)
	case s.Counts.Etcd != before.Etcd:
		s.part(Etcd).Extent.Note(line, Etcd)
	}
}

// dispatch tells by a line's first bytes which logger wrote it.
func (s *Sifter) dispatch(line *envelope.Line) {
	text := line.Text
	if n := klog.HeaderLen(text); n > 0 {
		s.addWithHeader(text[:n], text[n:])
		return
	}
	switch {
	case text[0] == '{':
		s.addJSON(text)
	case line.Severity != 0:
		s.addStripped(text)
	case klog.BlockTokenLen(text) > 0:
		s.addBlockLine(text)
	default:
		s.addBare(text)
	}
}

func (s *Sifter) switchTo(w *envelope.Writer) {
	s.w = s.writers[w]
	if s.w != nil {
		return
	}
	if s.writers == nil {
		s.writers = map[*envelope.Writer]*writer{}
	}
	// A file's first line may go on with the last of the file before it.
	s.w = &writer{Writer: w, service: cmp.Or(w.Service, s.Service), blockLines: 1}
	s.writers[w] = s.w
}

// Pause queues a tick for each writer's latest line, so that a live log's time
// moves on while it has nothing of interest.
func (s *Sifter) Pause() {
	for _, w := range s.writers {
		s.tick(w)
	}
}

// tick queues the time of a writer's latest line, if that was skipped.
func (s *Sifter) tick(w *writer) {
	if !w.hasSkipped || w.Unordered {
		return
	}
	w.hasSkipped = false
	r := record.Record{Kind: record.Tick, Place: s.place}
	if ts, isJSON := bytes.CutPrefix(w.skipped[:], []byte(`{"ts":`)); isJSON {
		at := timestampAt(ts)
		if at.IsZero() {
			return
		}
		r.Instant = at.UnixNano()
	} else {
		r.Wall, r.Stretch = klog.ParseWall(w.skipped[:]), w.klog.Timeline.Current()
		if r.Wall.IsZero() {
			return
		}
	}
	w.klog.Queue.Push(&r, nil)
}

// Close lets go of all but the parts.
func (s *Sifter) Close() {
	s.Pause()
	s.writers, s.w, s.line = nil, nil, nil
}

// FoundNothing reports whether no line was of interest.
func (s *Sifter) FoundNothing() bool {
	return !slices.ContainsFunc(s.Parts, func(p *Part) bool { return !p.Queue.OnlyTicks() || !p.Sightings.Empty() })
}

// Discard drops what was queued.
func (s *Sifter) Discard() {
	for _, p := range s.Parts {
		for p.Queue.Peek() != nil {
			p.Queue.Pop()
		}
	}
	s.Parts = nil
}

// part returns the current writer's part of a family.
func (s *Sifter) part(family Family) *Part {
	p := &s.w.klog
	switch family {
	case Audit:
		p = &s.w.audit
	case Etcd:
		p = &s.w.etcd
	}
	if *p == nil {
		*p = &Part{Writer: s.w.Writer, Family: family, Queue: backlog.NewQueue(s.Store)}
		s.Parts = append(s.Parts, *p)
	}
	return *p
}

// record starts a record of the current line.
func (s *Sifter) record(kind record.Kind, stamp envelope.Reading) record.Record {
	r := record.Record{Kind: kind, Severity: 'I', SameRow: s.line.SameRow, Line: s.line.Number, Place: s.place}
	if !stamp.Time.IsZero() {
		r.Stamp = stamp.Time.UnixNano()
	}
	return r
}
