package envelope

import (
	"bytes"
	"io"
	"time"
)

// A Decoder is fed one input, in pieces of any size, and hands out its lines.
// How the input is cut into pieces never changes them.
type Decoder struct {
	emit  func(*Line)
	line  Line
	state State
	stats Stats

	// at is the start of the physical line being read, and taken counts its bytes so far.
	at    Position
	taken int64
	// restart is the last place at which the Decoder remembered nothing but its State.
	restart Position

	// input is nil if bytes are taken as they are, as in the middle of an input.
	input io.WriteCloser
	// decoded is true if there was a byte order mark, so that offsets in the text are not the input's.
	decoded bool

	top      []byte // the start of the input, until it has been surveyed
	surveyed bool
	atStart  bool // no line has been handed out since the start of the input

	partial gatherer
	writers writerTable
	root    *Writer // of lines that name no writer
	scratch [maxLayers][]byte

	// Each of these is set while a form that spans physical lines is open.
	wrapped *wrappedLine
	section *section
	doc     *document
	table   *table
	entry   *journalEntry
	split   []*splitLine
	block   openBlock
	gap     gap
	// inValue is true within a value of several lines, which klog begins with "key=<".
	inValue bool
}

// State is what a Decoder has learnt about its input, and needs in order to
// start again in the middle of it. It is stored as JSON by `klogspan follow`.
// It is settled before the first line is handed out.
type State struct {
	// CarriageReturns is true if lines end in CR alone.
	CarriageReturns bool `json:"carriage_returns,omitempty"`
	// WrapWidth is the column at which a terminal broke long lines, or 0.
	WrapWidth int `json:"wrap_width,omitempty"`
	// Unordered is true if the input is an export whose rows may be in any order.
	Unordered bool `json:"unordered,omitempty"`
	// OneLine is true if the whole log stands on one line.
	OneLine bool `json:"one_line,omitempty"`
	// KeepOffsets has the input read as it is, even if it has a byte order mark.
	KeepOffsets bool `json:"-"`
}

// Stats counts what a Decoder has read.
type Stats struct {
	Lines int64
	// Unreadable counts records that were passed over: too long, or broken
	// beyond repair.
	Unreadable int64
	// FirstUnreadable is the line number of the first of those, and Cause says
	// what was wrong with it and what to do.
	FirstUnreadable int64
	Cause           string
}

// NewDecoder returns a Decoder for an input that is read from the given
// position on. At the start of an input, from and state are zero.
func NewDecoder(from Position, state State, emit func(*Line)) *Decoder {
	d := &Decoder{emit: emit, at: from, restart: from, atStart: from.Offset == 0}
	if from.Offset > 0 {
		d.settle(state)
	} else if !state.KeepOffsets {
		d.input = newBytesWriter(d)
	}
	return d
}

// Write takes the next bytes. Half a line waits for the rest, and the first
// 32 KiB of an input wait to be surveyed, until Pause or Close.
func (d *Decoder) Write(p []byte) {
	if d.input == nil {
		d.writeText(p)
		return
	}
	_, _ = d.input.Write(p) // Bad code units become U+FFFD, so it cannot fail.
}

// WriteRecord takes one whole record, of a line or several, from a source that
// has already cut its input into records. If not zero, at is the record's time.
func (d *Decoder) WriteRecord(text []byte, at time.Time) {
	if !d.surveyed {
		d.endSurveyEarly()
	}
	for line := range bytes.Lines(text) {
		c := d.context()
		c.stamp = instantStamp(at)
		d.taken = int64(len(line))
		line = bytes.TrimSuffix(line, newline)
		if len(line) <= maxRecord {
			d.physicalLine(line, &c)
		} else {
			d.partial.add(d, line, &c)
			d.partial.finish(d)
		}
		d.endLine()
	}
}

// Pause says that no more bytes are to be had for now. Whole lines that were
// held back to see what follows them are handed out.
func (d *Decoder) Pause() {
	if !d.surveyed && bytes.Contains(d.top, newline) {
		d.endSurveyEarly()
	}
	d.releaseWrapped()
	d.closeGap()
}

