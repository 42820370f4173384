package converter

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"time"

	"github.com/klogspan/klogspan/converter/internal/envelope"
	"github.com/klogspan/klogspan/converter/internal/klog"
	"github.com/klogspan/klogspan/converter/internal/process"
	"github.com/klogspan/klogspan/converter/internal/record"
	"github.com/klogspan/klogspan/converter/internal/sift"
	"github.com/klogspan/klogspan/spans"
)

// A log is a series of inputs, such as a file and its rotations.
type log struct {
	name   string
	inputs []*Input // those with lines to come or to convert
	lanes  map[laneKey]*lane
}

type laneKey struct {
	writer string
	family sift.Family
}

// A lane carries one writer's lines of one family, through all of a log's
// inputs, to their process.
type lane struct {
	id      int
	key     laneKey
	log     *log
	writer  envelope.Writer
	process *process.Process
	entry   *logEntry
	// timesOnly is true if its one input had no line of interest. It is there for
	// Logs alone, and no other lane waits for it or takes a name from it.
	timesOnly bool
	// parts is in order, oldest first. current is the latest to have had a line converted.
	parts   []*part
	current *part
	// front is the index of the first part that may have lines waiting, during a merge.
	front int
	// assumed is the zone that its lines are taken to be in, if nothing of its own shows one.
	assumed assumedZone
	dates   dates
	// next is the line at the head of the lane, while the lanes are being merged.
	next record.Entry

	// servers holds the klog lanes that share audit IDs with this audit lane.
	servers []*lane
	server  laneName
	// quietSince is when, on the clock, it last had lines; zero if it has had some since.
	quietSince time.Time
	// quiet is true once other lanes need not wait for it.
	quiet, ended bool
	saidGuesses  spans.Inferred
}

// A part is a lane's share of one input.
type part struct {
	*sift.Part
	id   int
	in   *Input
	lane *lane
	// read is the last line converted. While lines are out of their input's order it
	// is not kept up, and reread is where they all begin.
	read, latest, reread *record.Place
	// lastWall is the local time of its last line.
	lastWall klog.Wall
	// replay says which lines an earlier run has dealt with.
	replay storedLane
	feed   requestFeed
}

func (c *Converter) logOf(src Source) *log {
	l := c.logs[src.Log]
	if l == nil {
		l = &log{name: cmp.Or(src.Log, src.Name), lanes: map[laneKey]*lane{}}
		if src.Log != "" {
			c.logs[src.Log] = l
		}
	}
	return l
}

// over reports whether the log has no more lines to come.
func (l *log) over() bool {
	return !slices.ContainsFunc(l.inputs, func(in *Input) bool { return !in.closed() })
}

// laneOf returns the lane of a writer's lines, which other lanes will wait for.
func (c *Converter) laneOf(in *Input, w *envelope.Writer, family sift.Family) *lane {
	l := c.findLane(in, w, family)
	l.timesOnly = false
	c.joiner.Slow = c.filter.Slow
	c.joiner.HasAudit = c.joiner.HasAudit || family == sift.Audit
	c.joiner.HasEtcd = c.joiner.HasEtcd || family == sift.Etcd
	return l
}

func (c *Converter) findLane(in *Input, w *envelope.Writer, family sift.Family) *lane {
	key := laneKey{w.Key, family}
	known := in.log.lanes[key]
	if known != nil && !known.ended {
		return known
	}
	c.serial++
	l := &lane{id: c.serial, key: key, log: in.log, writer: *w, timesOnly: true}
	id := process.Identity{Writer: *w, Source: in.src.Resource, Forced: c.opts.Resource, Instance: cmp.Or(in.src.Instance, in.src.Name)}
	l.process = process.New(id, c.filter, process.Output{
		Piece: func(p *record.Piece) {
			if l.current != nil {
				l.sayGuesses(l.current.in, p.Root.Inferred, l.process.Now())
			}
			l.entry.seePiece(p)
			c.joiner.Add(p)
		},
		Unreadable: func(e *record.Entry, cause string) {
			if !e.Mark.Replayed {
				l.current.in.unreadable(e.Line, cause)
			}
		},
		Loose: func() { c.count(func(s *Stats) { s.LooseEvents++ }) },
	})
	l.process.Clock.Year, l.process.Clock.Zone = c.opts.Year, c.opts.Zone
	l.entry = c.directory.enter(l, in.src)
	l.process.Number = l.entry.number
	in.log.lanes[key], c.lanes = l, append(c.lanes, l)
	return l
}

