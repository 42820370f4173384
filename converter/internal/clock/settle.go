package clock

import (
	"regexp"
	"slices"
	"time"

	"github.com/klogspan/klogspan/converter/internal/klog"
	"github.com/klogspan/klogspan/spans"
)

// Outside is what the year and the zone are guessed from when a log does not show them.
type Outside struct {
	// Nearby holds the times that other logs cover, the closest kin first.
	Nearby   []Window
	FileName string
	Modified time.Time
	// Offset is the zone to assume.
	Offset time.Duration
}

// A Window is the time from a log's first line to its last.
type Window struct{ From, To time.Time }

// With returns the window that also covers a time.
func (w Window) With(at time.Time) Window {
	if w.From.IsZero() || at.Before(w.From) {
		w.From = at
	}
	if at.After(w.To) {
		w.To = at
	}
	return w
}

// overlaps reports whether two windows share a time, or come within slack of it.
func (w Window) overlaps(other Window, slack time.Duration) bool {
	return !w.From.After(other.To.Add(slack)) && !other.From.After(w.To.Add(slack))
}

// Settle gives a year and a zone to every stretch of the timelines, which are
// the parts of one log, oldest first. It may be called again as they grow.
func (c *Clock) Settle(timelines []*Timeline, outside Outside) {
	var all []*Stretch
	for _, t := range timelines {
		all = append(all, t.stretches...)
	}
	c.outside, c.first = outside, nil
	if len(all) == 0 {
		return
	}
	c.first = all[0]
	if !c.Learnt.Latest.IsZero() {
		all = slices.Insert(all, 0, c.Learnt.stretch())
	}
	for _, s := range all {
		s.guessed = 0
	}
	c.settleYears(all)
	c.settleZones(all)
}

func (l *Learnt) stretch() *Stretch {
	local := l.Latest.Add(l.offset())
	s := &Stretch{first: klog.WallOf(local), last: klog.WallOf(local), year: local.Year()}
	if !l.YearGuessed {
		s.evidence = Evidence{Year: s.year, Rank: FromNeighbour}
	}
	s.evidence.Offset, s.evidence.Zoned = l.offset(), !l.ZoneGuessed
	return s
}

// step returns how many New Years lie between two neighbouring lines, and the
// time between them. Time runs forward, unless it goes back by under a month.
func step(from, to klog.Wall) (years int, gap time.Duration) {
	const year, month = 366 * 24 * time.Hour, 31 * 24 * time.Hour
	gap = to.SinceNewYear() - from.SinceNewYear()
	switch {
	case gap < -month:
		return 1, gap + year
	case gap > year-month:
		return -1, year - gap
	}
	return 0, gap.Abs()
}

func (c *Clock) settleYears(all []*Stretch) {
	// For each stretch: the New Years passed, and the time skipped, since the first.
	newYears, distance := make([]int, len(all)), make([]time.Duration, len(all))
	for i := 1; i < len(all); i++ {
		years, gap := step(all[i-1].last, all[i].first)
		newYears[i], distance[i] = newYears[i-1]+years, distance[i-1]+gap
	}
	nearest := nearestWith(all, distance, func(s *Stretch) bool { return s.evidence.Rank != 0 })
	resumed := !c.Learnt.Latest.IsZero()

	var firstYear int
	switch {
	case c.Year == 0 && nearest != nil:
		for i, s := range all {
			s.year = all[nearest[i]].evidence.Year + newYears[i] - newYears[nearest[i]]
		}
		return
	case resumed:
		firstYear = all[0].year
	case c.Year != 0:
		firstYear = c.Year - slices.Min(newYears)
	default:
		firstYear = c.guessYear(all[len(all)-1].last) - newYears[len(newYears)-1]
		if i := slices.IndexFunc(all, func(s *Stretch) bool { return s.leapDay }); i >= 0 {
			firstYear -= (firstYear + newYears[i]) % 4
		}
	}
	for i, s := range all {
		s.year = firstYear + newYears[i]
		if c.Year == 0 {
			s.guessed |= spans.InferredYear
		}
	}
}

func (c *Clock) settleZones(all []*Stretch) {
	// A step back is most likely the end of daylight saving time, or another
	// log, so evidence from across one counts last.
	const stepBack = 30 * 24 * time.Hour
	distance := make([]time.Duration, len(all))
	for i := 1; i < len(all); i++ {
		gap := all[i].first.In(all[i].year).Sub(all[i-1].last.In(all[i-1].year))
		if gap < -longestStepBack {
			gap = stepBack
		}
		distance[i] = distance[i-1] + min(gap.Abs(), stepBack)
	}
	nearest := nearestWith(all, distance, func(s *Stretch) bool { return s.evidence.Zoned })
	for i, s := range all {
		switch {
		case nearest == nil && c.Zone == nil:
			s.offset, s.guessed = c.outside.Offset, s.guessed|spans.InferredZone
		case nearest == nil:
			s.offset = 0
		case nearest[i] < i:
			s.offset = all[nearest[i]].lastOffset()
		default:
			s.offset = all[nearest[i]].evidence.Offset
		}
	}
}

// nearestWith returns, for each stretch, the index of the nearest one that has
// something, given the distance of each from the first. It returns nil if none has it.
func nearestWith(all []*Stretch, distance []time.Duration, has func(*Stretch) bool) []int {
	nearest := make([]int, len(all))
	found := -1
	for i, s := range all {
		if has(s) {
			found = i
		}
		nearest[i] = found
	}
	if found < 0 {
		return nil
	}
	for i, next := len(all)-1, -1; i >= 0; i-- {
		switch before := nearest[i]; {
		case before == i:
			next = i
		case next < 0:
		case before < 0 || distance[next]-distance[i] < distance[i]-distance[before]:
			nearest[i] = next
		}
	}
	return nearest
}

var dateInName = regexp.MustCompile(`(?:^|\D)(20[1-9]\d)[-_.]?(0[1-9]|1[0-2])[-_.]?([0-2]\d|3[01])`)

// guessYear returns the likeliest year of a log's last line.
func (c *Clock) guessYear(last klog.Wall) int {
	for _, w := range c.outside.Nearby {
		for _, local := range []time.Time{last.Near(w.To), last.Near(w.From)} {
			if w.overlaps(Window{local, local}, nearDate) {
				c.YearFrom = "the other inputs"
				return local.Year()
			}
		}
	}
	if dates := dateInName.FindAllStringSubmatch(c.outside.FileName, -1); dates != nil {
		date := dates[len(dates)-1]
		if named, err := time.Parse("20060102", date[1]+date[2]+date[3]); err == nil {
			c.YearFrom = "the file's name"
			return last.Near(named).Year()
		}
	}
	c.YearFrom = "the file's date"
	latest := c.outside.Modified.UTC().Add(mostZone + time.Hour)
	if last.In(latest.Year()).After(latest) {
		return latest.Year() - 1
	}
	return latest.Year()
}
