// Package klog reads the pieces of a line that klog wrote: its header, its
// structured message, and the token that marks a Trace block.
package klog

import (
	"bytes"
	"time"
)

// ClockLen is the length of a header up to the end of its time.
const ClockLen = len("I0314 09:26:53.941310")

// HeaderLen returns the length of the klog header that starts line, with the
// space after it, or 0 if there is none. It runs on every line, so it checks
// the shape only:
//
//	I0314 09:26:53.941310       1 trace.go:116] message
func HeaderLen(line []byte) int {
	if len(line) < ClockLen+len(" 1 f:1]") || line[5] != ' ' || line[ClockLen] != ' ' {
		return 0
	}
	hasClock := line[8] == ':' && line[11] == ':' && line[14] == '.'
	hasSeverity := line[0] == 'I' || line[0] == 'W' || line[0] == 'E' || line[0] == 'F'
	if !hasClock || !hasSeverity {
		return 0
	}
	const longestHeader = 160
	end := bytes.IndexByte(line[ClockLen:min(len(line), longestHeader)], ']') + ClockLen
	if end < ClockLen || !isDigit(line[1]) || !isDigit(line[ClockLen-1]) || !isDigit(line[end-1]) {
		return 0
	}
	if end+1 < len(line) && line[end+1] == ' ' {
		end++
	}
	return end + 1
}

// Site returns the file.go:line at the end of a header.
func Site(header []byte) []byte {
	header = bytes.TrimRight(header, "] ")
	return header[bytes.LastIndexAny(header, " /")+1:]
}

// A Wall is a reading of a wall clock with no year and no zone, which is all
// that a klog header gives. The zero Wall is no reading.
type Wall struct {
	Month time.Month
	Day   int
	// Clock is the time since midnight.
	Clock time.Duration
}

// WallOf returns what a klog header would show for t, in t's own zone.
func WallOf(t time.Time) Wall {
	_, month, day := t.Date()
	h, m, s := t.Clock()
	return Wall{month, day, time.Duration(h*3600+m*60+s)*time.Second + time.Duration(t.Nanosecond())}
}

// IsZero reports whether w holds no reading.
func (w Wall) IsZero() bool { return w.Month == 0 }

var daysBefore = [...]int{0, 0, 31, 60, 91, 121, 152, 182, 213, 244, 274, 305, 335}

// SinceNewYear returns how far into a leap year w is, for comparing readings.
func (w Wall) SinceNewYear() time.Duration {
	return time.Duration(daysBefore[w.Month]+w.Day-1)*24*time.Hour + w.Clock
}

// In returns the reading in the given year, as if its zone were UTC.
func (w Wall) In(year int) time.Time {
	return time.Date(year, w.Month, w.Day, 0, 0, 0, 0, time.UTC).Add(w.Clock)
}

// Near returns the reading in the year that puts it nearest to t, as if its zone were UTC.
func (w Wall) Near(t time.Time) time.Time {
	const halfYear = 183 * 24 * time.Hour
	switch at := w.In(t.Year()); {
	case at.Sub(t) > halfYear:
		return w.In(t.Year() - 1)
	case t.Sub(at) > halfYear:
		return w.In(t.Year() + 1)
	default:
		return at
	}
}

// ParseWall reads the time in a header, of which it needs ClockLen bytes. It
// returns the zero Wall if that is no date.
func ParseWall(header []byte) Wall {
	month, day := number(header[1:3]), number(header[3:5])
	clock, ok := ParseClock(header[6:ClockLen])
	if !ok || !within(month, 1, 12) || !within(day, 1, 31) {
		return Wall{}
	}
	return Wall{time.Month(month), day, clock}
}

// ParseClock reads hh:mm:ss. and a fraction of up to nine digits.
func ParseClock[T string | []byte](text T) (time.Duration, bool) {
	const whole = len("15:04:05.")
	if !within(len(text), whole+1, whole+9) {
		return 0, false
	}
	if text[2] != ':' || text[5] != ':' || text[8] != '.' {
		return 0, false
	}
	h, m, s, fraction := number(text[0:2]), number(text[3:5]), number(text[6:8]), number(text[whole:])
	if !within(h, 0, 23) || !within(m, 0, 59) || !within(s, 0, 60) || fraction < 0 {
		return 0, false
	}
	for range whole + 9 - len(text) {
		fraction *= 10
	}
	return time.Duration(h*3600+m*60+s)*time.Second + time.Duration(fraction), true
}

// BlockTokenLen returns the length of the "Trace[123]:" that starts text, or 0.
// The library prints it at the start of every line of a block.
func BlockTokenLen[T string | []byte](text T) int {
	const lead = "Trace["
	if len(text) < len(lead+"0]:") || string(text[:len(lead)]) != lead {
		return 0
	}
	i := len(lead)
	for i < len(text) && isDigit(text[i]) {
		i++
	}
	const mostDigits = 19
	isClosed := i+1 < len(text) && text[i] == ']' && text[i+1] == ':'
	if !isClosed || !within(i-len(lead), 1, mostDigits) {
		return 0
	}
	return i + len("]:")
}

// number reads decimal digits, and returns -1 for anything else.
func number[T string | []byte](digits T) int {
	n := 0
	for i := range len(digits) {
		if !isDigit(digits[i]) {
			return -1
		}
		n = n*10 + int(digits[i]-'0')
	}
	return n
}

func within(n, least, most int) bool { return least <= n && n <= most }

func isDigit(c byte) bool { return c-'0' <= 9 }
