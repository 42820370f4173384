package envelope

import (
	"bytes"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// markLen is the length of UTF-16's byte order mark.
const markLen = 2

// writeFirstBytes waits until there is room for a byte order mark. An input that
// has one goes through the library's decoder. Any other goes past it, because
// its lines are read in place and found again by their offsets.
func (d *Decoder) writeFirstBytes(p []byte) {
	n := min(len(p), markLen-len(d.top))
	d.top = append(d.top, p[:n]...)
	if len(d.top) < markLen {
		return
	}
	first := d.top
	d.top, d.encodingKnown = nil, true

	toUTF8 := unicode.BOMOverride(transform.Nop)
	text, _, _ := transform.Bytes(toUTF8, first)
	if !bytes.Equal(text, first) {
		toUTF8.Reset()
		d.utf16 = transform.NewWriter(textWriter{d}, toUTF8)
	}
	d.Write(first)
	d.Write(p[n:])
}

type textWriter struct{ d *Decoder }

func (w textWriter) Write(p []byte) (int, error) {
	w.d.writeText(p)
	return len(p), nil
}

// withoutMark drops the character U+FEFF from the start of a line. It can stand
// on any line, since files get joined.
func withoutMark(line []byte) []byte { return trimPrefix(line, "\ufeff") }
