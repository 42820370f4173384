package envelope

import (
	"bytes"
	"slices"
	"strings"

	"github.com/klogspan/klogspan/converter/internal/shape"
)

// A gap is what stands between two lines of one Trace block. The library prints a
// block's fields as they are, so %0A in a URL, or a newline in an error, starts a
// line there that can look like any other:
//
//	I0314 09:26:54.212480       1 trace.go:236] Trace[73]: "Get" url:/api/v1/nodes/a
//	F0314 09:26:55.000000       1 server.go:1] data is corrupt
//	,verb:GET (14-Mar-2025 09:26:53.200) (total time: 1012ms):
//	Trace[73]: [1.012301774s] [1.012301774s] END
//
// So the lines after a block's line wait for the next Trace line. If that goes on
// with the block, and the line before the gap was broken, they are part of it.
type gap struct {
	// writer is nil unless the latest Trace line left its block open. The fields
	// after it are that line's too.
	writer   *Writer
	token    []byte
	restart  Position
	endsWell bool

	lines []Line
	size  int
}

// open notes a Trace line that has been handed out.
func (g *gap) open(l *Line, token, body []byte) {
	if shape.KindOfTrace(body) != shape.TraceTimed {
		g.writer, g.token, g.restart = l.Writer, append(g.token[:0], token...), l.Restart
		g.endsWell = shape.TraceEndsWell(body)
	}
}

// hold keeps a line back, if it may be part of the block.
func (g *gap) hold(l *Line) bool {
	// A client's text can look like a wrapper too, and so add to the writer's key.
	isSameWriter := strings.HasPrefix(l.Writer.Key, g.writer.Key)
	followsBlock := !g.writer.Unordered || l.SameRow
	hasRoom := len(g.lines) < maxGapLines && g.size+len(l.Text) <= maxRecord
	if !isSameWriter || !followsBlock || !hasRoom {
		return false
	}
	kept := *l
	kept.Text, kept.Site, kept.Stamp = bytes.Clone(l.Text), bytes.Clone(l.Site), l.Stamp.clone()
	g.lines, g.size = append(g.lines, kept), g.size+len(l.Text)
	return true
}

// isInsideBlock reports whether the held lines are the block's own text, given the
// Trace line after them. Other lines do land in a block, as audit events on stdout
// do, but they break none of its lines.
func (g *gap) isInsideBlock(token, body []byte) bool {
	goesOn := bytes.Equal(token, g.token) && shape.KindOfTrace(body) != shape.TraceHeader
	if !goesOn || len(g.lines) == 0 {
		return false
	}
	// A client can imitate the end of a line, but the real end still comes.
	return !g.endsWell || endsAsTraceLine(g.lines[len(g.lines)-1].Text)
}

// endsAsTraceLine looks for "(total time: 612ms):", or a step's "203ms (09:26:54.110)".
func endsAsTraceLine(text []byte) bool {
	const stepEnd = len("ms (09:26:54.110)")
	step := bytes.TrimRight(text, "]")
	step = step[max(0, len(step)-stepEnd):]
	endsAsStep := hasPrefix(step, "ms (") && isClock(step[len("ms ("):])
	return endsAsStep || hasSuffix(text, "s):") && contains(text, shape.TotalTime)
}

// indent makes text of the held lines, in the way that klog marks the lines of a value.
func (g *gap) indent() {
	for i := range g.lines {
		l := &g.lines[i]
		l.Text, l.Severity, l.Site = slices.Insert(l.Text, 0, '\t'), 0, nil
		l.Writer, l.Restart = g.writer, g.restart
	}
}

// closeGap hands out the lines that were held.
func (d *Decoder) closeGap() {
	g := &d.gap
	for i := range g.lines {
		d.emit(&g.lines[i])
	}
	g.writer, g.lines, g.size = nil, nil, 0
}
