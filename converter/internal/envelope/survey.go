package envelope

import (
	"bytes"
	"cmp"

	"github.com/klogspan/klogspan/converter/internal/klog"
)

// surveyLen is how much of an input's start decides its State.
const surveyLen = 32 << 10

// fillTop keeps the start of the input until there is enough to survey, and
// returns the rest of p. While the top holds one line only, its size is doubled,
// to tell a log that lost its line ends from one that begins with a long line.
func (d *Decoder) fillTop(p []byte) []byte {
	for len(p) > 0 && !d.surveyed {
		size := surveyLen
		for size <= len(d.top) {
			size *= 2
		}
		n := min(len(p), size-len(d.top))
		d.top, p = append(d.top, p[:n]...), p[n:]
		if len(d.top) < size {
			break
		}
		state := survey(d.top)
		if !state.OneLine || size >= maxRecord {
			d.endSurvey(state)
		}
	}
	return p
}

// endSurveyEarly settles the State of a live input, whose next line is yet to come.
func (d *Decoder) endSurveyEarly() {
	state := survey(d.top)
	state.OneLine = false
	d.endSurvey(state)
}

func (d *Decoder) endSurvey(state State) {
	top := d.top
	d.top = nil
	d.settle(state)
	d.writeText(top)
}

func (d *Decoder) settle(state State) {
	d.state, d.surveyed = state, true
	d.root = &Writer{Unordered: state.Unordered}
}

func survey(top []byte) State {
	var state State
	start, lineEnd := top[:min(len(top), surveyLen)], newline
	if endsLinesWithCR(start) {
		state.CarriageReturns, lineEnd = true, []byte("\r")
	}
	var lines [][]byte
	for line := range bytes.SplitSeq(start, lineEnd) {
		line = bytes.TrimRight(line, "\r")
		if len(line) > 0 {
			lines = append(lines, line)
		}
	}
	state.WrapWidth = wrapWidth(lines)
	state.Unordered = newestFirst(lines) || exportedToS3(lines)
	state.OneLine = hasOneLogLine(top, lineEnd)
	return state
}

func endsLinesWithCR(text []byte) bool {
	// A spreadsheet that ends its rows so still has newlines in its cells.
	first, rest, hasCR := bytes.Cut(text, []byte("\r"))
	isAlone := hasCR && !contains(first, "\n") && len(rest) > 0 && !isBlank(rest[0])
	if isAlone && mayBeHeader(first) {
		return true
	}
	// Some tools turn CRLF into CR CR LF, so CRs must be well in the majority.
	return bytes.Count(text, []byte("\r")) > 2*bytes.Count(text, newline)
}

// hasOneLogLine reports whether all the anchors in text are on one line. Prose
// or a prompt may stand around it.
func hasOneLogLine(text, lineEnd []byte) bool {
	found := false
	for line := range bytes.SplitSeq(text, lineEnd) {
		if nextAnchor(line, 0) < 0 {
			continue
		}
		if found {
			return false
		}
		found = true
	}
	return found
}

// newestFirst reports whether klog's times mostly run backwards.
func newestFirst(lines [][]byte) bool {
	var last klog.Wall
	forwards, backwards := 0, 0
	for _, line := range lines {
		at := nextAnchor(line, 0)
		if at < 0 || klog.HeaderLen(line[at:]) == 0 {
			continue
		}
		wall := klog.ParseWall(line[at:])
		order := cmp.Compare(wall.SinceNewYear(), last.SinceNewYear())
		switch {
		case last.IsZero():
		case order > 0:
			forwards++
		case order < 0:
			backwards++
		}
		last = wall
	}
	return backwards > 2*forwards+1
}

// exportedToS3 reports whether lines are stamped as CloudWatch's export does it,
// which keeps no order. kubectl's stamps have nine digits.
//
//	2025-03-14T09:26:54.212Z I0314 09:26:54.212480 …
func exportedToS3(lines [][]byte) bool {
	const stamp = len("2025-03-14T09:26:54.212Z")
	found := false
	for _, line := range lines {
		n := isoLen(line)
		if n == 0 {
			continue
		}
		if n != stamp || line[n-1] != 'Z' {
			return false
		}
		if len(line) > n && isAnchor(line[n+1:]) {
			found = true
		}
	}
	return found
}
