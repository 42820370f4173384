package tail

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// compressorPatience is how long a compressed file that is cut short must stay
// unchanged before it counts as damaged rather than as still being written.
const compressorPatience = 30 * time.Second

// An entry is a path on disk and the reason for looking at it.
type entry struct {
	path string
	// name is the symbolic link that led to path, or else path.
	name string
	// log is empty if the path is listed only in search of a known file.
	log string
	// series and part place the path among the rotations in its own folder.
	series string
	part   int
	// matched is false for a rotation that no glob matches.
	matched bool
	info    fs.FileInfo
}

func compareAge(a, b *spot) int {
	return cmp.Or(cmp.Compare(a.part, b.part), a.info.ModTime().Compare(b.info.ModTime()), cmp.Compare(a.path, b.path))
}

// A spot is an entry and the text that it held when it was probed.
type spot struct {
	entry
	head       []byte
	print      Print
	compressed bool
	// cut is why a compressed file could not be read to its end.
	cut error
	// doubtful is true if this may yet prove to be a copy, and deferred once a look
	// has left it to the next for that reason.
	doubtful, deferred bool
	// stale is true once the path was found to hold other text. Nothing that was
	// concluded from the spot can then be trusted.
	stale bool
	// starts remembers the answers of startsWith, which may cost a decompression.
	starts map[Print]bool
}

// probe reads enough of an entry to identify it. If worth turns the head down,
// the spot is left empty.
func probe(e entry, buf []byte, worth func(head []byte) bool) (*spot, error) {
	s := &spot{entry: e}
	if e.info.Size() == 0 {
		return s, nil
	}
	r, err := openReader(e.path, e.info)
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable || errors.Is(err, errMoved) {
		return nil, err
	} else if err != nil {
		s.cut = err
		return s, nil
	}
	defer r.close()
	s.info, s.compressed = r.info, r.stream != nil
	if !s.compressed && tooShortToTell(e.path, r.info.Size()) {
		s.cut = io.ErrUnexpectedEOF
		return s, nil
	}

	head := make([]byte, window)
	n, err := r.ReadAt(head, 0)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	if s.head = head[:n]; !worth(s.head) {
		return &spot{entry: e}, nil
	}
	if err != nil {
		s.print.extend(s.head, 0)
	} else {
		s.print, err = r.measure(s.head, buf)
	}
	if s.compressed {
		s.cut, err = err, nil
	}
	return s, err
}

// tooShortToTell is true of a compressor's output before its magic number is whole.
func tooShortToTell(path string, size int64) bool {
	const longestMagic = 10
	return size < longestMagic && slices.Contains([]string{".gz", ".zst", ".xz", ".bz2"}, filepath.Ext(path))
}

// beingCompressed reports whether a compressor is probably still writing s.
func (s *spot) beingCompressed(now time.Time) bool {
	return s.cut != nil && now.Sub(s.info.ModTime()).Abs() < compressorPatience
}

// current reports whether s still describes what is at e.
func (s *spot) current(e entry) bool {
	return !s.stale && os.SameFile(s.info, e.info) && s.info.Size() == e.info.Size() && s.info.ModTime().Equal(e.info.ModTime())
}

// startsWith reports whether the text at s is p's, perhaps with more after it.
func (s *spot) startsWith(p Print) bool {
	switch {
	case s.print.Size <= p.Size:
		return s.print == p
	case !p.startsLike(s.head):
		return false
	case p.Size <= window:
		return true
	}
	answer, known := s.starts[p]
	if !known {
		r, err := openReader(s.path, s.info)
		if err != nil {
			s.stale = true
			return false
		}
		defer r.close()
		answer = p.endsIn(r)
		if !s.compressed {
			s.stale = s.stale || !answer && !s.print.endsIn(r)
			return answer
		}
		if s.starts == nil {
			s.starts = map[Print]bool{}
		}
		s.starts[p] = answer
	}
	return answer
}
