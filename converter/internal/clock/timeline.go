package clock

import (
	"time"

	"github.com/klogspan/klogspan/converter/internal/klog"
	"github.com/klogspan/klogspan/spans"
)

// A Timeline cuts one writer's lines into stretches that share a year and a
// zone, so that evidence anywhere in a stretch dates all of it.
type Timeline struct {
	stretches []*Stretch
	forgotten int // stretches before stretches[0]
	current   int
	// hint is a neighbouring line's time, waiting for a line to be compared with.
	hint      time.Time
	hintZoned bool
}

// A Stretch is a run of lines with no jump in time between them.
type Stretch struct {
	first, last klog.Wall
	leapDay     bool
	evidence    Evidence
	// change is set if audit events show that the clocks went back within it.
	change *change

	// Set by Clock.Settle.
	year    int
	offset  time.Duration
	guessed spans.Inferred
}

const (
	// A longer step may hide a change of daylight saving time, or another log.
	longestStep, longestStepBack = 55 * time.Minute, 10 * time.Minute
	// Past this many, lines are out of any order, and only evidence starts a stretch.
	mostStretches = 4096
)

// Observe takes a line's wall time and what the line shows about it, and
// returns the number of its stretch.
func (t *Timeline) Observe(wall klog.Wall, e Evidence) int {
	if !t.hint.IsZero() {
		e = e.With(t.takeHint(wall))
	}
	t.current = t.stretchFor(wall, e)
	s := t.stretches[t.current]
	s.last, s.evidence = wall, s.evidence.With(e)
	s.leapDay = s.leapDay || wall.Month == time.February && wall.Day == 29
	return t.Current()
}

// Current returns the number of the latest line's stretch.
func (t *Timeline) Current() int { return t.forgotten + t.current }

func (t *Timeline) stretchFor(wall klog.Wall, e Evidence) int {
	if e.datesItself() {
		// The line dates itself. Rows in no order must not make a stretch each.
		for i := len(t.stretches) - 1; i >= max(0, len(t.stretches)-8); i-- {
			known := t.stretches[i].evidence
			if known.datesItself() && known.Offset == e.Offset && known.Year == e.Year {
				return i
			}
		}
	}
	if len(t.stretches) > 0 {
		s := t.stretches[t.current]
		step := wall.SinceNewYear() - s.last.SinceNewYear()
		continues := step <= longestStep && step >= -longestStepBack || len(t.stretches) >= mostStretches
		if continues && !s.evidence.contradicts(e) {
			return t.current
		}
	}
	t.stretches = append(t.stretches, &Stretch{first: wall})
	return len(t.stretches) - 1
}

// Hint takes the time of a line that the same process wrote in another format,
// in the zone in which it was printed, if zoned.
func (t *Timeline) Hint(at time.Time, zoned bool) {
	t.hint, t.hintZoned = at, zoned
	if len(t.stretches) > 0 {
		s := t.stretches[t.current]
		e := t.takeHint(s.last)
		if e.Rank != 0 && !s.evidence.contradicts(e) {
			s.evidence = s.evidence.With(e)
		} else {
			t.hint = at
		}
	}
}

// takeHint trusts the hint's zone only if its clock agrees with wall: two logs
// in one file need not share a zone.
func (t *Timeline) takeHint(wall klog.Wall) Evidence {
	hint := t.hint
	t.hint = time.Time{}
	e := Dated(wall, hint, FromNeighbour)
	if t.hintZoned && (wall.SinceNewYear()-klog.WallOf(hint).SinceNewYear()).Abs() < longestStepBack {
		return e.InZoneOf(hint)
	}
	return e
}

// Stretch returns a stretch by the number that Observe gave it.
func (t *Timeline) Stretch(n int) *Stretch { return t.stretches[n-t.forgotten] }

// Forget drops the stretches before the latest line's, once their lines are converted.
func (t *Timeline) Forget() {
	if t.current > 0 {
		t.forgotten += t.current
		t.stretches = append([]*Stretch(nil), t.stretches[t.current:]...)
		t.current = 0
	}
}
