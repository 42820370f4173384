package tail

import (
	"cmp"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A view is the disk as one Scan saw it.
type view struct {
	// spots are those that hold text, from oldest to newest.
	spots []*spot
	// obscured has the logs of which a part cannot be read just now. None of their
	// files is given up for lost.
	obscured map[string]bool
	// awaited has the oldest such part of each log that is likely to clear up.
	// Newer files wait for it, to be read in order.
	awaited map[string]*spot
}

// Scan finds new files, and where the known ones have moved to.
func (t *Tailer) Scan(now time.Time) {
	defer t.troubles.turn()
	const attempts = 3
	for range attempts {
		found := t.list()
		spots, changed, err := t.probeAll(found)
		if err != nil {
			continue
		}
		// A rotation in the middle of a listing could hide a file, or show it twice.
		if t.reshuffled(found) && !found.sameFiles(t.list()) {
			continue
		}
		t.spots = spots
		t.present = map[string]bool{}
		for _, e := range found {
			t.present[e.log] = true
		}
		v := t.view(found, now)
		if changed || t.unsettled {
			t.unsettled = len(v.obscured) > 0
			t.admit(v, t.locate(v))
			t.fresh, t.moved = false, false
		}
		return
	}
}

// Unsettled reports whether a file has moved, so that a Scan is due soon.
func (t *Tailer) Unsettled() bool {
	return slices.ContainsFunc(t.files, func(f *file) bool {
		return f.wanted() && f.at == nil && f.misses < missesUntilGone
	})
}

// probeAll returns a spot for each entry that can be read, reusing those that
// have not changed. It fails if a file moves meanwhile.
func (t *Tailer) probeAll(found listing) (spots map[string]*spot, changed bool, err error) {
	spots = make(map[string]*spot, len(found))
	// The live file comes last, so that it is never seen shorter than a copy of it.
	for _, e := range slices.SortedFunc(maps.Values(found), func(a, b entry) int { return cmp.Compare(a.part, b.part) }) {
		old := t.spots[e.path]
		if old != nil && old.log == e.log && old.current(e) {
			spots[e.path] = old
			continue
		}
		s, err := probe(e, t.buf, func(head []byte) bool {
			return e.log != "" || slices.ContainsFunc(t.files, func(f *file) bool { return f.Print.startsLike(head) })
		})
		if errors.Is(err, errMoved) {
			return nil, false, err
		} else if err != nil {
			t.complain(err)
			continue
		}
		s.doubted = old != nil && old.doubted
		spots[e.path], changed = s, true
	}
	return spots, changed || len(spots) != len(t.spots), nil
}

// reshuffled reports whether files were created, renamed or removed since the last Scan.
func (t *Tailer) reshuffled(found listing) bool {
	last := make(listing, len(t.spots))
	for path, s := range t.spots {
		last[path] = s.entry
	}
	return !found.sameFiles(last)
}

func (t *Tailer) view(found listing, now time.Time) view {
	v := view{obscured: map[string]bool{}, awaited: map[string]*spot{}}
	for path, e := range found {
		s := t.spots[path]
		switch {
		case s == nil && e.log == "":
		case s == nil:
			v.obscured[e.log] = true
		case s.log != "" && s.beingCompressed(now):
			v.obscured[s.log] = true
			if _, original := found[strings.TrimSuffix(path, filepath.Ext(path))]; !original {
				v.await(s)
			}
		default:
			if s.cut != nil && s.log != "" {
				t.troubles.add("%s: %v: only the text before the damage is read", path, s.cut)
			}
			if s.print.Size > 0 {
				v.spots = append(v.spots, s)
			}
		}
	}
	slices.SortFunc(v.spots, compareAge)
	return v
}

func (v view) await(s *spot) {
	if first := v.awaited[s.log]; first == nil || compareAge(s, first) < 0 {
		v.awaited[s.log] = s
	}
}
