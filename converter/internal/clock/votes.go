package clock

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/klogspan/klogspan/converter/internal/klog"
)

// Votes gathers what audit events show about the lines that share their IDs. A
// client can reuse an ID, so each stretch takes what most of its lines show.
type Votes map[*Stretch]map[Evidence]*tally

// A tally counts the lines that show one thing, and has the first and last of them.
type tally struct {
	evidence            Evidence
	lines               int
	first, last         time.Time
	firstWall, lastWall klog.Wall
}

// Add takes a line of a stretch that was written at an instant, and reports
// whether the two times can be one.
func (v Votes) Add(s *Stretch, wall klog.Wall, at time.Time) bool {
	e := Stamped(wall, at)
	if !e.Zoned {
		return false
	}
	if v[s] == nil {
		v[s] = map[Evidence]*tally{}
	}
	t := v[s][e]
	if t == nil {
		t = &tally{evidence: e, first: at, last: at, firstWall: wall, lastWall: wall}
		v[s][e] = t
	}
	t.lines++
	if at.Before(t.first) {
		t.first, t.firstWall = at, wall
	}
	if at.After(t.last) {
		t.last, t.lastWall = at, wall
	}
	return true
}

// Count gives each stretch its evidence, where it has none of its own.
func (v Votes) Count() {
	for s, byEvidence := range v {
		tallies := slices.SortedFunc(maps.Values(byEvidence), func(a, b *tally) int {
			return cmp.Or(cmp.Compare(b.lines, a.lines), cmp.Compare(a.evidence.Offset, b.evidence.Offset))
		})
		winner := tallies[0]
		if len(tallies) > 1 && !s.evidence.Zoned {
			winner = s.learnChange(tallies[0], tallies[1])
		}
		s.evidence = s.evidence.With(winner.evidence)
	}
}

// A change is the end of daylight saving time within a stretch. A quiet log can
// pass over the repeated hour with no step back in its own times.
type change struct {
	// before and after are the nearest lines that are known to be on each side.
	before, after klog.Wall
	offset        time.Duration
}

// learnChange records a change if that is why two tallies differ. It returns the
// tally for the start of the stretch.
func (s *Stretch) learnChange(most, next *tally) *tally {
	summer, winter := most, next
	if summer.evidence.Offset < winter.evidence.Offset {
		summer, winter = next, most
	}
	// Every zone changes by an hour or half an hour, within four hours of midnight.
	back := summer.evidence.Offset - winter.evidence.Offset
	clock := summer.lastWall.Clock
	atNight := clock < 4*time.Hour || clock > 20*time.Hour || winter.firstWall.Clock < clock-longestStepBack
	isUsualChange := back == time.Hour || back == time.Hour/2
	if !isUsualChange || !atNight || !summer.last.Before(winter.first) {
		return most
	}
	s.change = &change{summer.lastWall, winter.firstWall, winter.evidence.Offset}
	return summer
}

// offsetAt returns the offset of a line of a settled stretch.
func (s *Stretch) offsetAt(local time.Time) time.Duration {
	if s.change == nil {
		return s.offset
	}
	fromBefore, fromAfter := local.Sub(s.change.before.In(s.year)), local.Sub(s.change.after.In(s.year))
	if fromAfter.Abs() < fromBefore.Abs() {
		return s.change.offset
	}
	return s.offset
}

// lastOffset returns the offset at the end of a stretch that has evidence of it.
func (s *Stretch) lastOffset() time.Duration {
	if s.change != nil {
		return s.change.offset
	}
	return s.evidence.Offset
}
