// Package process holds the state of one process's log. It hands each line to
// the reader for its kind, and says which process made the pieces that result.
package process

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"

	"github.com/klogspan/klogspan/converter/internal/clock"
	"github.com/klogspan/klogspan/converter/internal/klog"
	"github.com/klogspan/klogspan/converter/internal/reader/block"
	"github.com/klogspan/klogspan/converter/internal/reader/etcd"
	"github.com/klogspan/klogspan/converter/internal/reader/incident"
	"github.com/klogspan/klogspan/converter/internal/reader/lifecycle"
	"github.com/klogspan/klogspan/converter/internal/reader/request"
	"github.com/klogspan/klogspan/converter/internal/record"
	"github.com/klogspan/klogspan/converter/internal/sift"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/spans"
)

// Output takes what a Process makes of its lines.
type Output struct {
	Piece func(*record.Piece)
	// Unreadable hears of a line that could not be read.
	Unreadable func(e *record.Entry, cause string)
	// Loose hears of a line that is part of no span: a routine one, or a warning
	// that has no sign.
	Loose func()
}

// A Process reads one process's log, in order, through its restarts.
type Process struct {
	Clock clock.Clock
	// Server, on an audit log, is the log of the apiserver that wrote it.
	Server *Process
	// Number tells the process from the others of its Converter. Its traces carry it.
	Number int

	id     Identity
	filter request.Filter
	out    Output

	blocks    block.Assembler
	life      lifecycle.Tracker
	incidents incident.Tracker
	etcd      etcd.Tracker
	// readers lists those four.
	readers []reader

	now time.Time
	// last is the latest message. long is one that may have more lines.
	last record.Record
	long longMessage
	// handedOut keeps a restart from repeating pieces.
	handedOut handedOut

	ended, httpLog                  bool
	service, version, address, host string
	cachedFacts                     facts
	cachedResource                  attribute.Set
}

// New returns a Process that has read nothing.
func New(id Identity, filter request.Filter, out Output) *Process {
	s := &Process{id: id, filter: filter, out: out}
	s.blocks = block.Assembler{Emit: s.emit, Unreadable: out.Unreadable, Unordered: id.Writer.Unordered}
	s.life = lifecycle.Tracker{Emit: s.emit, Shared: id.shared(), APIServer: id.service() == k8s.ServiceAPIServer}
	s.incidents = incident.Tracker{Emit: s.emit, Node: id.Writer.Node}
	s.etcd = etcd.Tracker{Emit: s.emit}
	s.readers = []reader{blockReader{&s.blocks}, &s.life, &s.incidents, &s.etcd}
	return s
}

// Identify takes what lines that are still queued show about the process, so
// that its first spans are named as its last are.
func (s *Process) Identify(p *sift.Part) {
	s.life.APIServer = s.life.APIServer || p.APIServer
	s.life.Shared = s.life.Shared || p.Shared
	s.httpLog = s.httpLog || p.HTTPLog
	s.service = cmp.Or(s.service, p.Service)
	s.address, s.host = cmp.Or(s.address, p.Address), cmp.Or(s.host, p.Host)
}

// IsAPIServer reports whether the log is known to be a kube-apiserver's.
func (s *Process) IsAPIServer() bool { return s.life.APIServer }

// Now returns the time of the latest line.
func (s *Process) Now() time.Time { return s.now }

// Add takes the log's next line.
func (s *Process) Add(e *record.Entry) {
	if s.continueMessage(e) {
		return
	}
	s.finishMessage()
	s.handedOut.tidy(s.Held, e.Mark)
	if c, ok := s.Clock.Correction(e); ok {
		c.Times(&s.now)
		for _, r := range s.readers {
			r.Correct(c)
		}
	}
	const anotherLog = 10 * time.Minute
	if s.now.Sub(e.Time) > anotherLog && !s.id.Writer.Unordered {
		// Blocks stay open: two logs may be interleaved line by line.
		s.life.Close(s.now)
		s.incidents.Close(s.now)
		s.etcd.Close(s.now)
	}
	s.Clock.Pass(e)
	s.now = e.Time
	s.Advance(e.Time)
	s.life.See(e)

	switch e.Kind {
	case record.BlockLine:
		s.blocks.Add(e)
	case record.Message:
		s.takeMessage(e)
	case record.Bare:
		s.addBare(e)
	case record.Foreign:
		s.addForeign(e)
	case record.HTTP:
		s.addHTTPLog(e)
	case record.Audit:
		s.addAudit(e)
	case record.Etcd:
		s.etcd.Add(e)
	}
}

func (s *Process) addAudit(e *record.Entry) {
	if e.Piece == nil {
		e.Piece = request.FromAudit(e)
	}
	s.emit(e.Piece)
}

func (s *Process) addHTTPLog(e *record.Entry) {
	p, readable := s.filter.FromHTTPLog(e)
	if !readable {
		s.out.Unreadable(e, "the line of a request is cut short or garbled")
	} else if p != nil {
		s.emit(p)
	}
}

