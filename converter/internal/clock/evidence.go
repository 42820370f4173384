// Package clock works out the year and the zone that klog headers leave out.
// A Timeline gathers evidence while a log is read; a Clock then weighs it, and
// turns local times into instants.
package clock

import (
	"time"

	"github.com/klogspan/klogspan/converter/internal/klog"
)

// Rank orders evidence of the year: the higher wins.
type Rank uint8

// The sources of evidence.
const (
	FromNeighbour Rank = iota + 1 // an etcd line or a file header beside the line
	FromStamp                     // the wrapper, or an audit event of the same request
	FromBlock                     // a block's header
)

// Evidence is what something shows about a line's local time.
type Evidence struct {
	Year int // set if Rank is
	Rank Rank
	// Offset is how far local time is ahead of UTC. It is set if Zoned is.
	Offset time.Duration
	Zoned  bool
}

// Every zone in use is a whole number of quarter hours from UTC.
const (
	zoneStep            = 15 * time.Minute
	leastZone, mostZone = -12 * time.Hour, 14 * time.Hour
)

// How far a wrapper's time may be from the line's own and still show its zone.
const earliestStamp, latestStamp = -10 * time.Second, 90 * time.Second

// Offset returns the zone in which local, read as if in UTC, is the instant
// at. It fails if they differ by more than a wrapper's lag from any zone.
func Offset(local, at time.Time) (time.Duration, bool) {
	difference := local.Sub(at)
	offset := difference.Round(zoneStep)
	lag := offset - difference
	isZone := leastZone <= offset && offset <= mostZone
	return offset, isZone && earliestStamp <= lag && lag <= latestStamp
}

// Stamped returns what it shows that a line with this wall time was seen at an instant.
func Stamped(wall klog.Wall, at time.Time) Evidence {
	local := wall.Near(at)
	if offset, ok := Offset(local, at); ok {
		return Evidence{local.Year(), FromStamp, offset, true}
	}
	return Dated(wall, at, FromNeighbour)
}

// nearDate allows for any zone, and for a log that ends a day before its neighbour.
const nearDate = 48 * time.Hour

// Dated returns what it shows that a line was written about then, in some zone.
func Dated(wall klog.Wall, about time.Time, rank Rank) Evidence {
	local := wall.Near(about)
	if local.Sub(about).Abs() > nearDate {
		return Evidence{}
	}
	return Evidence{Year: local.Year(), Rank: rank}
}

// InZoneOf adds the zone in which t was printed.
func (e Evidence) InZoneOf(t time.Time) Evidence {
	_, seconds := t.Zone()
	e.Offset, e.Zoned = time.Duration(seconds)*time.Second, true
	return e
}

// With returns the better of each part of two pieces of evidence, and e's in a tie.
func (e Evidence) With(other Evidence) Evidence {
	if other.Rank > e.Rank {
		e.Year, e.Rank = other.Year, other.Rank
	}
	if !e.Zoned {
		e.Offset, e.Zoned = other.Offset, other.Zoned
	}
	return e
}

func (e Evidence) contradicts(other Evidence) bool {
	otherYear := e.Rank != 0 && e.Rank == other.Rank && e.Year != other.Year
	otherZone := e.Zoned && other.Zoned && e.Offset != other.Offset
	return otherYear || otherZone
}

func (e Evidence) datesItself() bool { return e.Zoned && e.Rank != 0 }
