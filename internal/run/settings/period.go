package settings

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/klogspan/klogspan/converter"
)

// A Time is the value of a flag such as --since. The zero Time is not set.
type Time struct {
	bound converter.Bound
	// undated is true of a time of day, such as 10:27.
	undated bool
	text    string
}

// ParseTime reads a date and time, a time of day, or a length of time before now.
func ParseTime(text string, now time.Time) (Time, error) {
	if ago, err := time.ParseDuration(text); err == nil && ago > 0 {
		return Time{bound: converter.Bound{Time: now.Add(-ago)}, text: text}, nil
	}
	joined := strings.Replace(text, " ", "T", 1)
	const date, zone = "2006-01-02", "Z07:00"
	layouts := []string{date}
	for _, clock := range []string{"15:04:05", "15:04"} {
		layouts = append(layouts, clock, clock+zone, date+"T"+clock, date+"T"+clock+zone)
	}
	for _, layout := range layouts {
		if t, err := time.Parse(layout, joined); err == nil {
			bound := converter.Bound{Time: t, Local: !strings.HasSuffix(layout, zone)}
			return Time{bound: bound, undated: !strings.HasPrefix(layout, date), text: text}, nil
		}
	}
	return Time{}, errors.New(`use 15m for that long ago, 10:27 or "2025-03-14 09:26" for a time in the log's zone, or 2025-03-14T09:26:53Z`)
}

// At returns the Time of an instant, or no Time for the zero instant.
func At(t time.Time) Time {
	if t.IsZero() {
		return Time{}
	}
	return Time{bound: converter.Bound{Time: t}, text: t.Format(time.RFC3339)}
}

// String returns the time as it was given.
func (t Time) String() string { return t.text }

// IsSet reports whether a time was given.
func (t Time) IsSet() bool { return t.text != "" }

// Within returns the time as a bound for logs that run from first to last, which
// are in the logs' zone. A time of day is the last such time in the logs or, if
// they have none, the nearest.
func (t Time) Within(first, last time.Time) converter.Bound {
	if !t.undated {
		return t.bound
	}
	at := t.onDayOf(last)
	if at.After(last) {
		at = at.AddDate(0, 0, -1)
	}
	next := at.AddDate(0, 0, 1)
	if at.Before(first) && next.Sub(last) < first.Sub(at) {
		at = next
	}
	return converter.Bound{Time: at, Local: t.bound.Local}
}

// onDayOf returns the time of day on the date that day has, in the time's own zone if it has one.
func (t Time) onDayOf(day time.Time) time.Time {
	clock := t.bound.Time
	if !t.bound.Local {
		day = day.In(clock.Location())
	}
	return time.Date(day.Year(), day.Month(), day.Day(), clock.Hour(), clock.Minute(), clock.Second(), clock.Nanosecond(), day.Location())
}

// A Period is --since and --until.
type Period struct{ Since, Until Time }

// Check fails if the period plainly ends before it starts.
func (p Period) Check() error {
	since, until := p.Since.bound, p.Until.bound
	areAlike := p.Until.IsSet() && !p.Undated() && since.Local == until.Local
	if areAlike && until.Time.Before(since.Time) {
		return fmt.Errorf("--until %s is before --since %s", p.Until, p.Since)
	}
	return nil
}

// Undated reports whether the bounds depend on the days that the logs cover.
func (p Period) Undated() bool { return p.Since.undated || p.Until.undated }

// Within returns the bounds for logs that run from first to last, which are in the logs' zone.
func (p Period) Within(first, last time.Time) (since, until converter.Bound) {
	if p.Until.IsSet() && !p.Until.undated { // --since 10:27 is then the last one before it
		last = Instant(p.Until.bound, last.Location())
		first = last.AddDate(0, 0, -1)
	}
	since = p.Since.Within(first, last)
	if p.Since.IsSet() { // --until 00:10 is then the first one after it
		first = Instant(since, last.Location())
		last = first.AddDate(0, 0, 1).Add(-time.Nanosecond)
	}
	return since, p.Until.Within(first, last)
}

// Live returns the bounds for logs that are still being written, where now is in their zone.
func (p Period) Live(now time.Time) (since, until converter.Bound) {
	if !p.Since.IsSet() {
		return since, p.Until.Within(now, now)
	}
	return p.Within(now.AddDate(0, 0, -1), now)
}

// Instant returns the moment that a bound stands for in logs of the given zone.
func Instant(b converter.Bound, zone *time.Location) time.Time {
	t := b.Time
	if !b.Local {
		return t.In(zone)
	}
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), zone)
}
