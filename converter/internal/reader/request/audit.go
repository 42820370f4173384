package request

import (
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"go.opentelemetry.io/otel/attribute"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"

	"github.com/klogspan/klogspan/converter/internal/record"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/spans"
)

// Keeps reports whether the event's request becomes a span.
func (f Filter) Keeps(e *Event) bool {
	if e.Stage == stagePanic {
		return true
	}
	if !f.MayKeep(e.Took(), e.Code) {
		return false
	}
	r := e.request()
	return f.keeps(&r)
}

// Took returns the request's length, or 0 if the log does not show it.
func (e *Event) Took() time.Duration {
	if e.Received.IsZero() {
		return 0
	}
	return e.Ended.Sub(e.Received)
}

func (e *Event) request() request {
	r := request{
		auditID: e.AuditID, userAgent: e.UserAgent, client: e.SourceIP, target: ParseURI(e.RequestURI),
		start: e.Ended.Add(-e.Took()), end: e.Ended,
		status: e.Code, cause: e.Message, upgraded: e.Code == http.StatusSwitchingProtocols,
	}
	r.verb = r.target.Verb(e.Verb)
	return r
}

// FromAudit makes the span of an Event that Append has encoded.
func FromAudit(entry *record.Entry) *record.Piece {
	var e Event
	e.decode(entry.Text)
	r := e.request()
	s, shown := r.span(len(e.Annotations)), e.abridged()
	s.Origin = entry.Origin(shown)
	s.Incomplete = e.Cut || e.Received.IsZero()
	if e.Received.IsZero() {
		s.Inferred |= spans.InferredStart
	}
	if e.Received.IsZero() && e.Cut {
		s.Inferred |= spans.InferredEnd
	}
	record.Add(s, semconv.UserNameKey, e.User)
	record.Add(s, spans.FieldPrefix+"impersonatedUser", e.Impersonated)
	record.Add(s, model.KeyObjectName, e.ObjectName)
	describeAnnotations(s, e.Annotations)
	if e.Stage == stagePanic && s.Error == "" {
		s.Error = "the handler panicked"
		record.Add(s, semconv.ErrorTypeKey, k8s.ErrorPanic)
	}
	// Undoing an escape can make any byte.
	hasEscapes := strings.IndexByte(shown, '%') >= 0 || strings.IndexByte(shown, '\\') >= 0
	if hasEscapes || s.Error != "" || !utf8.ValidString(shown) {
		record.MakeValid(s)
	}
	p := r.piece(s, entry, record.AuditRequest, r.start.Format(time.RFC3339Nano))
	p.Service = k8s.ServiceAPIServer
	return p
}

func describeAnnotations(s *spans.Span, annotations []annotation) {
	var called, failedOpen []string
	for _, a := range annotations {
		if layer, ok := strings.CutPrefix(a.key, latencyAnnotation); ok {
			if d, err := time.ParseDuration(a.value); err == nil {
				record.AddValue(s, model.LatencyAttribute(layer, d))
			}
			continue
		}
		webhook := a.value
		if strings.HasPrefix(a.key, failedOpenAnnotation) {
			failedOpen = append(failedOpen, webhook)
		} else {
			webhook = text(member([]byte(a.value), "webhook"))
		}
		if webhook != "" && !slices.Contains(called, webhook) {
			called = append(called, webhook)
		}
	}
	addList(s, model.KeyWebhooks, called)
	addList(s, model.KeyWebhooksFailedOpen, failedOpen)
}

func addList(s *spans.Span, key attribute.Key, list []string) {
	if len(list) > 0 {
		s.Attributes = append(s.Attributes, key.StringSlice(list))
	}
}
