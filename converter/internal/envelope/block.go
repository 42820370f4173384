package envelope

import (
	"bytes"

	"github.com/klogspan/klogspan/converter/internal/shape"
)

// An openBlock is a block whose first line had a prefix. Its other lines may
// have none, as when a viewer prints a record of several lines.
type openBlock struct {
	token      []byte
	writer     *Writer // nil if no block is open
	unprefixed *Writer
	stamp      Stamp
}

// traceLine hands out a line of a block, which has the given token and body.
func (d *Decoder) traceLine(line, token, body []byte, c *context) {
	if d.gap.isInsideBlock(token, body) {
		d.gap.indent()
		d.restart = d.gap.restart // A new Decoder needs the line before the gap to read it so.
	}
	d.closeGap()
	d.followBlock(token, body, c)
	d.handOut(line, c)
	d.gap.open(&d.line, token, body)
}

// followBlock gives the later lines of a block the writer and the stamp of its first.
func (d *Decoder) followBlock(token, body []byte, c *context) {
	b := &d.block
	if shape.KindOfTrace(body) == shape.TraceHeader {
		b.writer, b.unprefixed = nil, c.unprefixed
		if b.unprefixed == nil {
			b.unprefixed = d.defaultWriter()
		}
		if c.writer != b.unprefixed || c.writer.Unordered {
			b.token, b.writer = append(b.token[:0], token...), c.writer
			b.stamp = Stamp{append(b.stamp.text[:0], c.stamp.text...), c.stamp.nanos, c.stamp.form}
		}
		return
	}
	if !bytes.Equal(token, b.token) || !b.goesOnIn(c) {
		b.writer = nil
		return
	}
	b.copyTo(c)
	if hasSuffix(body, " END") {
		b.writer = nil
	}
}

// goesOnIn reports whether a line has no prefix, as the rest of the open block would.
func (b *openBlock) goesOnIn(c *context) bool { return b.writer != nil && c.writer == b.unprefixed }

func (b *openBlock) copyTo(c *context) {
	c.writer = b.writer
	if c.stamp.form == noStamp {
		c.stamp = b.stamp
	}
}
