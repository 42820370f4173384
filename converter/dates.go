package converter

import (
	"slices"
	"time"

	"github.com/klogspan/klogspan/converter/internal/clock"
	"github.com/klogspan/klogspan/converter/internal/record"
	"github.com/klogspan/klogspan/converter/internal/sift"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/spans"
)

// date gives a year and a zone to the lanes that have new lines. Each goes by its
// own evidence first. One that has none then takes what the other logs show, and
// its spans still say that it was inferred.
func (c *Converter) date(grown []*lane) {
	var unsure []*lane
	for _, l := range grown {
		l.settle(nil)
		if l.dates.guessed != 0 {
			unsure = append(unsure, l)
		}
	}
	if len(unsure) > 0 && len(c.directory.open) > 1 {
		c.dateByNeighbours(unsure)
	}
	dateByFile(grown)
	for _, l := range grown {
		if l.key.family == sift.Etcd {
			l.entry.seeEnds(l.ends())
		}
	}
}

// dateByFile puts the lanes that have no time at all, such as a container's lone
// panic in a dump, at the end of the other logs of their file.
func dateByFile(lanes []*lane) {
	ends := map[*log]time.Time{}
	var undated []*lane
	for _, l := range lanes {
		end := record.Later(l.dates.window.To, l.entry.window.To)
		if end.IsZero() {
			undated = append(undated, l)
		}
		if end.After(ends[l.log]) {
			ends[l.log] = end
		}
	}
	for _, l := range undated {
		l.process.Clock.EndOfFile = ends[l.log]
	}
}

// dates is what a lane's own lines show about their times.
type dates struct {
	// window covers the lines whose times are local, and offset is their zone.
	window  clock.Window
	offset  time.Duration
	guessed spans.Inferred
}

// An assumedZone is how far ahead of UTC a log that shows no zone is taken to be.
type assumedZone time.Duration

func (z assumedZone) String() string {
	if z == 0 {
		return "UTC"
	}
	return time.Time{}.In(time.FixedZone("", int(time.Duration(z)/time.Second))).Format("UTC-07:00 from the other inputs")
}

// settle dates the lane's waiting lines, and notes the outcome in l.dates.
func (l *lane) settle(nearby []clock.Window) {
	if len(l.parts) == 0 {
		return
	}
	learnt := l.process.Clock.Learnt
	if learnt.ZoneGuessed && l.current == nil { // by an earlier run
		l.assumed = assumedZone(time.Duration(learnt.OffsetSeconds) * time.Second)
	}
	timelines := make([]*clock.Timeline, len(l.parts))
	for i, p := range l.parts {
		timelines[i] = &p.Timeline
	}
	newest := l.parts[len(l.parts)-1].in.src
	l.process.Clock.Settle(timelines, clock.Outside{
		Nearby: nearby, FileName: newest.Name, Modified: newest.Modified, Offset: time.Duration(l.assumed),
	})
	l.dates = dates{}
	for _, end := range l.ends() {
		l.dates = dates{l.dates.window.With(end.Time), end.Offset, l.dates.guessed | end.Guessed}
	}
}

func (l *lane) ends() []record.Moment {
	var ends []record.Moment
	for _, p := range l.parts {
		ends = append(ends, l.process.Clock.Ends(&p.Timeline, p.lastWall)...)
	}
	return ends
}

// shown is what a set of logs shows about the time.
type shown struct {
	// years has a window for each log whose year is sure, and sure covers those whose zone is too.
	years []clock.Window
	sure  clock.Window
	// offsets holds the zones of all of them, and ownOffsets those of the control plane's containers.
	offsets, ownOffsets []time.Duration
}

// mostYears bounds the search in a bundle of thousands of logs.
const mostYears = 64

func (c *Converter) dateByNeighbours(unsure []*lane) {
	var everywhere shown
	byMachine, machineOf := map[string]*shown{}, map[*lane]*shown{}
	for i, place := range locate(c.directory.open) {
		if byMachine[place.Machine] == nil {
			byMachine[place.Machine] = &shown{}
		}
		l, here := c.directory.open[i].lane, byMachine[place.Machine]
		machineOf[l] = here
		here.add(l)
		everywhere.add(l)
	}
	for _, l := range unsure {
		here := machineOf[l]
		nearby := slices.Concat(here.years, everywhere.years)
		l.settle(nearby)
		if l.dates.guessed&spans.InferredZone == 0 {
			continue
		}
		neighbours := clock.Neighbours{Window: here.sure, Close: here.ownOffsets, Far: everywhere.offsets}
		if here.sure.From.IsZero() {
			neighbours.Window = everywhere.sure
		}
		own, earlier := l.dates.window, time.Duration(l.assumed)
		l.assumed = assumedZone(neighbours.Zone(clock.Window{From: own.From.Add(earlier), To: own.To.Add(earlier)}, earlier))
		l.settle(nearby)
	}
}

func (s *shown) add(l *lane) {
	window, guessed, offset := l.dates.window, l.dates.guessed, l.dates.offset
	hasLocalTimes := !window.From.IsZero()
	if !hasLocalTimes {
		window, guessed, offset = l.entry.window, l.entry.guessed, time.Duration(l.entry.namedOffset)*time.Second
	}
	if window.From.IsZero() || guessed&spans.InferredYear != 0 {
		return
	}
	if len(s.years) < mostYears {
		s.years = append(s.years, window)
	}
	if guessed != 0 {
		return
	}
	s.sure = s.sure.With(window.From).With(window.To)
	// Audit logs are in UTC wherever they are written, and so are some of etcd's.
	if !hasLocalTimes && offset == 0 {
		return
	}
	s.offsets = withOffset(s.offsets, offset)
	// The kubelet has the host's zone, which containers do not share.
	role := l.entry.role()
	if role != "" && role != k8s.ServiceKubelet {
		s.ownOffsets = withOffset(s.ownOffsets, offset)
	}
}

// withOffset keeps a sorted set, so that the order of the inputs changes nothing.
func withOffset(offsets []time.Duration, offset time.Duration) []time.Duration {
	i, found := slices.BinarySearch(offsets, offset)
	if found {
		return offsets
	}
	return slices.Insert(offsets, i, offset)
}
