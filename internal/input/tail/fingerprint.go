package tail

import (
	"hash/crc32"
	"io"
	"slices"
)

// window is the length of the text at each end of a file that a Fingerprint covers.
const window = 1024

// A Fingerprint identifies the first Size bytes of a file's uncompressed text. The
// head alone would not do, since some logs all start with the same banner.
type Fingerprint struct {
	Size int64 `json:"size"`
	// Head and Tail are the CRC-32 (IEEE) of the first and the last 1,024 of
	// those bytes, or of all if there are fewer.
	Head uint32 `json:"head"`
	Tail uint32 `json:"tail"`
}

// extend takes in text that was read at an offset. Unless that is 0, the text
// must be at least a window long.
func (p *Fingerprint) extend(text []byte, offset int64) {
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
func (p Fingerprint) startsLike(head []byte) bool {
	n := min(window, p.Size)
	return int64(len(head)) >= n && crc32.ChecksumIEEE(head[:n]) == p.Head
}

// endsIn reports whether r has p's tail in its place.
func (p Fingerprint) endsIn(r io.ReaderAt) bool {
	var buf [window]byte
	tail := buf[:min(window, p.Size)]
	n, _ := r.ReadAt(tail, p.Size-int64(len(tail)))
	return n == len(tail) && crc32.ChecksumIEEE(tail) == p.Tail
}

// startsIn reports whether r has p's head.
func (p Fingerprint) startsIn(r io.ReaderAt) bool {
	return Fingerprint{Size: min(window, p.Size), Tail: p.Head}.endsIn(r)
}

// A headIndex holds items by the Fingerprint of their text. It spares comparing
// each file with every other, of which a crash loop leaves thousands.
type headIndex[T any] struct {
	// lengths holds those of the heads, in rising order.
	lengths []int64
	items   map[headKey][]T
}

type headKey struct {
	length   int64
	checksum uint32
}

func (x *headIndex[T]) add(p Fingerprint, item T) {
	key := headKey{min(window, p.Size), p.Head}
	if i, found := slices.BinarySearch(x.lengths, key.length); !found {
		x.lengths = slices.Insert(x.lengths, i, key.length)
	}
	if x.items == nil {
		x.items = map[headKey][]T{}
	}
	x.items[key] = append(x.items[key], item)
}

// prefixesOf returns the items whose text a file with this head could start with.
func (x *headIndex[T]) prefixesOf(head []byte) (items []T) {
	var key headKey
	for _, length := range x.lengths {
		if length > int64(len(head)) {
			break
		}
		key = headKey{length, crc32.Update(key.checksum, crc32.IEEETable, head[key.length:length])}
		items = append(items, x.items[key]...)
	}
	return items
}
