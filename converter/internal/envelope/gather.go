package envelope

import (
	"bytes"

	"github.com/klogspan/klogspan/converter/internal/klog"
)

// A gatherer collects a line that comes in pieces. Once the line is longer than
// maxRecord, it is read as a stream: as JSON, or as text that lost its line ends.
type gatherer struct {
	text     []byte
	c        context
	overlong bool
	doc      *document
	// begun is true once flattened text has been handed out, and prefix is what it began with.
	begun  bool
	prefix []byte
	// skipping is true while the rest of a refused record goes by.
	skipping bool
	// isOneLine is true if nothing shows that the text is flattened, so all of it is refused.
	isOneLine bool
}

// add takes the next piece. The first piece's context is the line's.
func (g *gatherer) add(d *Decoder, p []byte, c *context) {
	if g.c.writer == nil {
		g.c = *c
		g.c.stamp = c.stamp.clone()
	}
	for g.doc == nil && len(g.text)+len(p) > maxRecord {
		n := maxRecord - len(g.text)
		g.text, p = append(g.text, p[:n]...), p[n:]
		if !g.overlong {
			g.beginStream(d)
		}
		if g.doc == nil {
			g.drain(d)
		}
	}
	if g.doc != nil {
		g.doc.write(d, p)
		return
	}
	g.text = append(g.text, p...)
}

func (g *gatherer) beginStream(d *Decoder) {
	g.overlong, g.c.flattened = true, true
	text := trimLeft(g.text)
	if g == &d.partial {
		d.releaseWrapped()
		if d.doc != nil && continuesJSON(text) {
			g.doc = d.doc
			g.doc.c.number = g.c.number
			g.doc.write(d, text)
			return
		}
		d.closeDocument()
	}
	start := nextAnchor(text[:min(len(text), longestPrefix)], 0)
	switch {
	case startsJSON(text):
		start = 0
	case start < 0:
		return
	case text[start] != '{':
		// Escapes can make a client's quoted value this long, but nothing outside quotes.
		line := text[start:]
		isCollapsed := klog.HeaderLen(line) > 0 && lostPadding(line)
		g.isOneLine = !isCollapsed && !isFlattenedBlock(line[klog.HeaderLen(line):]) && !goesOnUnquoted(line)
		return
	}
	g.doc = &document{c: g.c, prefix: bytes.Clone(text[:start])}
	g.doc.write(d, text[start:])
}

// drain hands out the lines in a full buffer, and keeps the last, which may go on.
func (g *gatherer) drain(d *Decoder) {
	keep := 0
	if !g.isOneLine {
		keep = lastCut(g.text)
	}
	if keep > 0 {
		g.release(d, g.text[:keep])
		g.skipping = false
	} else {
		if !g.skipping && len(trimLeft(g.text)) > 0 {
			d.refuse(g.c.number, causeTooLong)
		}
		// An anchor may have begun in the last few bytes.
		keep, g.skipping = len(g.text)-maxHeaderLen, true
	}
	g.text = g.text[:copy(g.text, g.text[keep:])]
}

func (g *gatherer) release(d *Decoder, text []byte) {
	at := nextAnchor(text, 0)
	switch {
	case !g.begun && !g.skipping:
		if 0 < at && at <= longestPrefix {
			g.prefix = bytes.Clone(text[:at])
		}
		d.peel(text, &g.c) // The rest of the line is taken to be in the same wrappers.
	case at >= 0:
		d.unflatten(text[at:], g.prefix, cutAnywhere, &g.c)
	}
	g.begun, g.c.stamp = true, Stamp{}
}

// finish hands out what is left, and makes g ready for another line.
func (g *gatherer) finish(d *Decoder) {
	switch {
	case g.doc != nil && g == &d.partial && len(g.doc.prefix) == 0:
		d.doc = g.doc
		d.endDocumentLine()
	case g.doc != nil:
		g.doc.close(d)
	case g.isOneLine: // It has been refused.
	case g.overlong:
		g.release(d, g.text)
	default:
		g.c.layers-- // record counts the layer again.
		d.record(g.text, &g.c)
	}
	g.reset()
}

func (g *gatherer) reset() {
	const worthKeeping = 64 << 10
	if cap(g.text) > worthKeeping {
		g.text = nil
	}
	*g = gatherer{text: g.text[:0]}
}
