package request

import "encoding/binary"

// Events and batches wait in a queue as a series of numbers and texts.

func appendText[T string | []byte](b []byte, text T) []byte {
	return append(binary.AppendUvarint(b, uint64(len(text))), text...)
}

// A decoder is the rest of such a series. The texts that it returns share its memory.
type decoder string

func (d *decoder) number() int64 {
	var n uint64
	for i := 0; ; i++ {
		b := (*d)[i]
		n |= uint64(b&0x7f) << (7 * i)
		if b < 0x80 {
			*d = (*d)[i+1:]
			return int64(n)
		}
	}
}

func (d *decoder) text() string { return d.take(int(d.number())) }

func (d *decoder) take(size int) string {
	text := (*d)[:size]
	*d = (*d)[size:]
	return string(text)
}
