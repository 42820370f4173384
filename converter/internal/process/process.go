// Package process holds the state of one process's log. It hands each line to
// the reader for its kind, and says which process made the pieces that result.
package process

import (
	"cmp"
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
	// Loose hears of a line that would have been an event, had a span been open.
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
	// last is the latest message. long is one whose last value goes on in the next lines.
	last                            record.Record
	long                            *longMessage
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
	s.incidents.Emit, s.etcd.Emit = s.emit, s.emit
	s.readers = []reader{blockReader{&s.blocks}, &s.life, &s.incidents, &s.etcd}
	return s
}

// Foresee takes what lines that are still queued show about the process.
func (s *Process) Foresee(p *sift.Part) {
	s.life.APIServer = s.life.APIServer || p.APIServer
	s.life.Shared, s.httpLog = s.life.Shared || p.Shared, s.httpLog || p.HTTPLog
	s.service = cmp.Or(s.service, p.Service)
	s.address, s.host = cmp.Or(s.address, p.Address), cmp.Or(s.host, p.Host)
}

// IsAPIServer reports whether the log is known to be a kube-apiserver's.
func (s *Process) IsAPIServer() bool { return s.life.APIServer }

// Now returns the time of the latest line.
func (s *Process) Now() time.Time { return s.now }

// Add takes the log's next line.
func (s *Process) Add(e *record.Entry) {
	if s.long != nil && e.Kind == record.Bare {
		s.continueMessage(e.Text)
		return
	}
	s.finishMessage()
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

	switch e.Kind {
	case record.BlockLine:
		s.blocks.Add(e)
	case record.Message:
		s.takeMessage(e)
	case record.Bare:
		s.addBare(e)
	case record.HTTP:
		p, ok := s.filter.FromHTTPLog(e)
		s.addRequest(e, p, ok)
	case record.Audit:
		p := request.FromAudit(e)
		s.addRequest(e, p, p != nil)
	case record.Etcd:
		s.etcd.Add(e)
	}
}

func (s *Process) addRequest(e *record.Entry, p *record.Piece, readable bool) {
	if !readable {
		s.out.Unreadable(e, "the line of a request is cut short or garbled")
	} else if p != nil {
		s.emit(p)
	}
}

func (s *Process) addMessage(e *record.Entry) {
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
		s.version, s.address = cmp.Or(strings.Clone(l.Version()), s.version), cmp.Or(strings.Clone(l.Address()), s.address)
	}
	taken, died := s.incidents.Single(e, l.Message)
	switch {
	case died:
		s.life.Died(e, l.String())
	case !taken && !within && !s.incidents.Burst(e, l) && (l.IsNote() || e.Severity != 'I') && !e.Mark.Replayed:
		s.out.Loose()
	}
}

func (s *Process) addBare(e *record.Entry) {
	switch {
	case strings.HasPrefix(e.Text, "[-]"):
		// It says why a health check failed.
		e.Severity = 'W'
		if !s.life.Add(e, lifecycle.Line{Message: klog.Message{Text: e.Text}}) {
			s.incidents.Explain(e)
		}
	case s.incidents.Bare(e, s.life.Starting()):
		s.life.Died(e, e.Text)
	default:
		s.blocks.Continue(e.Text)
	}
}

func (s *Process) emit(p *record.Piece) {
	if p.Root.Kind == spans.KindBlock || p.Root.Kind == spans.KindRequest {
		cmp.Or(s.Server, s).life.LinkToStartup(p.Root)
	}
	if p.Role == record.Alone && p.Root.Kind != spans.KindBlock {
		p.Logged, p.CutBottom = s.now, s.ended
	}
	p.AwaitsHTTP = cmp.Or(s.Server, s).httpLog
	p.Resource, p.Process = s.resource(p.Service), s.Number
	makeValidText(p.Root)
	s.out.Piece(p)
}

// Advance finishes what has waited long enough by the time now.
func (s *Process) Advance(now time.Time) {
	if s.long != nil && now.Sub(s.long.Time) > longMessageWait {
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
	return s.etcd.Oldest()
}

// Held passes the mark of everything unfinished to visit.
func (s *Process) Held(visit func(record.Mark)) {
	if s.long != nil {
		visit(s.long.Mark)
	}
	for _, r := range s.readers {
		r.Held(visit)
	}
}
