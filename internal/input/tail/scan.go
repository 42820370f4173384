package tail

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/klogspan/klogspan/internal/input/source"
)

// A view is the disk as one Scan saw it.
type view struct {
	found listing
	// snapshots are those that hold text, from oldest to newest.
	snapshots []*snapshot
	// unreadable has the logs of which a part cannot be read just now. None of their
	// files is given up for lost.
	unreadable map[string]bool
	// awaited has the oldest such part of each log that is likely to clear up.
	// Newer files wait for it, to be read in order.
	awaited map[string]*snapshot
}

// Scan finds new files, and where the known ones have moved to.
func (t *Tailer) Scan(now time.Time) {
	defer t.problems.turn()
	// Each look settles something, unless it races with a rotation.
	const looks = 2 * missesUntilGone
	for range looks {
		known := make([]file, len(t.files))
		for i, f := range t.files {
			known[i] = *f
		}
		found := t.list(known)
		snapshots, changed, err := t.probeAll(found)
		if err != nil {
			continue
		}
		t.snapshots = snapshots
		t.present = map[string]bool{}
		for _, e := range found {
			t.present[e.log] = true
		}
		v := t.view(found, now)
		t.unsettled = t.unsettled || changed
		if t.unsettled {
			t.reconcile(v, known)
		}
		if !t.unsettled {
			t.unsettled = len(v.unreadable) > 0 // time alone can change that
			return
		}
	}
}

// reconcile brings the files into line with v. If the disk changes under its
// comparisons, it leaves them as they were, and unsettled.
func (t *Tailer) reconcile(v view, before []file) {
	groupAlike(v.snapshots)
	newcomers := t.findNewcomers(v, t.locate(v))
	if !t.stillTrue(v, before, newcomers) {
		for i, f := range t.files {
			*f = before[i]
		}
		return
	}
	t.unsettled = false
	t.admit(v, t.handleMissing(v, newcomers))
	t.firstRun, t.globsChanged = false, false
}

// stillTrue looks at the disk again before a file is taken for new or missing,
// since a rotation in the middle of a Scan can hide a file or show it twice.
func (t *Tailer) stillTrue(v view, before []file, newcomers []*snapshot) bool {
	if slices.ContainsFunc(v.snapshots, func(s *snapshot) bool { return s.stale }) {
		return false
	}
	if len(newcomers) == 0 && !t.Unsettled() {
		return true
	}
	again := t.list(before)
	if !v.found.sameFiles(again) {
		return false
	}
	// What was passed over as empty or as a copy may by now be the file that
	// precedes a new one, if copy-truncate was at work.
	for _, s := range t.snapshots {
		if s.current(again[s.path]) {
			continue
		}
		inUse := slices.Contains(newcomers, s) || slices.ContainsFunc(t.files, func(f *file) bool { return f.at == s })
		precedes := slices.ContainsFunc(newcomers, func(n *snapshot) bool { return n.log == s.log && n.part > s.part })
		if !inUse && precedes {
			return false
		}
	}
	return true
}

// Unsettled reports whether a file has moved, so that a Scan is due soon.
func (t *Tailer) Unsettled() bool {
	return slices.ContainsFunc(t.files, (*file).missing)
}

// probeAll returns a snapshot for each entry that can be read, reusing those that
// have not changed. It fails if a file moves meanwhile.
func (t *Tailer) probeAll(found listing) (snapshots map[string]*snapshot, changed bool, err error) {
	snapshots = make(map[string]*snapshot, len(found))
	// The live file comes last, so that it is never seen shorter than a copy of it.
	for _, e := range slices.SortedFunc(maps.Values(found), func(a, b entry) int { return cmp.Compare(a.part, b.part) }) {
		if changed {
			info, err := os.Lstat(e.path)
			if err != nil || !os.SameFile(info, e.info) {
				return nil, false, errMoved
			}
			e.info = info
		}
		old := t.snapshots[e.path]
		if old != nil && old.log == e.log && old.current(e) {
			snapshots[e.path] = old
			continue
		}
		s, err := probe(e, t.buf, func(head []byte) bool {
			if source.IsArchive(head) {
				t.problems.add("%s is an archive, and is passed over: read it with `klogspan convert`", e.path)
				return false
			}
			return e.log != "" || slices.ContainsFunc(t.files, func(f *file) bool { return f.Fingerprint.startsLike(head) })
		})
		if errors.Is(err, errMoved) {
			return nil, false, err
		} else if err != nil {
			t.problems.addReadError(err)
			continue
		}
		s.deferred = old != nil && old.deferred
		snapshots[e.path], changed = s, true
	}
	return snapshots, changed || len(snapshots) != len(t.snapshots), nil
}

func (t *Tailer) view(found listing, now time.Time) view {
	v := view{found: found, unreadable: map[string]bool{}, awaited: map[string]*snapshot{}}
	for path, e := range found {
		s := t.snapshots[path]
		switch {
		case s == nil && e.log == "":
		case s == nil:
			v.unreadable[e.log] = true
		case s.log != "" && s.beingCompressed(now):
			v.unreadable[s.log] = true
			if _, original := found[strings.TrimSuffix(path, filepath.Ext(path))]; !original {
				v.await(s)
			}
		default:
			if s.damage != nil && s.log != "" {
				t.problems.add("%s: %v: only the text before the damage is read", path, s.damage)
			}
			if s.fingerprint.Size > 0 {
				v.snapshots = append(v.snapshots, s)
			}
		}
	}
	slices.SortFunc(v.snapshots, compareAge)
	return v
}

func (v view) await(s *snapshot) {
	if first := v.awaited[s.log]; first == nil || compareAge(s, first) < 0 {
		v.awaited[s.log] = s
	}
}
