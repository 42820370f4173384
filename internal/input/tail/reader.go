package tail

import (
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/klogspan/klogspan/internal/input/source"
)

// errMoved says that a path no longer holds the text that it did.
var errMoved = errors.New("the file was replaced or truncated")

// A reader gives a file's uncompressed text.
type reader struct {
	file *os.File
	info fs.FileInfo
	// stream is nil unless the file is compressed. It has reached offset.
	stream io.ReadCloser
	offset int64
}

// openReader opens the file that was listed at path with info.
func openReader(path string, info fs.FileInfo) (*reader, error) {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errMoved
	} else if err != nil {
		return nil, err
	}
	r := &reader{file: f}
	r.info, err = f.Stat()
	if err == nil && !os.SameFile(info, r.info) {
		err = errMoved
	}
	if err == nil {
		err = r.rewind()
	}
	if err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

func (r *reader) rewind() error {
	stream, compressed, err := source.Decompress(io.NewSectionReader(r.file, 0, r.info.Size()))
	if err == nil && compressed {
		if r.stream != nil {
			r.stream.Close()
		}
		r.stream, r.offset = stream, 0
	}
	return err
}

// ReadAt is slow on a compressed file unless the offsets rise.
func (r *reader) ReadAt(p []byte, offset int64) (int, error) {
	if r.stream == nil {
		return r.file.ReadAt(p, offset)
	}
	if offset < r.offset {
		if err := r.rewind(); err != nil {
			return 0, err
		}
	}
	skipped, err := io.CopyN(io.Discard, r.stream, offset-r.offset)
	r.offset += skipped
	n := 0
	for n < len(p) && err == nil {
		var more int
		more, err = r.stream.Read(p[n:])
		n += more
	}
	r.offset += int64(n)
	return n, err
}

// next returns the text at offset, if the file still starts with known, which
// it extends. No text and no error means the end, for now.
func (r *reader) next(buf []byte, offset int64, known *Fingerprint) ([]byte, error) {
	if r.stream != nil {
		// A compressed file does not grow, and its Fingerprint has all that it can give.
		if offset >= known.Size {
			return nil, nil
		}
		n, err := r.ReadAt(buf[:min(int64(len(buf)), known.Size-offset)], offset)
		if n == 0 {
			return nil, err
		}
		return buf[:n], nil
	}
	overlap := min(offset, window)
	n, err := r.file.ReadAt(buf, offset-overlap)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	// The check follows the read: a file that is truncated in between, and
	// written again, would otherwise pass its new text off as the old one's.
	if !known.endsIn(r.file) {
		return nil, errMoved
	}
	if int64(n) <= overlap {
		return nil, nil
	}
	known.extend(buf[:n], offset-overlap)
	return buf[overlap:n], nil
}

// measure returns the Fingerprint of the whole file, whose head has been read. If a
// compressed file is cut short, it returns that of the readable part too.
func (r *reader) measure(head, buf []byte) (Fingerprint, error) {
	var p Fingerprint
	p.extend(head, 0)
	if len(head) < window {
		return p, nil
	}
	if r.stream == nil {
		offset := max(0, r.info.Size()-window)
		if _, err := r.file.ReadAt(buf[:window], offset); errors.Is(err, io.EOF) {
			return Fingerprint{}, errMoved
		} else if err != nil {
			return Fingerprint{}, err
		}
		p.extend(buf[:window], offset)
		if !p.startsIn(r.file) {
			return Fingerprint{}, errMoved
		}
		return p, nil
	}
	copy(buf, head)
	for {
		n, err := r.ReadAt(buf[window:], p.Size)
		p.extend(buf[:window+n], p.Size-window)
		copy(buf, buf[n:window+n])
		if errors.Is(err, io.EOF) {
			return p, nil
		} else if err != nil {
			return p, err
		}
	}
}

func (r *reader) close() {
	if r.stream != nil {
		r.stream.Close()
	}
	r.file.Close()
}
