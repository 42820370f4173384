package model

import (
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/spans"
)

// Of looks up a span, given its parent, which may be nil.
func Of(parent, s *spans.Span) k8s.Meaning {
	if s.Kind == spans.KindStep && parent != nil {
		return k8s.OfStep(Printed(parent), Printed(s))
	}
	return k8s.OfTrace(Printed(s))
}

// Printed returns a span's name as the log printed it.
func Printed(s *spans.Span) string { return s.Value(spans.KeyName).AsString() }

// IsRequest reports whether s stands for a whole API request: a request span,
// or a request's own block.
func IsRequest(s *spans.Span) bool {
	return s.Kind == spans.KindRequest || s.Kind == spans.KindBlock && k8s.RequestVerb(Printed(s)) != ""
}

// TraceOf looks up a block or a nested trace. Any other span has the zero Trace.
func TraceOf(s *spans.Span) *k8s.Trace {
	if s.Kind != spans.KindBlock && s.Kind != spans.KindNested {
		return k8s.TraceNamed("")
	}
	return k8s.TraceNamed(Printed(s))
}

// RoleOf says what a request, a block or a nested trace stands for. It is "" for
// an unknown name, and for a block that has lost its header.
func RoleOf(s *spans.Span) k8s.Role {
	if s.Kind == spans.KindRequest {
		return k8s.RoleRequest
	}
	return TraceOf(s).Role
}
