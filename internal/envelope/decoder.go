package envelope

import (
	"bytes"
	"time"
)

// A Decoder is fed one input, in pieces of any size, and hands out its lines.
// How the input is cut into pieces never changes them.
type Decoder struct {
	emit    func(*Line)
	line    Line
	at      Position
	partial []byte
}

// State is what a Decoder has learnt about its input, and needs in order to
// start again in the middle of it. It is stored as JSON by `klogspan follow`.
type State struct{}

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
func NewDecoder(from Position, _ State, emit func(*Line)) *Decoder {
	return &Decoder{emit: emit, at: from, line: Line{Writer: &Writer{}}}
}

// Write takes the next bytes. Half a line waits for the rest.
func (d *Decoder) Write(p []byte) {
	for {
		line, rest, whole := bytes.Cut(p, []byte("\n"))
		d.partial = append(d.partial, line...)
		if !whole {
			return
		}
		d.flush()
		p = rest
	}
}

// WriteRecord takes one whole record, of a line or several, from a source that
// has already cut its input into records. If not zero, at is the record's time.
func (d *Decoder) WriteRecord(text []byte, at time.Time) {
	d.line.Stamp = Stamp{at}
	d.Write(text)
	d.Close()
}

// Pause says that no more bytes are to be had for now. Whole lines that were
// held back to see what follows them are handed out.
func (d *Decoder) Pause() {}

// Close ends the input, and hands out all that was held back.
func (d *Decoder) Close() { d.flush() }

// Restart returns a place from which a new Decoder, given State, yields every
// line that this one has not handed out yet.
func (d *Decoder) Restart() Position { return d.at }

// State returns what the Decoder has learnt so far.
func (d *Decoder) State() State { return State{} }

// Stats returns the counts so far.
func (d *Decoder) Stats() Stats { return Stats{Lines: d.at.Lines} }

func (d *Decoder) flush() {
	if d.line.Text = bytes.TrimSpace(d.partial); len(d.line.Text) > 0 {
		d.line.Number, d.line.Restart = d.at.Lines+1, d.at
		d.emit(&d.line)
	}
	d.at = Position{d.at.Offset + int64(len(d.partial)) + 1, d.at.Lines + 1}
	d.partial = d.partial[:0]
}
