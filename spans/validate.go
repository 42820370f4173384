package spans

import (
	"errors"
	"fmt"
	"unicode/utf8"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"
)

// Validate reports the first thing in t that a back end would refuse or warn
// about. Every trace that the converter hands out passes it.
func (t *Trace) Validate() error {
	switch {
	case t.Root == nil:
		return errors.New("the trace has no root span")
	case !t.ID.IsValid():
		return errors.New("the trace ID is zero")
	}
	if err := validAttributes(t.Resource.ToSlice()); err != nil {
		return fmt.Errorf("resource: %w", err)
	}
	seen := map[trace.SpanID]bool{}
	for s := range t.Root.All() {
		if seen[s.ID] {
			return fmt.Errorf("span %q: ID %s is used twice", s.Name, s.ID)
		}
		seen[s.ID] = true
		if err := s.validate(); err != nil {
			return fmt.Errorf("span %q: %w", s.Name, err)
		}
	}
	return nil
}

func (s *Span) validate() error {
	switch {
	case !s.ID.IsValid():
		return errors.New("its ID is zero")
	case s.Name == "" || !utf8.ValidString(s.Name) || !utf8.ValidString(s.Error):
		return errors.New("its name is empty, or its name or error is not UTF-8")
	case s.Start.UnixNano() <= 0 || s.End.UnixNano() <= s.Start.UnixNano():
		return fmt.Errorf("it runs from %v to %v", s.Start, s.End)
	}
	for _, child := range s.Children {
		if child.Start.Before(s.Start) || child.End.After(s.End) {
			return fmt.Errorf("its child %q is not inside it", child.Name)
		}
	}
	for _, e := range s.Events {
		if !utf8.ValidString(e.Name) || validAttributes(e.Attributes) != nil {
			return fmt.Errorf("its event %q is not UTF-8, or repeats a key", e.Name)
		}
	}
	for _, l := range s.Links {
		if !l.Trace.IsValid() || !l.Span.IsValid() {
			return errors.New("one of its links has a zero ID")
		}
	}
	return validAttributes(s.Attributes)
}

func validAttributes(attrs []attribute.KeyValue) error {
	seen := make(map[attribute.Key]bool, len(attrs))
	for _, kv := range attrs {
		if seen[kv.Key] {
			return fmt.Errorf("attribute %q is repeated", kv.Key)
		}
		seen[kv.Key] = true
		if !utf8.ValidString(string(kv.Key)) || !utf8.ValidString(kv.Value.AsString()) {
			return fmt.Errorf("attribute %q is not UTF-8", kv.Key)
		}
	}
	return nil
}
