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

// locate gives each known file the spot that holds its text, and returns the
// spots that are left over.
func (t *Tailer) locate(v view) []*spot {
	taken := map[*spot]bool{}
	was := make(map[*file]*spot, len(t.files))
	settle := func(f *file, s *spot) {
		taken[s] = true
		f.settleAt(s)
		if t.moved && f.Log != "" {
			f.Name, f.Log = s.name, s.log
		}
	}

	var strayed []*file
	for _, f := range t.files {
		was[f], f.at = f.at, nil
		s := t.spots[f.Path]
		if s != nil && s.cut == nil && !taken[s] && sameInode(was[f], s) && s.startsWith(f.Print) {
			settle(f, s)
		} else {
			strayed = append(strayed, f)
		}
	}
	// A long Print is the better evidence, so it chooses first.
	slices.SortStableFunc(strayed, func(a, b *file) int { return cmp.Compare(b.Print.Size, a.Print.Size) })
	for _, f := range strayed {
		var best *spot
		for _, s := range v.spots {
			if !taken[s] && s.startsWith(f.Print) && (sameInode(was[f], s) || s.print == f.Print || !t.isCopy(s)) &&
				(best == nil || likeness(f, was[f], s) >= likeness(f, was[f], best)) {
				best = s
			}
		}
		if best != nil {
			settle(f, best)
		}
	}
	return slices.DeleteFunc(slices.Clone(v.spots), func(s *spot) bool { return taken[s] || s.log == "" })
}

func (f *file) settleAt(s *spot) {
	f.at, f.Path, f.Print = s, s.path, s.print
	f.misses, f.seen, f.gone = 0, true, false
}

// account deals with the files that were not located. It returns the new spots
// that are sure not to be one of those.
func (t *Tailer) account(v view, news []*spot) []*spot {
	unsure := map[string]bool{}
	for _, f := range t.files {
		if f.at != nil || v.obscured[f.Log] || t.moved {
			continue
		}
		if f.misses++; f.misses < missesUntilGone {
			// It may be in a copy that was not yet whole when we looked.
			unsure[f.Log], t.unsettled = unsure[f.Log] || f.wanted() && !f.gone, true
		} else if i := slices.IndexFunc(news, func(s *spot) bool { return t.isShortCopy(s, f) }); i >= 0 {
			if unread := f.Print.Size - max(f.offset, news[i].print.Size); unread > 0 && f.wanted() {
				t.lose(unread, "%s was truncated with %s that its copy %s lacks: that text is lost", f.Name, term.Bytes(unread), news[i].path)
			}
			f.settleAt(news[i])
			news = slices.Delete(news, i, i+1)
		} else {
			t.giveUp(f)
		}
	}
	t.files = slices.DeleteFunc(t.files, func(f *file) bool {
		return f.at == nil && (t.moved || f.Checkpoint.Done && f.misses >= missesUntilGone)
	})
	return slices.DeleteFunc(news, func(s *spot) bool { return unsure[s.log] })
}

func sameInode(a, b *spot) bool { return a != nil && os.SameFile(a.info, b.info) }

// likeness ranks the spots that start with f's text.
func likeness(f *file, was, s *spot) int {
	switch {
	case sameInode(was, s):
		return 3
	case !f.wanted() && s.print == f.Print:
		return 2
	case s.path == f.Path:
		return 1
	}
	return 0
}

// isCopy reports whether all the text at s is also in a file that has been located.
func (t *Tailer) isCopy(s *spot) bool {
	return slices.ContainsFunc(t.files, func(f *file) bool {
		return f.at != nil && (sameInode(f.at, s) || f.at.startsWith(s.print))
	})
}

// isShortCopy reports whether s is what copy-truncate kept of f, which lacks the
// lines that were written between the copy and the truncation.
func (t *Tailer) isShortCopy(s *spot, f *file) bool {
	live := t.spots[f.Path]
	return live != nil && s.series == live.series && s.part < live.part &&
		s.print.Size < f.Print.Size && f.Print.startsLike(s.head)
}

// giveUp ends the search for f, and says what was lost with it.
func (t *Tailer) giveUp(f *file) {
	// A deleted file can be read for as long as it is held open.
	if f.gone || f.reader != nil {
		return
	}
	switch unread := f.Print.Size - f.offset; {
	case !f.wanted():
	case unread > 0:
		t.lose(unread, "%s was rotated away before it was read to its end: at least %s of log is lost", f.Name, term.Bytes(unread))
	case !f.seen && t.successor(f) == nil:
		t.lose(0, "%s was rotated away while klogspan was stopped: whatever was logged between then and the oldest file that is left is lost", f.Name)
	}
	f.gone, f.Path = true, ""
	if !f.started() {
		f.finish()
	}
}

// successor returns the next file of f's log that an earlier process had begun.
func (t *Tailer) successor(f *file) *file {
	for _, next := range t.files[slices.Index(t.files, f)+1:] {
		if next.Log == f.Log && next.started() {
			return next
		}
	}
	return nil
}
