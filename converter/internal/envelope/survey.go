package envelope

import (
	"bytes"
	"cmp"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/klogspan/klogspan/converter/internal/klog"
)

// surveyLen is how much of an input's start decides its State.
const surveyLen = 32 << 10

// sniff waits for two bytes, which tell UTF-16 from UTF-8: they are a byte order
// mark, or an ASCII character and a zero.
func (d *Decoder) sniff(p []byte) {
	n := min(len(p), 2-len(d.top))
	if d.top = append(d.top, p[:n]...); len(d.top) < 2 {
		return
	}
	start := d.top
	d.top, d.sniffed = nil, true
	if start[0] >= 0xfe && start[0]^start[1] == 1 || (start[0] == 0) != (start[1] == 0) {
		order := unicode.LittleEndian
		if start[0] == 0 {
			order = unicode.BigEndian
		}
		d.utf16 = transform.NewWriter(textWriter{d}, unicode.UTF16(order, unicode.UseBOM).NewDecoder())
	}
	d.Write(start)
	d.Write(p[n:])
}

type textWriter struct{ d *Decoder }

func (w textWriter) Write(p []byte) (int, error) {
	w.d.writeText(p)
	return len(p), nil
}

func (d *Decoder) endSurvey() {
	top := d.top
	d.top = nil
	d.settle(survey(top))
	d.writeText(top)
}

func (d *Decoder) settle(state State) {
	d.state, d.sniffed, d.surveyed = state, true, true
	d.root = &Writer{Unordered: state.Unordered}
}

func survey(top []byte) State {
	var state State
	lineEnd := newline
	// Some tools turn CRLF into CR CR LF, so CRs must be well in the majority.
	if bytes.Count(top, []byte("\r")) > 2*bytes.Count(top, newline) {
		state.CarriageReturns, lineEnd = true, []byte("\r")
	}
	var lines [][]byte
	for line := range bytes.SplitSeq(top, lineEnd) {
		if line = bytes.TrimPrefix(bytes.TrimRight(line, "\r"), byteOrderMark); len(line) > 0 {
			lines = append(lines, line)
		}
	}
	state.WrapWidth = wrapWidth(lines)
	state.Unordered = newestFirst(lines) || exportedToS3(lines)
	return state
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
		switch order := cmp.Or(cmp.Compare(wall.Month, last.Month), cmp.Compare(wall.Day, last.Day), cmp.Compare(wall.Clock, last.Clock)); {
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
		found = found || len(line) > n && isAnchor(line[n+1:])
	}
	return found
}
