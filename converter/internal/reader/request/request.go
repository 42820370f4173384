package request

import (
	"net/http"
	"strconv"
	"time"

	"go.opentelemetry.io/otel/attribute"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"

	"github.com/klogspan/klogspan/converter/internal/record"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/spans"
)

// A Filter says which requests become spans: those that failed, and those that
// took Slow or longer against their client's will. If Slow is not positive, all do.
type Filter struct{ Slow time.Duration }

func failed(status int) bool { return status >= 500 || status == http.StatusTooManyRequests }

// MayKeep is the test that needs no URL.
func (f Filter) MayKeep(took time.Duration, status int) bool { return took >= f.Slow || failed(status) }

func (f Filter) keeps(r *request) bool {
	if f.Slow <= 0 || failed(r.status) {
		return true
	}
	longRunning := r.upgraded || r.target.LongRunning(r.verb)
	return r.end.Sub(r.start) >= f.Slow && !longRunning
}

// request is what audit events and httplog lines both say.
type request struct {
	auditID, verb, userAgent, client string
	target                           Target
	start, end                       time.Time
	status                           int
	// cause is the server's own word on why it failed.
	cause    string
	upgraded bool
}

// span leaves room for more attributes.
func (r *request) span(more int) *spans.Span {
	s := &spans.Span{Kind: spans.KindRequest, Name: r.target.Title(r.verb), Start: r.start, End: r.end}
	const usualAttributes = 14
	s.Attributes = make([]attribute.KeyValue, 0, usualAttributes+more)
	record.Add(s, spans.KeyAuditID, r.auditID)
	r.target.Describe(s, r.verb)
	record.Add(s, semconv.UserAgentOriginalKey, r.userAgent)
	record.Add(s, semconv.ClientAddressKey, r.client)
	if r.status != 0 {
		record.AddValue(s, semconv.HTTPResponseStatusCode(r.status))
	}
	if r.upgraded {
		record.AddValue(s, model.KeyLongRunning.Bool(true))
	}
	if r.status >= 500 {
		s.Error = strconv.Itoa(r.status) + " " + http.StatusText(r.status)
		if r.cause != "" {
			s.Error += ": " + record.Excerpt(r.cause)
			record.AddMeaning(s, r.cause)
		}
		kind := k8s.ErrorType(s.Error)
		if kind == k8s.ErrorOther {
			kind = strconv.Itoa(r.status)
		}
		record.Add(s, semconv.ErrorTypeKey, kind)
	}
	return s
}

func (r *request) piece(s *spans.Span, e *record.Entry, role record.Role, printed string) *record.Piece {
	p := record.NewPiece(s, e, "request", r.auditID, r.target.Path, printed)
	p.Role = role
	p.SetAuditID(r.auditID)
	return p
}

// status reads the three digits that start text, and returns 0 for anything else.
func status(text []byte) int {
	if len(text) < 3 {
		return 0
	}
	if code := digits(text[:3]); code >= 100 {
		return code
	}
	return 0
}
