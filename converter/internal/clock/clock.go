package clock

import (
	"time"

	"github.com/klogspan/klogspan/converter/internal/klog"
	"github.com/klogspan/klogspan/converter/internal/record"
	"github.com/klogspan/klogspan/spans"
)

// A Clock tells the time of one log's lines, in the order in which they were written.
type Clock struct {
	// Year and Zone, if set, override the evidence.
	Year int
	Zone *time.Location
	// Learnt is kept up to date by Pass.
	Learnt Learnt
	// EndOfFile, if set, stands in for the file's date in a log that has no time at all.
	EndOfFile time.Time
	// YearFrom names what a guessed year was taken from.
	YearFrom string

	outside Outside
	first   *Stretch
	// lag is how much later the wrapper's time was than that of the latest line.
	lag time.Duration
}

// Learnt is what a Clock needs to go on with a log in another run. It is stored.
type Learnt struct {
	// Latest is the time of the last line that had one.
	Latest        time.Time `json:"latest,omitzero"`
	OffsetSeconds int       `json:"offset_seconds,omitempty"`
	YearGuessed   bool      `json:"year_guessed,omitempty"`
	ZoneGuessed   bool      `json:"zone_guessed,omitempty"`
}

func (l *Learnt) offset() time.Duration { return time.Duration(l.OffsetSeconds) * time.Second }

func (l *Learnt) guessed() (guessed spans.Inferred) {
	if l.YearGuessed {
		guessed |= spans.InferredYear
	}
	if l.ZoneGuessed {
		guessed |= spans.InferredZone
	}
	return guessed
}

// Tell returns the time of the log's next record, which is from timeline t.
func (c *Clock) Tell(r *record.Record, t *Timeline) record.Moment {
	var m record.Moment
	switch {
	case r.Instant != 0:
		return record.Moment{Time: time.Unix(0, r.Instant).UTC(), Offset: c.Learnt.offset()}
	case !r.Wall.IsZero():
		s := t.Stretch(r.Stretch)
		m = c.local(r.Wall.In(s.year), s)
	default:
		m = c.borrow(r)
	}
	if c.Year != 0 {
		m.Forced |= spans.InferredYear
	}
	if c.Zone != nil {
		m.Forced |= spans.InferredZone
	}
	return m
}

// Correction reports whether a line shows a year or a zone that was a guess for
// the lines before it, or has a better guess, and how far that moves them. It
// happens only in live logs, which cannot be read ahead.
func (c *Clock) Correction(e *record.Entry) (record.Correction, bool) {
	l := &c.Learnt
	nowShown := l.guessed()&^e.Guessed != 0
	betterGuess := l.ZoneGuessed && e.Offset != l.offset()
	if e.Borrowed || e.Instant != 0 || !nowShown && !betterGuess {
		return record.Correction{}, false
	}
	asGuessed := e.Wall.Near(l.Latest.Add(l.offset())).Add(-l.offset())
	return record.Correction{By: e.Time.Sub(asGuessed), Guessed: e.Guessed}, true
}

// Pass records that a line has been converted.
func (c *Clock) Pass(e *record.Entry) {
	m := e.Moment
	if m.Borrowed {
		return
	}
	c.lag = 0
	if e.Stamp != 0 {
		c.lag = time.Unix(0, e.Stamp).Sub(m.Time)
	}
	c.Learnt = Learnt{
		Latest: m.Time, OffsetSeconds: int(m.Offset / time.Second),
		YearGuessed: m.Guessed&spans.InferredYear != 0, ZoneGuessed: m.Guessed&spans.InferredZone != 0,
	}
}

func (c *Clock) local(local time.Time, s *Stretch) record.Moment {
	offset := s.offsetAt(local)
	if c.Zone != nil {
		offset = c.offsetInZone(local, s.evidence.Zoned, offset)
	}
	return record.Moment{Time: local.Add(-offset), Offset: offset, Guessed: s.guessed}
}

// offsetInZone returns the offset of c.Zone at a local time. Of the hour that
// comes twice in autumn it takes the first, unless the evidence or the lines
// before show that it is over.
func (c *Clock) offsetInZone(local time.Time, isShown bool, shown time.Duration) time.Duration {
	at := func(t time.Time) time.Duration {
		_, seconds := t.In(c.Zone).Zone()
		return time.Duration(seconds) * time.Second
	}
	before, after := at(local.Add(-24*time.Hour)), at(local.Add(24*time.Hour))
	if before == after || at(local.Add(-after)) != after {
		return before
	}
	onlyFitsAfter := at(local.Add(-before)) != before
	isShownAfter := isShown && shown == after
	wouldStepBack := local.Add(-before).Before(c.Learnt.Latest.Add(-longestStepBack))
	if onlyFitsAfter || isShownAfter || wouldStepBack {
		return after
	}
	return before
}

// borrow dates a line that has no time: by the line before it, or else by the
// first line that has one. The wrapper's time may lag, so it counts only where
// those are far from it.
func (c *Clock) borrow(r *record.Record) record.Moment {
	var m record.Moment
	switch {
	case !c.Learnt.Latest.IsZero():
		m = record.Moment{Time: c.Learnt.Latest, Offset: c.Learnt.offset(), Guessed: c.Learnt.guessed()}
	case c.first != nil:
		m = c.local(c.first.first.In(c.first.year), c.first)
	default:
		c.YearFrom = "the file's date"
		at := c.outside.Modified.UTC()
		if !c.EndOfFile.IsZero() {
			at, c.YearFrom = c.EndOfFile, "the rest of the file"
		}
		if c.Year != 0 {
			at = at.AddDate(c.Year-at.Year(), 0, 0)
		}
		m = c.local(at, &Stretch{guessed: spans.InferredYear})
		if c.Zone == nil {
			m.Guessed |= spans.InferredZone
		}
	}
	near := latestStamp
	if r.Kind == record.Bare && !c.Learnt.Latest.IsZero() {
		near = 2 * time.Second // unlike a block's line, a panic comes when it likes
	}
	stamp := time.Unix(0, r.Stamp).UTC().Add(-c.lag)
	if r.Stamp != 0 && stamp.Sub(m.Time).Abs() > near {
		m.Time = stamp
		if c.lag == 0 {
			m.Guessed &^= spans.InferredYear
		}
	}
	m.Borrowed = true
	return m
}

// Ends returns the times of the first and the last line of each of a timeline's
// stretches, once they are settled. A timeline sees only one line a minute, so
// last, if it is not zero, is the wall time of the very last.
func (c *Clock) Ends(t *Timeline, last klog.Wall) []record.Moment {
	var ends []record.Moment
	for _, s := range t.stretches {
		ends = append(ends, c.local(s.first.In(s.year), s), c.local(s.last.In(s.year), s))
	}
	if len(t.stretches) > 0 && !last.IsZero() {
		s := t.stretches[t.current]
		if (last.SinceNewYear() - s.last.SinceNewYear()).Abs() <= time.Minute {
			ends = append(ends, c.local(last.In(s.year), s))
		}
	}
	return ends
}
