package request

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"

	"github.com/klogspan/klogspan/converter/internal/klog"
	"github.com/klogspan/klogspan/converter/internal/record"
	"github.com/klogspan/klogspan/converter/internal/redact"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/spans"
)

// An Event is all that klogspan keeps of an audit event. Bodies are never read
// into it, so they reach neither the scratch space nor a span.
type Event struct {
	AuditID        string   `json:"auditID"`
	Stage          string   `json:"stage"`
	RequestURI     string   `json:"requestURI"`
	Verb           string   `json:"verb"`
	User           user     `json:"user,omitzero"`
	Impersonated   user     `json:"impersonatedUser,omitzero"`
	SourceIPs      []string `json:"sourceIPs,omitempty"`
	UserAgent      string   `json:"userAgent,omitempty"`
	ObjectRef      object   `json:"objectRef,omitzero"`
	ResponseStatus struct {
		Code    looseNumber `json:"code,omitempty"`
		Message string      `json:"message,omitempty"`
	} `json:"responseStatus,omitzero"`
	Received    looseTime         `json:"requestReceivedTimestamp"`
	Ended       looseTime         `json:"stageTimestamp"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

type user struct {
	Username string `json:"username"`
}

// object has the name of a created object, which the URL lacks.
type object struct {
	Name string `json:"name"`
}

const (
	stageComplete = "ResponseComplete"
	stagePanic    = "Panic"

	latencyAnnotation    = "apiserver.latency.k8s.io/"
	mutationAnnotation   = "mutation.webhook.admission.k8s.io/"
	failedOpenAnnotation = "failed-open."
)

// IsAuditEvent reports whether a line of JSON is an audit event.
func IsAuditEvent(line []byte) bool {
	return bytes.HasPrefix(line, []byte(`{"kind":"Event","apiVersion":"audit.k8s.io/`)) ||
		klog.After(line, `"stageTimestamp"`) != nil && klog.After(line, `"auditID"`) != nil
}

// MayKeepAudit is a quick test of an event as the apiserver writes it. It
// allocates nothing, and says yes when in doubt.
func (f Filter) MayKeepAudit(line []byte) bool {
	// A body can imitate any key. The stage and the status come before the
	// bodies, and the times after them.
	const received, stage = `"requestReceivedTimestamp":"`, `","stageTimestamp":"`
	const stampLen = len("2006-01-02T15:04:05.000000Z")
	name := klog.After(line, `"stage":"`)
	times := lastAfter(line, received)
	if !bytes.HasPrefix(line, []byte(`{"kind":"Event"`)) || len(times) < 2*stampLen+len(stage) || !bytes.HasPrefix(times[stampLen:], []byte(stage)) {
		return true
	}
	var began, ended time.Time
	if began.UnmarshalText(times[:stampLen]) != nil || ended.UnmarshalText(times[stampLen+len(stage):][:stampLen]) != nil {
		return true
	}
	if !bytes.HasPrefix(name, []byte(stageComplete)) {
		return !bytes.HasPrefix(name, []byte("Re")) // RequestReceived, ResponseStarted
	}
	code := status(klog.After(klog.After(name, `"responseStatus":`), `"code":`))
	return code == 0 || f.mayKeep(ended.Sub(began), code)
}

// lastAfter returns what follows the last needle. Annotations follow the times,
// and are short, so it looks there first.
func lastAfter(line []byte, needle string) []byte {
	const usualTail = 512
	rest := klog.After(line[max(0, len(line)-usualTail):], needle)
	if rest == nil {
		rest = klog.After(line, needle)
	}
	for later := rest; later != nil; later = klog.After(rest, needle) {
		rest = later
	}
	return rest
}

// ReadAudit parses an event, and drops what must not leave the machine. It
// returns nil if the event is not a request's last, or if the filter drops it.
func (f Filter) ReadAudit(line []byte) (*Event, error) {
	var e Event
	if err := json.Unmarshal(line, &e); err != nil {
		return nil, err
	}
	if e.Stage != stageComplete && e.Stage != stagePanic {
		return nil, nil
	}
	if e.Received.IsZero() || e.Ended.IsZero() || e.Verb == "" {
		return nil, errors.New("it lacks its verb or one of its times")
	}
	if !f.Keeps(&e) {
		return nil, nil
	}
	path, query, _ := strings.Cut(e.RequestURI, "?")
	e.RequestURI = Target{Path: path, Query: redact.Query(query)}.URI()
	// The message of a refused request can quote the object that was sent.
	if e.ResponseStatus.Message = record.Excerpt(e.ResponseStatus.Message); e.ResponseStatus.Code < 500 {
		e.ResponseStatus.Message = ""
	}
	maps.DeleteFunc(e.Annotations, func(key, _ string) bool {
		return !strings.HasPrefix(key, latencyAnnotation) && !strings.HasPrefix(key, mutationAnnotation) &&
			!strings.HasPrefix(key, failedOpenAnnotation)
	})
	return &e, nil
}

// Keeps reports whether the event's request becomes a span.
func (f Filter) Keeps(e *Event) bool {
	r := e.request()
	return f.keeps(&r) || e.Stage == stagePanic
}

// Marshal returns the event as the text of a record, for FromAudit.
func (e *Event) Marshal() []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if encoder.Encode(e) != nil {
		return nil // only a year past 9999, which FromAudit counts as unreadable
	}
	return bytes.TrimSpace(text.Bytes())
}

