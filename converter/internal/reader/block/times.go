package block

import (
	"time"

	"github.com/klogspan/klogspan/converter/internal/clock"
	"github.com/klogspan/klogspan/converter/internal/klog"
	"github.com/klogspan/klogspan/converter/internal/record"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/spans"
)

const day = 24 * time.Hour

// frame is a block's place in time.
type frame struct {
	start, end time.Time
	// startClock is the start as printed: since local midnight.
	startClock time.Duration
	inferred   spans.Inferred
	// guessed is what the block does not show about its year and zone.
	guessed spans.Inferred
}

func (b *block) frame() frame {
	if b.header.kind == 0 || b.cutHeader {
		return b.headlessFrame()
	}
	e, started := &b.first, b.header.started
	f := frame{guessed: e.Guessed &^ spans.InferredYear}
	wall := klog.WallOf(started.Time)
	local := wall.In(started.Time.Year())
	if e.Forced&spans.InferredYear != 0 {
		local = wall.Near(e.Time)
	}
	total := started.Total
	if b.end.kind != 0 {
		total = b.end.length
	}
	// The block was printed as it ended. That shows its zone even in a JSON log,
	// and even if daylight saving time changed while it ran.
	offset, agrees := clock.Offset(local.Add(total), e.Time)
	switch {
	case started.Zoned && e.Forced&spans.InferredZone == 0:
		offset, f.guessed = wall.In(started.Time.Year()).Sub(started.Time), 0
	case !agrees || e.Borrowed:
		offset = e.Offset
	}
	f.start, f.startClock = local.Add(-offset), wall.Clock
	f.end = f.start.Add(total)
	return f
}

// headlessFrame places a block by what is left of it: the clocks of its steps,
// its END, and the time of a line near it.
func (b *block) headlessFrame() frame {
	e := &b.first
	f := frame{inferred: spans.InferredStart | spans.InferredEnd, guessed: e.Guessed}
	near := klog.WallOf(e.Time.Add(e.Offset)).Clock
	var seen time.Duration // from the earliest printed time to the latest
	var earliest, latest time.Time
	for _, l := range b.items {
		if l.old {
			seen = max(seen, l.clock)
			continue
		}
		at := e.Time.Add(around(l.clock-near, day))
		if b.zeroedSeconds() {
			at = e.Time.Add(around(l.clock-near, time.Second))
		}
		from, to := at.Add(-max(0, l.length)), at
		if l.kind == childLine {
			from, to = at, at.Add(l.length)
		}
		if earliest.IsZero() {
			earliest = from
		}
		earliest, latest = record.Earlier(earliest, from), record.Later(latest, to)
		seen = max(seen, latest.Sub(earliest))
	}
	f.end = latest
	if latest.IsZero() || b.cutHeader && !e.Borrowed {
		f.end = e.Time
	}
	if b.end.kind != 0 {
		seen = b.end.length
	}
	f.start = f.end.Add(-seen)
	f.startClock = klog.WallOf(f.start.Add(e.Offset)).Clock
	return f
}

// around returns the duration nearest to zero that differs from d by whole periods.
func around(d, period time.Duration) time.Duration { return d - d.Round(period) }

// zeroedSeconds reports whether every clock has 00 for its seconds, as from
// 1.19.0 to 1.21.10, whose layout string had a mistake.
func (b *block) zeroedSeconds() bool {
	for _, l := range b.items {
		if l.old || l.clock%time.Minute >= time.Second {
			return false
		}
	}
	return true
}

// at returns the instant at which a printed clock was read. notBefore is the
// earliest that the lines before it allow.
func (f *frame) at(printed time.Duration, notBefore time.Time, zeroedSeconds bool) time.Time {
	floor := notBefore.Add(-record.Slack)
	since := ((printed-f.startClock+record.Slack)%day+day)%day - record.Slack
	t := f.start.Add(since)
	inside := !t.After(f.end.Add(record.Slack))
	switch {
	case zeroedSeconds && (!inside || t.Before(floor)):
		return firstFrom(floor, t, time.Second)
	case !inside: // daylight saving time changed
		return firstFrom(floor, t, time.Hour)
	case floor.Sub(t) > day/2: // a followed log can last for days
		return firstFrom(floor, t, day)
	}
	return t
}

// firstFrom returns the first instant from floor on that differs from t by whole periods.
func firstFrom(floor, t time.Time, period time.Duration) time.Time {
	return floor.Add((t.Sub(floor)%period + period) % period)
}

// longestRequest is the most that an apiserver lets a request last by default.
const longestRequest = time.Minute

// EndsWithItsRequest reports whether a block, by the raw text of its header, was
// printed as its request ended. Only then does that request's audit event show
// the block's zone. A handler can run on long after its client got a 504, and a
// streaming list's block ends long before its watch.
func EndsWithItsRequest(header []byte) bool {
	const totalLen = len("(total time: 60000ms):")
	total := klog.UpTo(klog.After(header[max(0, len(header)-2*totalLen):], "(total time: "), ')')
	length, _ := parseDuration(string(total))
	name := klog.UpTo(klog.After(header, `"`), '"')
	return length <= longestRequest+time.Second && !k8s.IsStreamingList(string(name))
}
