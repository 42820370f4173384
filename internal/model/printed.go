package model

import (
	"cmp"
	"strings"

	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"

	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/spans"
)

// Of looks up a span, given its parent, which may be nil.
func Of(parent, s *spans.Span) k8s.Meaning {
	if s.Kind == spans.KindStep && parent != nil {
		return k8s.OfStep(Printed(parent), Printed(s))
	}
	return k8s.TraceNamed(Printed(s)).Meaning
}

// Printed returns a span's name as the log printed it.
func Printed(s *spans.Span) string {
	if len(s.Attributes) > 0 && s.Attributes[0].Key == spans.KeyName { // where the converter puts it
		return s.Attributes[0].Value.AsString()
	}
	return s.Value(spans.KeyName).AsString()
}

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

// RoleOf says what a request, a block or a nested trace stands for, or "" if that
// is not known. A block that has lost its header is judged by its steps.
func RoleOf(s *spans.Span) k8s.TraceRole {
	switch {
	case s.Kind == spans.KindRequest:
		return k8s.RoleRequest
	case s.Kind == spans.KindBlock && Printed(s) == "":
		return roleOfSteps(s.Children)
	}
	return TraceOf(s).Role
}

func roleOfSteps(steps []*spans.Span) k8s.TraceRole {
	var role k8s.TraceRole
	for _, s := range steps {
		if s.Kind == spans.KindNested && TraceOf(s).Role.IsPart() {
			return k8s.RoleRequest
		}
		role = cmp.Or(role, k8s.RoleShownBy(Printed(s)))
	}
	return role
}

// IsProbe reports whether a request is a health check.
func IsProbe(s *spans.Span) bool {
	first, _, _ := strings.Cut(strings.TrimPrefix(s.Value(semconv.URLPathKey).AsString(), "/"), "/")
	return first == "healthz" || first == "livez" || first == "readyz"
}

// APIServiceOf returns VERSION.GROUP for a request under /apis/GROUP/VERSION, and else "".
func APIServiceOf(s *spans.Span) string {
	parts := strings.Split(s.Value(semconv.URLPathKey).AsString(), "/")
	if len(parts) < 4 || parts[1] != "apis" {
		return ""
	}
	return parts[3] + "." + parts[2]
}

// ResourceOf returns the plain name of the resource that a span is about, such as
// deployments. A webhook's block prints "apps/v1, Resource=deployments", and a
// storage call's "deployments.apps".
func ResourceOf(s *spans.Span) string {
	printed := cmp.Or(s.Value(KeyResource).AsString(), s.Value(KeyCRD).AsString())
	if _, resource, found := strings.Cut(printed, "Resource="); found {
		return resource
	}
	resource, _, _ := strings.Cut(printed, ".")
	return resource
}

// IsStreamingList reports whether s is the block of a watch that began by sending
// every object. Though its verb is WATCH, its length is that of a list.
func IsStreamingList(s *spans.Span) bool {
	return s.Kind == spans.KindBlock && k8s.IsStreamingList(Printed(s))
}

// AddPeer marks s as a call to another service, which makes it a client span.
func AddPeer(s *spans.Span, peer string) {
	if peer != "" && s.Value(spans.KeyPeer).AsString() == "" {
		s.Attributes = append(s.Attributes, spans.KeyPeer.String(peer))
	}
}
