package anonymize

import (
	"cmp"
	"slices"

	"github.com/google/uuid"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/spans"
)

// Trace returns an anonymous copy of a trace.
func (a *Anonymizer) Trace(t *spans.Trace) *spans.Trace {
	if a == nil {
		return t
	}
	id := a.traceID(t.ID)
	a.mu.Lock()
	a.record(id.String(), t.ID.String())
	a.mu.Unlock()
	return &spans.Trace{ID: id, Resource: a.resourceSet(t.Resource), Root: a.span(t.Root), Process: t.Process}
}

// traceID is keyed because IDs are hashes of printed text, against which a guessed name could be checked.
func (a *Anonymizer) traceID(id trace.TraceID) trace.TraceID {
	a.mu.Lock()
	defer a.mu.Unlock()
	return trace.TraceID(a.sum("trace", id[:]))
}

func (a *Anonymizer) spanID(id trace.SpanID) trace.SpanID {
	a.mu.Lock()
	defer a.mu.Unlock()
	return trace.SpanID(a.sum("span", id[:]))
}

// auditID stays the same as its trace's ID.
func (a *Anonymizer) auditID(text string) string {
	id, err := uuid.Parse(text)
	if err != nil {
		return a.id(text)
	}
	return uuid.UUID(a.traceID(trace.TraceID(id))).String()
}

// Resource returns an anonymous copy of a resource's attributes.
func (a *Anonymizer) Resource(attrs []attribute.KeyValue) []attribute.KeyValue {
	if a == nil {
		return attrs
	}
	return a.about(nil).attributes(attrs)
}

func (a *Anonymizer) resourceSet(resource attribute.Set) attribute.Set {
	return attribute.NewSet(a.Resource(resource.ToSlice())...)
}

func (a *Anonymizer) span(s *spans.Span) *spans.Span {
	about := a.about(s.Attributes)
	out := &spans.Span{
		ID: a.spanID(s.ID), Kind: s.Kind, Name: about.spanName(s), Start: s.Start, End: s.End,
		Class: s.Class, Inferred: s.Inferred, Incomplete: s.Incomplete,
		Error: about.errorText(s.Error), Attributes: about.attributes(s.Attributes),
	}
	for _, e := range s.Events {
		out.Events = append(out.Events, a.event(e))
	}
	for _, l := range s.Links {
		out.Links = append(out.Links, spans.Link{Trace: a.traceID(l.Trace), Span: a.spanID(l.Span), Attributes: a.about(nil).attributes(l.Attributes)})
	}
	for _, child := range s.Children {
		out.Children = append(out.Children, a.span(child))
	}
	if s.Origin != nil {
		out.Origin = &spans.Origin{File: a.File(s.Origin.File), Line: s.Origin.Line}
	}
	return out
}

func (a *Anonymizer) event(e spans.Event) spans.Event {
	about := a.about(e.Attributes)
	name := e.Name
	if !slices.Contains(ownSpanNames, name) {
		name = about.freeText(cmp.Or(about.value(model.KeyMessage), name), cmp.Or(a.words(about.value(model.KeySeverity)), "line"))
	}
	return spans.Event{Time: e.Time, Name: name, Attributes: about.attributes(e.Attributes)}
}

// A subject is a span or an event, whose attributes say what its other values are names of.
type subject struct {
	*Anonymizer
	attrs []attribute.KeyValue
	sign  *k8s.Sign
}

func (a *Anonymizer) about(attrs []attribute.KeyValue) subject {
	s := subject{Anonymizer: a, attrs: attrs}
	s.sign = k8s.SignByID(s.value(model.KeySign))
	return s
}

func (s subject) value(key attribute.Key) string {
	for _, kv := range s.attrs {
		if kv.Key == key {
			return kv.Value.AsString()
		}
	}
	return ""
}
