package clock

import (
	"slices"
	"time"
)

// Neighbours is what other logs show about the zone of one that shows none.
type Neighbours struct {
	// Window covers the logs whose times are sure: those of its node, or else all.
	Window Window
	// Close holds the zones that the control plane's logs on its node show, and
	// Far those that any log shows.
	Close, Far []time.Duration
}

// Logs that were collected together end within a minute of each other, unless
// one is quiet. The wider this is, the likelier two other times agree by chance.
const endsTogether = time.Minute

// Zone returns the likeliest offset of a log. asUTC is the time that it covers
// if it is in UTC, and earlier the offset that it has been given so far.
//
// UTC, which containers have by default, gives way only to these, in order:
//
//  1. The one zone of the control plane's other logs on its node.
//  2. A zone of any other log, if in UTC this one would lie outside all the rest.
//  3. In that case too, the zone in which it ends just as they do.
func (n *Neighbours) Zone(asUTC Window, earlier time.Duration) time.Duration {
	in := func(offset time.Duration) Window { return Window{asUTC.From.Add(-offset), asUTC.To.Add(-offset)} }
	overlaps := func(offset time.Duration) bool { return in(offset).overlaps(n.Window, endsTogether) }
	endsWithThem := func(offset time.Duration) bool { return in(offset).To.Sub(n.Window.To).Abs() <= endsTogether }
	switch {
	case n.Window.From.IsZero():
		return earlier
	case endsWithThem(0):
		return 0
	case len(n.Close) == 1 && (overlaps(n.Close[0]) || !overlaps(0)):
		return n.Close[0]
	case earlier != 0 || overlaps(0):
		return earlier
	}
	if i := slices.IndexFunc(n.Far, overlaps); i >= 0 {
		return n.Far[i]
	}
	if offset := asUTC.To.Sub(n.Window.To).Round(zoneStep); isInUse(offset) && endsWithThem(offset) {
		return offset
	}
	return 0
}

// partHourZones are the offsets in the tz database that are not whole hours, in minutes.
var partHourZones = []int{-570, -210, -150, 210, 270, 330, 345, 390, 525, 570, 630, 765, 825}

func isInUse(offset time.Duration) bool {
	wholeHours := offset%time.Hour == 0 && offset >= leastZone && offset <= mostZone
	return wholeHours || slices.Contains(partHourZones, int(offset/time.Minute))
}
