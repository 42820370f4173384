package tail

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/klogspan/klogspan/converter"
)

// findNewcomers returns the snapshots that hold new text, and are not copies.
func (t *Tailer) findNewcomers(v view, taken placement) (newcomers []*snapshot) {
	left := slices.DeleteFunc(slices.Clone(v.snapshots), func(s *snapshot) bool { return taken[s] || s.log == "" })
	if len(left) == 0 {
		return nil
	}
	var known headIndex[*file]
	for _, f := range t.files {
		known.add(f.Fingerprint, f)
	}
	// Longest and newest first, so that an original is met before its copies.
	slices.Reverse(left)
	slices.SortStableFunc(left, func(a, b *snapshot) int { return cmp.Compare(b.fingerprint.Size, a.fingerprint.Size) })
	for _, s := range left {
		if taken.hasCopyOf(s) {
			s.deferred = false
			continue
		}
		// Text that goes on from a known file is either a copy, made just after we
		// looked at the original, or a file with the same banner. The next look tells.
		s.maybeCopy = slices.ContainsFunc(known.prefixesOf(s.head), func(f *file) bool { return s.startsWith(f.Fingerprint) })
		taken[s] = true
		newcomers = append(newcomers, s)
	}
	return newcomers
}

// admit makes files of new snapshots, and takes up again the finished files that have grown.
func (t *Tailer) admit(v view, newcomers []*snapshot) {
	slices.SortFunc(newcomers, compareAge)
	newest := map[string]*snapshot{}
	for _, s := range newcomers {
		newest[s.log] = s
	}
	for _, s := range newcomers {
		if s.maybeCopy && !s.deferred {
			s.deferred, t.unsettled = true, true
			v.await(s)
		}
		if first := v.awaited[s.log]; first != nil && compareAge(first, s) <= 0 && !t.firstRun {
			continue
		}
		s.deferred = false
		f := &file{Record: Record{Name: s.name, Path: s.path, Fingerprint: s.fingerprint}, at: s, seen: true}
		if t.firstRun {
			t.skipHistory(f, s == newest[s.log])
		}
		t.enqueue(f)
	}

	for _, f := range slices.Clone(t.files) {
		if f.Checkpoint.Done && f.at != nil && f.Fingerprint.Size > f.offset {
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
		f.offset = f.Fingerprint.Size
		f.finish()
	}
}

// lastLineStart returns the offset after the last line end at s.
func (t *Tailer) lastLineStart(s *snapshot) int64 {
	r, err := openReader(s.path, s.info)
	if err != nil {
		return s.fingerprint.Size
	}
	defer r.close()
	for end := s.fingerprint.Size; end > 0; end -= int64(len(t.buf)) {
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
		sameSeries := other.Log == f.Log && other.at != nil && other.at.series == f.at.series
		if !sameSeries {
			continue
		}
		if compareAge(other.at, f.at) < 0 {
			break
		}
		if other.started() {
			f.Log, place = "", len(t.files)
			break
		}
		place = i
	}
	t.files = slices.Insert(t.files, place, f)
}
