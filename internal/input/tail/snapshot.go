package tail

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/klogspan/klogspan/internal/k8s"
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

func compareAge(a, b *snapshot) int {
	return cmp.Or(cmp.Compare(a.part, b.part), a.info.ModTime().Compare(b.info.ModTime()), cmp.Compare(a.path, b.path))
}

// A snapshot is an entry and the text that it held when it was probed.
type snapshot struct {
	entry
	head        []byte
	fingerprint Fingerprint
	compressed  bool
	// damage is why a compressed file could not be read to its end.
	damage error
	// maybeCopy is true if this may yet prove to be a copy, and deferred once a look
	// has left it to the next for that reason.
	maybeCopy, deferred bool
	// stale is true once the path was found to hold other text. Nothing that was
	// concluded from the snapshot can then be trusted.
	stale bool
	// alike holds the other snapshots of this Scan that start as this one does.
	alike []*snapshot
	// starts remembers the answers of startsWith, which may cost a decompression.
	starts map[Fingerprint]bool
}

// probe reads enough of an entry to identify it. If worth turns the head down,
// the snapshot is left empty.
func probe(e entry, buf []byte, worth func(head []byte) bool) (*snapshot, error) {
	s := &snapshot{entry: e}
	if e.info.Size() == 0 {
		return s, nil
	}
	r, err := openReader(e.path, e.info)
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable || errors.Is(err, errMoved) {
		return nil, err
	} else if err != nil {
		s.damage = err
		return s, nil
	}
	defer r.close()
	s.info, s.compressed = r.info, r.stream != nil
	if !s.compressed && tooShortToTell(e.path, r.info.Size()) {
		s.damage = io.ErrUnexpectedEOF
		return s, nil
	}

	head := buf[:window]
	n, err := r.ReadAt(head, 0)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	s.head = slices.Clone(head[:n])
	if !worth(s.head) {
		return &snapshot{entry: e}, nil
	}
	if err != nil {
		s.fingerprint.extend(s.head, 0)
	} else {
		s.fingerprint, err = r.measure(s.head, buf)
	}
	if s.compressed {
		s.damage, err = err, nil
	}
	return s, err
}

// groupAlike fills in each snapshot's alike. Only those can be copies of it, or links to it.
func groupAlike(snapshots []*snapshot) {
	var index headIndex[*snapshot]
	for _, s := range snapshots {
		s.alike = nil
		index.add(s.fingerprint, s)
	}
	for _, s := range snapshots {
		for _, prefix := range index.prefixesOf(s.head) {
			if prefix == s {
				continue
			}
			s.alike = append(s.alike, prefix)
			// Two heads of one length are each found from the other.
			if len(prefix.head) < len(s.head) {
				prefix.alike = append(prefix.alike, s)
			}
		}
	}
}

// contains reports whether all the text at other is at s too.
func (s *snapshot) contains(other *snapshot) bool {
	return sameInode(s, other) || s.startsWith(other.fingerprint)
}

// tooShortToTell is true of a compressor's output before its magic number is whole.
func tooShortToTell(path string, size int64) bool {
	const longestMagic = 10
	return size < longestMagic && k8s.TrimCompression(path) != path
}

// beingCompressed reports whether a compressor is probably still writing s.
func (s *snapshot) beingCompressed(now time.Time) bool {
	return s.damage != nil && now.Sub(s.info.ModTime()).Abs() < compressorPatience
}

// current reports whether s still describes what is at e.
func (s *snapshot) current(e entry) bool {
	unchanged := s.info.Size() == e.info.Size() && s.info.ModTime().Equal(e.info.ModTime())
	return !s.stale && os.SameFile(s.info, e.info) && unchanged
}

// startsWith reports whether the text at s is p's, perhaps with more after it.
func (s *snapshot) startsWith(p Fingerprint) bool {
	switch {
	case s.fingerprint.Size <= p.Size:
		return s.fingerprint == p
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
			if !answer && !s.fingerprint.endsIn(r) {
				s.stale = true
			}
			return answer
		}
		if s.starts == nil {
			s.starts = map[Fingerprint]bool{}
		}
		s.starts[p] = answer
	}
	return answer
}
