package converter

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/klogspan/klogspan/converter/internal/clock"
	"github.com/klogspan/klogspan/converter/internal/node"
	"github.com/klogspan/klogspan/converter/internal/process"
	"github.com/klogspan/klogspan/converter/internal/record"
	"github.com/klogspan/klogspan/converter/internal/sift"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/spans"
)

// mostEndedLogs bounds a directory that lives for months.
const mostEndedLogs = 10_000

// A directory has an entry for each process's log. It outlasts the lanes.
type directory struct {
	entries []*logEntry
	// byName lets a live log that ends, and later goes on, keep its entry.
	byName map[entryName]*logEntry
	open   []*logEntry
	serial int
}

type entryName struct {
	log string
	laneKey
}

// A logEntry gathers what will be a spans.Log.
type logEntry struct {
	// number is the Process of its spans.Log.
	number     int
	name       entryName
	file, path string
	// lane is nil once it has ended, and described is then its last description.
	lane      *lane
	described process.Description
	// service is the program that the log's family or its spans show it to be.
	service string

	window clock.Window
	// borrowed stands in for it while no line has had a time of its own.
	borrowed         time.Time
	offset           time.Duration
	guessed          spans.Inferred
	lines, jsonLines int64
	// namedOffset is the zone, in seconds, of the latest line that names its own.
	namedOffset int
	isEmptyFile bool
	hasTraces   bool

	// server, on an audit log, is the apiserver that shares audit IDs with it.
	server         *logEntry
	severalServers bool
}

// enter returns the entry for a new lane.
func (d *directory) enter(l *lane, src Source) *logEntry {
	name := entryName{src.Log, l.key}
	e := d.byName[name]
	if e == nil {
		d.serial++
		e = &logEntry{number: d.serial, name: name, file: src.Name, path: path.Join(filepath.ToSlash(l.log.name), l.key.writer)}
		switch l.key.family {
		case sift.Audit:
			e.service = k8s.ServiceAPIServer
		case sift.Etcd:
			e.service = k8s.ServiceEtcd
		}
		d.entries = append(d.entries, e)
	}
	if src.Log != "" {
		if d.byName == nil {
			d.byName = map[entryName]*logEntry{}
		}
		d.byName[name] = e
	}
	if e.lane == nil {
		d.open = append(d.open, e)
	}
	e.lane = l
	return e
}

// tidy lets go of the lanes that have ended, and of the oldest entries past the bound.
func (d *directory) tidy() {
	d.open = slices.DeleteFunc(d.open, func(e *logEntry) bool {
		if e.lane.ended {
			e.describe()
			e.lane = nil
		}
		return e.lane == nil
	})
	excess := len(d.entries) - len(d.open) - mostEndedLogs
	if excess <= 0 {
		return
	}
	d.entries = slices.DeleteFunc(d.entries, func(e *logEntry) bool {
		if e.lane != nil || excess == 0 {
			return false
		}
		excess--
		delete(d.byName, e.name)
		return true
	})
}

// locate finds the machine of each entry.
func locate(entries []*logEntry) []*node.Log {
	places := make([]*node.Log, len(entries))
	placeOf := make(map[*logEntry]*node.Log, len(entries))
	for i, e := range entries {
		e.describe()
		about := &e.described
		places[i] = &node.Log{Path: e.pathOfProcess(), Role: e.role(), Node: about.Node, Address: about.Address, Member: about.Member}
		// A pod that is not static can run anywhere, whatever folder its log is in.
		places[i].Unplaced = about.Pod != "" && about.Node == ""
		placeOf[e] = places[i]
	}
	for i, e := range entries {
		places[i].Server = placeOf[e.server]
	}
	node.Find(places)
	return places
}

func (e *logEntry) log() spans.Log {
	return spans.Log{
		Process: e.number, Resource: e.described.Resource, Kind: spans.LogKind(e.name.family), File: e.file,
		First: e.local(cmp.Or(e.window.From, e.borrowed)), Last: e.local(cmp.Or(e.window.To, e.borrowed)), Inferred: e.guessed,
		Lines: e.lines, JSON: 2*e.jsonLines > e.lines, Platform: string(e.described.Platform),
	}
}

func (e *logEntry) describe() {
	if e.lane != nil {
		e.described = e.lane.process.Describe(e.service)
	}
}

// pathOfProcess returns a path that stays the same when the process restarts. A
// container's ID does not, and names no machine: Docker's logs, and the sections
// of minikube's, are all one machine's.
func (e *logEntry) pathOfProcess() string {
	id := e.described.ContainerID
	if id == "" || e.described.Pod != "" {
		return e.path
	}
	parts := slices.DeleteFunc(strings.Split(e.path, "/"), func(part string) bool {
		return strings.Contains(part, id) || part == e.described.Service
	})
	return strings.Join(append(parts, e.described.Service), "/")
}

// role returns what a machine has only one of, or "".
func (e *logEntry) role() string {
	service := e.described.Service
	switch {
	case e.name.family == sift.Audit:
		return "audit log of " + service
	case e.name.family == sift.Klog && k8s.IsShared(service):
		return k8s.ServiceAPIServer
	case k8s.IsControlPlane(service) || service == k8s.ServiceKubelet:
		return service
	}
	return ""
}

func (e *logEntry) seePiece(p *record.Piece) {
	e.hasTraces = true
	if e.name.family == sift.Etcd { // it may be kine's
		e.service = cmp.Or(p.Service, e.service)
	}
}

// measure adds the lines that have been sifted since the last call, and reports whether there are any.
func (e *logEntry) measure() bool {
	before := e.lines
	for _, p := range e.lane.parts {
		extent := p.Extent.Take()
		e.lines, e.jsonLines = e.lines+extent.Lines, e.jsonLines+extent.JSONLines
		if !extent.First.IsZero() {
			e.cover(extent.First)
			e.cover(extent.Last)
			_, e.namedOffset = extent.Last.Zone()
		}
		if !extent.LastWall.IsZero() {
			p.lastWall = extent.LastWall
		}
	}
	return e.lines > before
}

// see takes a line that is about to be converted.
func (e *logEntry) see(line *record.Entry) {
	if e.guessed != 0 {
		if c, ok := e.lane.process.Clock.Correction(line); ok {
			c.Times(&e.window.From, &e.window.To)
			e.guessed = c.Guessed
		}
	}
	if line.Borrowed && !e.window.From.IsZero() {
		return
	}
	e.guessed, e.offset = e.guessed|line.Guessed, line.Offset
	if line.Borrowed {
		e.borrowed = line.Time
	} else {
		e.cover(line.Time)
	}
}

// seeEnds takes the first and last lines of a log whose lines of no interest leave no ticks.
func (e *logEntry) seeEnds(ends []record.Moment) {
	for _, end := range ends {
		e.guessed, e.offset = e.guessed|end.Guessed, end.Offset
		e.cover(end.Time)
	}
}

func (e *logEntry) cover(at time.Time) { e.window = e.window.With(at.UTC()) }

// local returns a time in the zone of the log's latest line.
func (e *logEntry) local(at time.Time) time.Time {
	if e.offset == 0 || at.IsZero() {
		return at
	}
	return at.In(time.FixedZone("", int(e.offset/time.Second)))
}
