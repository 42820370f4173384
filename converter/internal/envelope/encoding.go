package envelope

import (
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// newBytesWriter returns the way from an input's bytes to d's text.
func newBytesWriter(d *Decoder) io.WriteCloser {
	return transform.NewWriter(decodedText{d}, unicode.BOMOverride(plainText{d: d}))
}

// decodedText takes what the library makes of an input that has a byte order mark.
type decodedText struct{ d *Decoder }

func (t decodedText) Write(p []byte) (int, error) {
	if len(p) > 0 {
		t.d.decoded = true
		t.d.writeText(p)
	}
	return len(p), nil
}

// plainText takes any other input. It is transform.Nop without the copy.
type plainText struct {
	transform.NopResetter
	d *Decoder
}

func (t plainText) Transform(_, src []byte, _ bool) (written, read int, err error) {
	t.d.writeText(src)
	return 0, len(src), nil
}
