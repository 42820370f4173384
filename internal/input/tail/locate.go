package tail

import (
	"cmp"
	"os"
	"slices"

	"github.com/klogspan/klogspan/internal/term"
)

// missesUntilGone allows for one look that races with a rotation, and for one
// that searches the file's whole folder.
const missesUntilGone = 3

// A placement says which snapshots hold the text of a known file.
type placement map[*snapshot]bool

// hasCopyOf reports whether all the text at s is also in one of them.
func (p placement) hasCopyOf(s *snapshot) bool {
	return slices.ContainsFunc(s.alike, func(other *snapshot) bool { return p[other] && other.contains(s) })
}

// locate gives each known file the snapshot that holds its text.
func (t *Tailer) locate(v view) placement {
	taken := placement{}
	was := make(map[*file]*snapshot, len(t.files))
	settle := func(f *file, s *snapshot) {
		taken[s] = true
		f.settleAt(s)
		if t.globsChanged && f.Log != "" {
			f.Name, f.Log = s.name, s.log
		}
	}

	var displaced []*file
	var index headIndex[*file]
	for _, f := range t.files {
		was[f], f.at = f.at, nil
		s := t.snapshots[f.Path]
		available := s != nil && s.damage == nil && !taken[s]
		if available && sameInode(was[f], s) && s.startsWith(f.Fingerprint) {
			settle(f, s)
			continue
		}
		displaced = append(displaced, f)
		index.add(f.Fingerprint, f)
	}

	candidates := map[*file][]*snapshot{}
	for _, s := range v.snapshots {
		for _, f := range index.prefixesOf(s.head) {
			candidates[f] = append(candidates[f], s)
		}
	}
	// A long Fingerprint is the better evidence, so it chooses first.
	slices.SortStableFunc(displaced, func(a, b *file) int { return cmp.Compare(b.Fingerprint.Size, a.Fingerprint.Size) })
	for _, f := range displaced {
		var best *snapshot
		for _, s := range candidates[f] {
			if taken[s] || !s.startsWith(f.Fingerprint) {
				continue
			}
			certain := sameInode(was[f], s) || s.fingerprint == f.Fingerprint
			if !certain && taken.hasCopyOf(s) {
				continue
			}
			if best == nil || likeness(f, was[f], s) >= likeness(f, was[f], best) {
				best = s
			}
		}
		if best != nil {
			settle(f, best)
		}
	}
	return taken
}

// handleMissing deals with the files that were not located. It returns the new snapshots
// that are sure not to be one of those.
func (t *Tailer) handleMissing(v view, newcomers []*snapshot) []*snapshot {
	unsure := map[string]bool{}
	for _, f := range t.files {
		if f.at != nil || v.unreadable[f.Log] || t.globsChanged {
			continue
		}
		f.misses++
		if f.misses < missesUntilGone {
			// It may be in a copy that was not yet whole when we looked.
			t.unsettled = true
			if f.wanted() && !f.gone {
				unsure[f.Log] = true
			}
			continue
		}
		i := slices.IndexFunc(newcomers, func(s *snapshot) bool { return t.isShortCopy(s, f) })
		if i < 0 {
			t.giveUp(f)
			continue
		}
		short := newcomers[i]
		if unread := f.Fingerprint.Size - max(f.offset, short.fingerprint.Size); unread > 0 && f.wanted() {
			t.lose(unread, "%s was truncated with %s that its copy %s lacks: that text is lost", f.Name, term.Bytes(unread), short.path)
		}
		f.settleAt(short)
		newcomers = slices.Delete(newcomers, i, i+1)
	}
	t.files = slices.DeleteFunc(t.files, func(f *file) bool {
		finishedAndGone := f.Checkpoint.Done && f.misses >= missesUntilGone
		return f.at == nil && (t.globsChanged || finishedAndGone)
	})
	return slices.DeleteFunc(newcomers, func(s *snapshot) bool { return unsure[s.log] })
}

func sameInode(a, b *snapshot) bool { return a != nil && os.SameFile(a.info, b.info) }

// likeness ranks the snapshots that start with f's text.
func likeness(f *file, was, s *snapshot) int {
	switch {
	case sameInode(was, s):
		return 3
	case !f.wanted() && s.fingerprint == f.Fingerprint:
		return 2
	case s.path == f.Path:
		return 1
	}
	return 0
}

// isShortCopy reports whether s is what copy-truncate kept of f, which lacks the
// lines that were written between the copy and the truncation.
func (t *Tailer) isShortCopy(s *snapshot, f *file) bool {
	live := t.snapshots[f.Path]
	isRotation := live != nil && s.series == live.series && s.part < live.part
	return isRotation && s.fingerprint.Size < f.Fingerprint.Size && f.Fingerprint.startsLike(s.head)
}

// giveUp ends the search for f, and says what was lost with it.
func (t *Tailer) giveUp(f *file) {
	// A deleted file can be read for as long as it is held open.
	if f.gone || f.reader != nil {
		return
	}
	switch unread := f.Fingerprint.Size - f.offset; {
	case !f.wanted():
	case unread > 0:
		t.lose(unread, "%s was rotated away before it was read to its end: at least %s of log is lost", f.Name, term.Bytes(unread))
	case !f.seen && !t.hasSuccessor(f):
		t.lose(0, "%s was rotated away while klogspan was stopped: whatever was logged between then and the oldest file that is left is lost", f.Name)
	}
	f.gone, f.Path = true, ""
	if !f.started() {
		f.finish()
	}
}

// hasSuccessor reports whether an earlier process had begun a later file of f's log.
func (t *Tailer) hasSuccessor(f *file) bool {
	later := t.files[slices.Index(t.files, f)+1:]
	return slices.ContainsFunc(later, func(next *file) bool { return next.Log == f.Log && next.started() })
}
