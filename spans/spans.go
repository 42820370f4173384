// Package spans is klogspan's model of a trace: plain data that the converter
// fills in, and that exporters and views only read.
package spans

import (
	"iter"
	"slices"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"
)

// A Trace is one tree of spans, logged by one process. Several share an ID
// when their logs name the same audit ID but could not be joined.
type Trace struct {
	ID trace.TraceID
	// Resource names the process that logged.
	Resource attribute.Set
	Root     *Span
	// Process is that of the Log that the root was read from. An audit event that
	// was joined to its server's own lines has the server's. It is not exported.
	Process int
}

// A Span is a stretch of time that a log accounts for.
type Span struct {
	ID         trace.SpanID
	Kind       Kind
	Name       string
	Start, End time.Time
	// Class says where the time went. It is empty when the log does not say.
	Class Class
	// Inferred lists what was worked out rather than printed.
	Inferred Inferred
	// Incomplete is true if part of the span is missing from the log.
	Incomplete bool
	// Error says what failed. It is empty if the log shows no failure.
	Error      string
	Attributes []attribute.KeyValue
	Events     []Event
	Links      []Link
	// Children lie inside the span, and may overlap each other.
	Children []*Span
	// Origin is nil on spans that were printed as part of their parent.
	Origin *Origin
}

// An Event is a log line that belongs to a span. When a line repeats, Time is
// that of the first, and the attribute KeyCount says how many there were.
type Event struct {
	Time       time.Time
	Name       string
	Attributes []attribute.KeyValue
}

// A Link points at a related span of another trace.
type Link struct {
	Trace      trace.TraceID
	Span       trace.SpanID
	Attributes []attribute.KeyValue
}

// An Origin says where a span was read. It is never exported, so that the same
// log gives the same spans under any file name.
type Origin struct {
	File string
	// Line counts from 1.
	Line int64
	// Text holds the log lines, without their wrappers and without anything
	// that is withheld from spans. Of a span made of many lines, it has at most
	// those that mark its stages.
	Text []string
}

// Duration returns the span's length.
func (s *Span) Duration() time.Duration { return s.End.Sub(s.Start) }

// Value returns the value of key in s.Attributes, or the zero Value.
func (s *Span) Value(key attribute.Key) attribute.Value { return valueIn(s.Attributes, key) }

// Value returns the value of key in e.Attributes, or the zero Value.
func (e *Event) Value(key attribute.Key) attribute.Value { return valueIn(e.Attributes, key) }

// Value returns the value of key in l.Attributes, or the zero Value.
func (l *Link) Value(key attribute.Key) attribute.Value { return valueIn(l.Attributes, key) }

func valueIn(attrs []attribute.KeyValue, key attribute.Key) attribute.Value {
	for i := range attrs {
		if attrs[i].Key == key {
			return attrs[i].Value
		}
	}
	return attribute.Value{}
}

// All yields s and its descendants, each before its children.
func (s *Span) All() iter.Seq[*Span] {
	return func(yield func(*Span) bool) { s.walk(yield) }
}

func (s *Span) walk(yield func(*Span) bool) bool {
	if !yield(s) {
		return false
	}
	for _, child := range s.Children {
		if !child.walk(yield) {
			return false
		}
	}
	return true
}

// Unattributed returns the time in s that none of its children covers.
func (s *Span) Unattributed() time.Duration {
	children := s.Children
	byStart := func(a, b *Span) int { return a.Start.Compare(b.Start) }
	if !slices.IsSortedFunc(children, byStart) {
		children = slices.SortedFunc(slices.Values(children), byStart)
	}
	var gaps time.Duration
	covered := s.Start
	for _, child := range children {
		gaps += max(0, child.Start.Sub(covered))
		if child.End.After(covered) {
			covered = child.End
		}
	}
	return gaps + max(0, s.End.Sub(covered))
}