// addMessage takes a whole message of klog's. firstLine is set if it had several.
func (s *Process) addMessage(e *record.Entry, firstLine string) {
	l := lifecycle.Read(klog.ParseMessage(e.Text))
	if e.Severity == 'I' && incident.IsWarning(l.Message) {
		e.Severity = 'W'
	}
	if s.life.Begins(l) && !e.Mark.Replayed {
		s.blocks.Close()
		s.incidents.Close(e.Time)
	}
	within := s.life.Add(e, l)
	// Only now, so that what the last process left open goes out under its own name.
	if !e.Mark.Replayed {
		s.version = cmp.Or(strings.Clone(l.Version()), s.version)
		s.address = cmp.Or(strings.Clone(l.Address()), s.address)
	}
	switch s.incidents.Add(e, l, firstLine, within) {
	case incident.Exits:
		s.life.Died(e, l.Sentence())
	case incident.Unused:
		if !within && l.IsNote() {
			s.life.Note(e, l)
		} else if !within && e.Severity != 'I' {
			s.countLoose(e)
		}
	}
}

// addForeign takes a message of etcd's, of logrus's or of systemd's.
func (s *Process) addForeign(e *record.Entry) {
	l := lifecycle.Line{Message: klog.ParseMessage(e.Text)}
	switch s.incidents.Add(e, l, "", true) {
	case incident.Exits:
		s.life.Died(e, l.Sentence())
	case incident.Unused:
		if e.Severity != 'I' {
			s.countLoose(e)
		}
	}
}

func (s *Process) countLoose(e *record.Entry) {
	if !e.Mark.Replayed {
		s.out.Loose()
	}
}

func (s *Process) addBare(e *record.Entry) {
	if strings.HasPrefix(e.Text, "[-]") { // It says why a health check failed.
		e.Severity = 'W'
		within := s.life.Add(e, lifecycle.Line{Message: klog.Message{Text: e.Text}})
		if !within {
			s.incidents.AddCheckDetail(e)
		}
		return
	}
	isOwn := k8s.IsControlPlane(s.id.service()) && !incident.MayBeToolsError(e.Text)
	mayExit := isOwn || s.life.Starting()
	switch s.incidents.AddBare(e, mayExit, s.id.service() == "") {
	case incident.Exits:
		s.life.Died(e, e.Text)
	case incident.Unused:
		s.blocks.Continue(e.Text)
	}
}

func (s *Process) emit(p *record.Piece) {
	server := cmp.Or(s.Server, s)
	if p.Root.Kind == spans.KindBlock || p.Root.Kind == spans.KindRequest {
		server.life.LinkToStartup(p.Root)
	}
	if p.Role == record.Alone && p.Root.Kind != spans.KindBlock {
		p.Logged, p.CutBottom = s.now, s.ended
		goesOutAtOnce := !p.CutBottom && !p.CutTop
		if s.handedOut.isRepeat(p, goesOutAtOnce) {
			return
		}
	}
	p.AwaitsHTTP = server.httpLog
	s.label(p)
	s.out.Piece(p)
}

// label says which process a piece is from, and makes it fit to be exported.
func (s *Process) label(p *record.Piece) {
	p.Resource, p.Process = s.resource(p.Service), s.Number
	// Blocks and audit events come in floods, so their readers check a line, not each value.
	if p.Root.Kind != spans.KindBlock && p.Role != record.AuditRequest {
		record.MakeValid(p.Root)
	}
}

// Unfinished returns copies of the startup or shutdown, the incidents and the
// election that are still open, as they are so far. They have the IDs that they
// will have when finished.
func (s *Process) Unfinished() []*spans.Trace {
	var traces []*spans.Trace
	for _, p := range slices.Concat(s.life.Unfinished(s.now), s.incidents.Unfinished(), s.etcd.Unfinished()) {
		s.label(p)
		traces = append(traces, &p.Trace)
	}
	return traces
}

// Advance finishes what has waited long enough by the time now.
func (s *Process) Advance(now time.Time) {
	if s.long.isOpen && now.Sub(s.long.Time) > longMessageWait {
		s.finishMessage()
	}
	for _, r := range s.readers {
		r.Advance(now)
	}
}

// Close ends the log, and finishes everything that is open.
func (s *Process) Close() {
	s.finishMessage()
	s.ended = true
	for _, r := range s.readers {
		r.Close(s.now)
	}
}

// Oldest returns the time of the oldest unfinished piece that may have partners
// in other logs, or zero.
func (s *Process) Oldest() time.Time {
	if oldest := s.blocks.Oldest(); !oldest.IsZero() {
		return oldest
	}
	if s.long.isOpen {
		return s.long.Time
	}
	return s.etcd.Oldest()
}

// Held passes the mark of everything unfinished to visit.
func (s *Process) Held(visit func(record.Mark)) {
	if s.long.isOpen {
		visit(s.long.Mark)
	}
	for _, r := range s.readers {
		r.Held(visit)
	}
}
