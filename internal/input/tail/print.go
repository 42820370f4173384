package tail

import (
	"hash/crc32"
	"io"
)

// window is the length of the text at each end of a file that a Print covers.
const window = 1024

// A Print identifies the first Size bytes of a file's uncompressed text. The
// head alone would not do, since some logs all start with the same banner.
type Print struct {
	Size int64 `json:"size"`
	// Head and Tail are the CRC-32 (IEEE) of the first and the last 1,024 of
	// those bytes, or of all if there are fewer.
	Head uint32 `json:"head"`
	Tail uint32 `json:"tail"`
}

// extend takes in text that was read at an offset. Unless that is 0, the text
// must be at least a window long.
func (p *Print) extend(text []byte, offset int64) {
	end := offset + int64(len(text))
	if end <= p.Size {
		return
	}
	if offset == 0 {
		p.Head = crc32.ChecksumIEEE(text[:min(window, len(text))])
	}
	p.Size, p.Tail = end, crc32.ChecksumIEEE(text[max(0, len(text)-window):])
}

// startsLike reports whether a file with this head could start with p's text.
func (p Print) startsLike(head []byte) bool {
	n := min(window, p.Size)
	return int64(len(head)) >= n && crc32.ChecksumIEEE(head[:n]) == p.Head
}

// endsIn reports whether r has p's tail in its place.
func (p Print) endsIn(r io.ReaderAt) bool {
	var buf [window]byte
	tail := buf[:min(window, p.Size)]
	n, _ := r.ReadAt(tail, p.Size-int64(len(tail)))
	return n == len(tail) && crc32.ChecksumIEEE(tail) == p.Tail
}

// startsIn reports whether r has p's head.
func (p Print) startsIn(r io.ReaderAt) bool {
	return Print{Size: min(window, p.Size), Tail: p.Head}.endsIn(r)
}