// attach puts the parts that an input has found since the last call into their lanes.
func (c *Converter) attach(in *Input) {
	// In a file that is no log, a line such as "panic: " means nothing. But the
	// first line of a rotated file may finish the last of the one before it.
	isFirst := len(in.log.lanes) == 0
	if isFirst && !in.recognised() {
		c.noteIfEmpty(in)
		return
	}
	laneOf := c.laneOf
	if isFirst && in.closed() && len(in.log.inputs) == 1 && in.sifter.FoundNothing() {
		laneOf = c.findLane
	}
	for _, found := range in.sifter.Parts[len(in.parts):] {
		c.serial++
		p := &part{Part: found, id: c.serial, in: in, lane: laneOf(in, found.Writer, found.Family)}
		if i := slices.IndexFunc(in.resumed, func(s storedLane) bool { return s.key() == p.lane.key }); i >= 0 {
			p.replay = in.resumed[i]
		}
		p.feed.part = p
		in.parts = append(in.parts, p)
		p.lane.insert(p)
	}
}

// insert puts a part after those of its rank and lower.
func (l *lane) insert(p *part) {
	i := sort.Search(len(l.parts), func(i int) bool { return l.parts[i].in.src.Part > p.in.src.Part })
	l.parts = slices.Insert(l.parts, i, p)
}

// head returns the part that has the lane's next line, or nil.
func (l *lane) head() *part {
	for ; l.front < len(l.parts); l.front++ {
		if p := l.parts[l.front]; !p.Queue.Empty() {
			return p
		}
	}
	return nil
}

// peek sets l.next, and reports whether there is such a line.
func (l *lane) peek() bool {
	p := l.head()
	if p == nil {
		return false
	}
	r := p.Queue.Peek()
	if r == nil { // the scratch space failed, which the Converter reports
		return false
	}
	l.next = p.entry(r, l.process.Clock.Tell(r, &p.Timeline))
	return true
}

func (p *part) entry(r *record.Record, at record.Moment) record.Entry {
	mark := record.Mark{Lane: p.lane.id, Part: p.id, Place: r.Place, Replayed: p.replay.covers(r.Place)}
	return record.Entry{Record: *r, Moment: at, File: p.in.src.Name, Mark: mark}
}

// convertNext passes l.next to the process, and returns the part that it came from.
func (l *lane) convertNext() *part {
	p := l.head()
	p.Queue.Pop()
	if l.next.Kind != record.Tick {
		if p.latest == nil {
			p.latest = new(l.next.Place)
		} else if p.latest.Compare(l.next.Place) < 0 {
			*p.latest = l.next.Place
		}
	}
	l.current, l.quiet, l.quietSince = p, false, time.Time{}
	l.entry.see(&l.next)
	l.process.Add(&l.next)
	return p
}

// sayGuesses tells the user, once, of a year or a zone that was guessed for an input's lines.
func (l *lane) sayGuesses(in *Input, inferred spans.Inferred, at time.Time) {
	const both = spans.InferredYear | spans.InferredZone
	fresh := inferred & both &^ l.saidGuesses
	l.saidGuesses |= fresh
	year, from := at.Year(), cmp.Or(l.process.Clock.YearFrom, "an earlier guess")
	switch fresh {
	case both:
		in.say(0, fmt.Sprintf("the log shows no time zone and no year: took %s, and %d from %s; --timezone and --year set others", l.assumed, year, from))
	case spans.InferredYear:
		in.say(0, fmt.Sprintf("the log shows no year: took %d from %s; --year sets another", year, from))
	case spans.InferredZone:
		in.say(0, fmt.Sprintf("the log shows no time zone: took %s; --timezone sets another", l.assumed))
	}
}
