package record

import (
	"maps"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"

	"github.com/klogspan/klogspan/converter/internal/redact"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/spans"
)

// longestExcerpt leaves room below the 2,048 bytes at which Tempo cuts attributes.
const longestExcerpt = 2000

// CulpritField is the field of a sign that names what is to blame.
const CulpritField = "culprit"

// Fail marks s as failed, with a cause from the log, and says what that means.
func Fail(s *spans.Span, cause string) {
	s.Error = Excerpt(cause)
	Add(s, semconv.ErrorTypeKey, k8s.ErrorType(cause))
	AddMeaning(s, cause)
}

// AddMeaning gives s the sign and the culprit of an error that a row knows,
// so that no view has to read the error's text.
func AddMeaning(s *spans.Span, cause string) {
	for _, kv := range meaningOf(cause) {
		AddValue(s, kv)
	}
	AddWebhookTimeout(s, cause)
}

// Match is k8s.Match, less the fields that were taken from what is withheld.
func Match(program k8s.Program, severity byte, text string) (*k8s.Sign, map[string]string) {
	sign, fields := k8s.Match(program, severity, text)
	if len(fields) == 0 {
		return sign, nil
	}
	if shown := redact.Text(text); shown != text {
		shown = strings.ReplaceAll(shown, `\"`, `"`)
		maps.DeleteFunc(fields, func(_, value string) bool { return !strings.Contains(shown, value) })
	}
	return sign, fields
}

func meaningOf(cause string) []attribute.KeyValue {
	sign, fields := Match(k8s.Kubernetes|k8s.Etcd|k8s.Kine, 'E', cause)
	if sign == nil || sign.ID == k8s.SignOther {
		return nil
	}
	attrs := []attribute.KeyValue{model.KeySign.String(sign.ID)}
	if culprit := fields[CulpritField]; culprit != "" {
		attrs = append(attrs, model.KeyCulprit.String(culprit))
	}
	return attrs
}

// AddWebhookTimeout gives s the timeout in the error of a webhook, if it is one:
//
//	failed calling webhook "a.example.com": Post "https://a.svc:443/v1?timeout=10s": …
func AddWebhookTimeout(s *spans.Span, cause string) {
	_, call, _ := strings.Cut(cause, "webhook ")
	_, printed, _ := strings.Cut(call, "timeout=")
	if end := strings.IndexAny(printed, `"\&: `); end >= 0 {
		printed = printed[:end]
	}
	if printed == "" {
		return
	}
	if timeout, err := time.ParseDuration(printed); err == nil {
		AddValue(s, model.KeyWebhookTimeout.Float64(model.Milliseconds(timeout)))
	}
}

// Excerpt returns what may leave the machine of free text. An error begins with
// its subject and ends with its reason, so a long one loses its middle.
func Excerpt(text string) string {
	text = redact.Text(text)
	if len(text) <= longestExcerpt {
		return text
	}
	head, tail := text[:longestExcerpt/2], text[len(text)-longestExcerpt/2:]
	return strings.ToValidUTF8(head, "") + " … " + strings.ToValidUTF8(tail, "")
}