func (e *Event) request() request {
	r := request{
		auditID: e.AuditID, userAgent: e.UserAgent, target: ParseURI(e.RequestURI),
		start: e.Received.UTC(), end: e.Ended.UTC(),
		status: int(e.ResponseStatus.Code), cause: e.ResponseStatus.Message,
		upgraded: e.ResponseStatus.Code == http.StatusSwitchingProtocols,
	}
	r.verb = r.target.Verb(e.Verb)
	if len(e.SourceIPs) > 0 {
		r.client = e.SourceIPs[0]
	}
	return r
}

// FromAudit makes the span of a marshalled Event, or returns nil if it is none.
func FromAudit(entry *record.Entry) *record.Piece {
	var e Event
	if json.Unmarshal([]byte(entry.Text), &e) != nil {
		return nil
	}
	r := e.request()
	s := r.span()
	s.Origin = entry.Origin(entry.Text)
	record.Add(s, semconv.UserNameKey, e.User.Username)
	record.Add(s, spans.FieldPrefix+"impersonatedUser", e.Impersonated.Username)
	record.Add(s, model.KeyObjectName, e.ObjectRef.Name)
	describeAnnotations(s, e.Annotations)
	if e.Stage == stagePanic && s.Error == "" {
		s.Error = "the handler panicked"
		record.Add(s, semconv.ErrorTypeKey, k8s.ErrorPanic)
	}
	p := r.piece(s, entry, record.AuditRequest, r.start.Format(time.RFC3339Nano))
	p.Service = k8s.ServiceAPIServer
	return p
}

func describeAnnotations(s *spans.Span, annotations map[string]string) {
	var called, failedOpen []string
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		value := annotations[key]
		if layer, ok := strings.CutPrefix(key, latencyAnnotation); ok {
			if d, err := time.ParseDuration(value); err == nil {
				record.AddValue(s, model.LatencyAttribute(layer, d))
			}
			continue
		}
		var mutation struct{ Webhook string }
		if strings.HasPrefix(key, failedOpenAnnotation) {
			mutation.Webhook, failedOpen = value, append(failedOpen, value)
		} else if json.Unmarshal([]byte(value), &mutation) != nil {
			continue
		}
		if mutation.Webhook != "" && !slices.Contains(called, mutation.Webhook) {
			called = append(called, mutation.Webhook)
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
