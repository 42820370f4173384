package tail

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/klogspan/klogspan/converter"
)

// sift returns the spots that hold new text, and are not copies.
func (t *Tailer) sift(left []*spot) (news []*spot) {
	// Longest and newest first, so that an original is met before its copies.
	slices.Reverse(left)
	slices.SortStableFunc(left, func(a, b *spot) int { return cmp.Compare(b.print.Size, a.print.Size) })
	for _, s := range left {
		if t.isCopy(s) || slices.ContainsFunc(news, func(n *spot) bool { return sameInode(n, s) || n.startsWith(s.print) }) {
			s.deferred = false
			continue
		}
		// Text that goes on from a known file is either a copy, made just after we
		// looked at the original, or a file with the same banner. The next look tells.
		s.doubtful = slices.ContainsFunc(t.files, func(f *file) bool { return s.startsWith(f.Print) })
		news = append(news, s)
	}
	return news
}

// admit makes files of new spots, and takes up again the finished files that have grown.
func (t *Tailer) admit(v view, news []*spot) {
	slices.SortFunc(news, compareAge)
	for i, s := range news {
		if s.doubtful && !s.deferred {
			s.deferred, t.unsettled = true, true
			v.await(s)
		}
		if first := v.awaited[s.log]; first != nil && compareAge(first, s) <= 0 && !t.fresh {
			continue
		}
		s.deferred = false
		f := &file{Record: Record{Name: s.name, Path: s.path, Print: s.print}, at: s, seen: true}
		if t.fresh {
			t.skipHistory(f, !slices.ContainsFunc(news[i+1:], func(n *spot) bool { return n.log == s.log }))
		}
		t.enqueue(f)
	}

	for _, f := range slices.Clone(t.files) {
		if f.Checkpoint.Done && f.at != nil && f.Print.Size > f.offset {
			t.files = slices.DeleteFunc(t.files, func(other *file) bool { return other == f })
			f.Checkpoint.Done = false
			t.enqueue(f)
		}
	}
}

// skipHistory passes over what the first Scan of all finds and was not asked
// for: rotations that no glob matches, or with FromEnd, everything.
func (t *Tailer) skipHistory(f *file, newest bool) {
	switch {
	case f.at.matched && !t.cfg.FromEnd:
	case f.at.matched && newest && !f.at.compressed:
		f.offset = t.lastLineStart(f.at)
		f.Checkpoint = converter.Checkpoint{Offset: f.offset}
	default:
		f.offset = f.Print.Size
		f.finish()
	}
}

// lastLineStart returns the offset after the last line end at s.
func (t *Tailer) lastLineStart(s *spot) int64 {
	r, err := openReader(s.path, s.info)
	if err != nil {
		return s.print.Size
	}
	defer r.close()
	for end := s.print.Size; end > 0; end -= int64(len(t.buf)) {
		start := max(0, end-int64(len(t.buf)))
		n, _ := r.ReadAt(t.buf[:end-start], start)
		if i := bytes.LastIndexByte(t.buf[:n], '\n'); i >= 0 {
			return start + int64(i) + 1
		}
	}
	return 0
}

// enqueue gives f its place among the files of its log. If a newer one has been
// begun, it is too late for that, and f is read by itself.
func (t *Tailer) enqueue(f *file) {
	f.Log = f.at.log
	place := len(t.files)
	for i, other := range slices.Backward(t.files) {
		if other.Log != f.Log || other.at == nil || other.at.series != f.at.series || compareAge(other.at, f.at) < 0 {
			continue
		}
		if other.started() {
			f.Log, place = "", len(t.files)
			break
		}
		place = i
	}
	t.files = slices.Insert(t.files, place, f)
}
