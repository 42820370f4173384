package record

import (
	"time"

	"go.opentelemetry.io/otel/attribute"

	"github.com/klogspan/klogspan/converter/internal/ids"
	"github.com/klogspan/klogspan/spans"
)

// Role says how a Piece can be joined to others.
type Role uint8

// The roles of a Piece.
const (
	Alone          Role = iota // is a trace of its own
	AuditRequest               // a request span from an audit event
	HTTPRequest                // a request span from an httplog line
	RequestBlock               // a request's own block
	InnerBlock                 // a block that ran inside some request, but was printed apart
	RequestTrouble             // a timeout or panic: an event on its request, or else an incident
	EtcdOperation              // may have served a storage call
)

// A Piece is a tree of spans from one log, before it is joined to others.
type Piece struct {
	spans.Trace
	Role Role
	// AuditID is as printed, so it may be malformed or reused.
	AuditID string
	// Service is the program that the piece itself shows to have logged it.
	Service string
	// Logged is when its line was written.
	Logged time.Time
	// AwaitsHTTP is true if its log has an httplog line for every request.
	AwaitsHTTP bool
	// CutBottom is true if the log ended inside it, and CutTop if it began there.
	// Another file may have it whole. A piece that lost its top has other IDs, so
	// Alias, if not zero, is a hash of something printed near its end.
	CutBottom, CutTop bool
	Alias             uint64
	// Marks has the first line of the piece, or of each of its parts.
	Marks []Mark
}

// Instant is the length of a span for something that has a time but no length.
// Back ends warn about an empty span, and show anything shorter as 0.
const Instant = time.Microsecond

// NewPiece makes root the root of a trace that began with the line first. Its
// IDs are hashed from printed, its children are fitted into it, and what was
// guessed about its times is marked.
func NewPiece(root *spans.Span, first *Entry, printed ...string) *Piece {
	p := &Piece{Trace: spans.Trace{Root: root}, Logged: first.Time, Marks: []Mark{first.Mark}}
	p.ID, root.ID = ids.FromText(printed...)
	ids.Descend(root)
	if root.Duration() < Instant {
		root.End = root.Start.Add(Instant)
	}
	root.Inferred |= first.Guessed
	fit(root, first.Guessed)
	return p
}

// Lane identifies the process's log that the piece came from.
func (p *Piece) Lane() int { return p.Marks[0].Lane }

// Replayed reports whether an earlier run has handed the piece out.
func (p *Piece) Replayed() bool { return p.Marks[0].Replayed }

// SetAuditID records the piece's audit ID, and makes it the trace ID if it can be one.
func (p *Piece) SetAuditID(auditID string) {
	if auditID == "" || auditID == "unknown" {
		return
	}
	p.AuditID = auditID
	if id, ok := ids.FromAuditID(auditID); ok {
		p.ID = id
	}
}

// Slack is how far printed times can be off, since they are cut to milliseconds.
const Slack = 2 * time.Millisecond

// fit brings each span below parent inside its own parent. A move that
// rounding does not explain is marked as inferred.
func fit(parent *spans.Span, guessed spans.Inferred) {
	for _, s := range parent.Children {
		start := clamp(s.Start, parent.Start, parent.End.Add(-Instant))
		end := clamp(s.End, start.Add(Instant), parent.End)
		if start.Sub(s.Start).Abs() > Slack {
			s.Inferred |= spans.InferredStart
		}
		if end.Sub(s.End).Abs() > Slack {
			s.Inferred |= spans.InferredEnd
		}
		s.Start, s.End = start, end
		s.Inferred |= guessed
		fit(s, guessed)
	}
}

func clamp(t, earliest, latest time.Time) time.Time {
	return Earlier(Later(t, earliest), latest)
}

// Earlier returns the earlier of two times.
func Earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

// Later returns the later of two times.
func Later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// Add gives s an attribute, unless the value is empty or s has that key.
func Add(s *spans.Span, key attribute.Key, value string) {
	if value != "" && !has(s, key) {
		s.Attributes = append(s.Attributes, key.String(value))
	}
}

// AddValue gives s an attribute, unless it has that key.
func AddValue(s *spans.Span, kv attribute.KeyValue) {
	if !has(s, kv.Key) {
		s.Attributes = append(s.Attributes, kv)
	}
}

func has(s *spans.Span, key attribute.Key) bool {
	for i := range s.Attributes {
		if s.Attributes[i].Key == key {
			return true
		}
	}
	return false
}