// Close ends the input, and hands out all that was held back.
func (d *Decoder) Close() {
	if d.input != nil {
		_ = d.input.Close() // As in Write.
	}
	if !d.surveyed {
		d.endSurvey(survey(d.top))
	}
	if d.taken > 0 {
		d.finishPartial()
		d.endLine()
	}
	d.releaseWrapped()
	d.closeDocument()
	d.closeTable()
	d.closeEntry()
	for len(d.split) > 0 {
		d.finishSplit(d.split[0])
	}
	d.closeGap()
}

// Restart returns a place from which a new Decoder, given State, yields every
// line that this one has not handed out yet.
func (d *Decoder) Restart() Position {
	if len(d.gap.lines) > 0 {
		return d.gap.restart
	}
	return d.restart
}

// State returns what the Decoder has learnt so far.
func (d *Decoder) State() State { return d.state }

// Stats returns the counts so far.
func (d *Decoder) Stats() Stats {
	stats := d.stats
	stats.Lines = d.at.Lines
	return stats
}

var newline = []byte("\n")

// writeText cuts UTF-8 into physical lines. A line that lies within p is not copied.
func (d *Decoder) writeText(p []byte) {
	if !d.surveyed {
		p = d.fillTop(p)
	}
	lineEnd := byte('\n')
	if d.state.CarriageReturns {
		lineEnd = '\r'
	}
	for len(p) > 0 {
		c := d.context()
		end := bytes.IndexByte(p, lineEnd)
		if end < 0 {
			d.taken += int64(len(p))
			d.partial.add(d, p, &c)
			return
		}
		if d.taken == 0 && end <= maxRecord {
			d.physicalLine(p[:end], &c)
		} else {
			d.partial.add(d, p[:end], &c)
			d.finishPartial()
		}
		d.taken += int64(end) + 1
		d.endLine()
		p = p[end+1:]
	}
}

func (d *Decoder) finishPartial() {
	if d.partial.overlong {
		d.partial.finish(d)
		return
	}
	c := d.context()
	d.physicalLine(d.partial.text, &c)
	d.partial.reset()
}

func (d *Decoder) endLine() {
	d.at = Position{d.at.Offset + d.taken, d.at.Lines + 1}
	d.taken = 0
	if len(d.split) > 0 {
		d.expireSplit()
	}
	if d.section == nil && d.remembersNothing() {
		d.restart = d.at
	}
}

// remembersNothing reports whether a new Decoder with the same State and section
// would read the next line in the same way.
func (d *Decoder) remembersNothing() bool {
	inForm := d.doc != nil || d.table != nil || d.entry != nil
	inLine := d.wrapped != nil || len(d.split) > 0
	inRecord := d.block.writer != nil || d.inValue
	inMidInput := !d.atStart && !d.decoded
	return inMidInput && !inForm && !inLine && !inRecord
}

// context returns what is known of the physical line being read.
func (d *Decoder) context() context {
	return context{writer: d.defaultWriter(), number: d.at.Lines + 1, onlyLine: d.state.OneLine}
}

// defaultWriter returns the writer of a line that has no prefix.
func (d *Decoder) defaultWriter() *Writer {
	if d.section != nil {
		return d.section.writer
	}
	return d.root
}

// handOut passes on a finished line.
func (d *Decoder) handOut(text []byte, c *context) {
	d.atStart = false
	valueGoesOn := d.inValue && hasPrefix(text, "\t")
	d.inValue = valueGoesOn || hasSuffix(text, "=<")
	l := &d.line
	l.Text, l.Writer, l.Stamp = text, c.writer, c.stamp
	l.Severity, l.Number, l.Restart = c.severity, c.number, d.restart
	l.SameRow, l.Site = c.sameRow, nil
	if c.severity != 0 {
		l.Site = c.site
	}
	if d.gap.writer != nil {
		if d.gap.hold(l) {
			return
		}
		d.closeGap()
	}
	d.emit(l)
}

// refuse counts a record that cannot be read.
func (d *Decoder) refuse(number int64, cause string) {
	d.stats.Unreadable++
	if d.stats.Unreadable == 1 {
		d.stats.FirstUnreadable, d.stats.Cause = number, cause
	}
}
