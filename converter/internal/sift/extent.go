package sift

import (
	"bytes"
	"time"

	"github.com/klogspan/klogspan/converter/internal/envelope"
	"github.com/klogspan/klogspan/converter/internal/klog"
)

// An Extent measures all of a part's lines, also those of no interest. Parsing
// each time would be slow, so it keeps the text around the latest one, and reads
// only that and the first.
type Extent struct {
	Lines int64
	// JSONLines counts those that the process wrote as JSON.
	JSONLines int64
	// First and Last are in the zone that they name, and zero if no line names one.
	First, Last time.Time
	// LastWall is the local time of the last line with a klog header.
	LastWall klog.Wall

	latest []byte
	header [klog.ClockLen]byte
}

// How much of a line of JSON is kept. zap writes the time first, and an audit
// event has only its annotations after it.
const zapHead, auditTail = 256, 2048

// Note counts a line of a family.
func (x *Extent) Note(line *envelope.Line, family Family) {
	x.Lines++
	text := line.Text
	switch {
	case line.Severity != 0:
		x.cover(line.Stamp.Read().Time)
	case text[0] == '{':
		x.noteJSON(text, family)
	case len(text) > klog.ClockLen && text[len("I0314 09")] == ':' && text[len("I0314")] == ' ':
		x.header = [klog.ClockLen]byte(text)
	}
}

func (x *Extent) noteJSON(text []byte, family Family) {
	x.JSONLines++
	switch {
	case x.First.IsZero():
		x.cover(timeInJSON(text))
	case family == Audit:
		x.latest = append(x.latest[:0], text[max(0, len(text)-auditTail):]...)
	default:
		x.latest = append(x.latest[:0], text[:min(len(text), zapHead)]...)
	}
}

// Take returns what was measured since the last call.
func (x *Extent) Take() Extent {
	x.cover(timeInJSON(x.latest))
	if x.header[0] != 0 {
		x.LastWall = klog.ParseWall(x.header[:])
	}
	taken := *x
	*x, taken.latest = Extent{}, nil
	return taken
}

func (x *Extent) cover(at time.Time) {
	if at.IsZero() {
		return
	}
	if x.First.IsZero() || at.Before(x.First) {
		x.First = at
	}
	if at.After(x.Last) {
		x.Last = at
	}
}

// timeInJSON returns the time of an audit event or of a zap record, or zero.
func timeInJSON(text []byte) time.Time {
	value := klog.After(text, `"stageTimestamp":`)
	if value == nil {
		value = klog.After(text, `"ts":`)
	}
	end := bytes.IndexAny(value, ",}")
	if end < 0 {
		return time.Time{}
	}
	return klog.ParseTimestamp(string(bytes.Trim(value[:end], `" `)))
}
