package incident

import (
	"cmp"
	"strings"

	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"

	"github.com/klogspan/klogspan/converter/internal/klog"
	"github.com/klogspan/klogspan/converter/internal/reader/request"
	"github.com/klogspan/klogspan/converter/internal/record"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/spans"
)

// single makes an incident of one line, which has a time but no length.
func single(name string, e *record.Entry, text string) *record.Piece {
	s := &spans.Span{Kind: spans.KindIncident, Name: name, Start: e.Time, Origin: e.Origin(record.Excerpt(text))}
	if e.Borrowed {
		s.Inferred = spans.InferredStart | spans.InferredEnd
	}
	record.Fail(s, text)
	return record.NewPiece(s, e, name, e.PrintedTime(), text)
}

// failedWebhook reads the warning, or the error that repeats it without the policy:
//
//	Failed calling webhook, failing open labels.example.com: failed calling webhook "labels.example.com": …
func failedWebhook(e *record.Entry, m klog.Message, s sign, rest string) *record.Piece {
	var policy, webhook string
	cause := m.Text
	if s == webhookWarning {
		policy, rest, _ = strings.Cut(rest, " ")
		webhook, cause, _ = strings.Cut(rest, ": ")
		webhook, cause = cmp.Or(webhook, m.Value("webhook")), cmp.Or(cause, m.Value("err"), m.Text)
	} else {
		webhook = between(rest, `"`, `"`)
	}
	p := single(model.WebhookFailed, e, m.String())
	p.Service, p.Root.Class, p.Root.Error = k8s.ServiceAPIServer, spans.ClassAdmission, record.Excerpt(cause)
	record.Add(p.Root, model.KeyWebhook, webhook)
	record.Add(p.Root, model.KeyPolicy, policy)
	record.Add(p.Root, model.KeyErr, p.Root.Error)
	return p
}

// troubledRequest reads a line about one request, in its plain or its structured form:
//
//	timeout or abort while handling: GET "/api/v1/pods"
//	timeout or abort while handling: method=GET URI="/api/v1/pods?limit=5" audit-ID="7c1d9e40-…"
//	post-timeout activity - time-elapsed: 2.4µs, GET "/api/v1/pods" result: <nil>
//	apiserver panic'd on GET /api/v1/pods
func troubledRequest(e *record.Entry, m klog.Message, s sign, rest string) *record.Piece {
	text := m.String()
	if _, pairs, ok := strings.Cut(rest, ": method="); ok {
		m.Pairs = klog.ParsePairs("method=" + pairs)
	}
	method, uri := m.Value("method"), m.Value("URI", "path")
	for words := strings.Fields(rest); uri == "" && len(words) > 1; words = words[1:] {
		if request.Method(words[0]) != "" {
			method, uri = words[0], strings.Trim(words[1], `":`)
		}
	}
	name, kind := model.RequestTimedOut, k8s.ErrorTimeout
	if s == handlerPanic {
		name, kind = model.Panic, k8s.ErrorPanic
	}
	p := single(name, e, text)
	p.Role, p.Service = record.RequestTrouble, k8s.ServiceAPIServer
	p.Root.Attributes[0] = semconv.ErrorTypeKey.String(kind)
	p.SetAuditID(m.Value("audit-ID", "auditID"))
	record.Add(p.Root, spans.KeyAuditID, p.AuditID)
	if uri != "" {
		target := request.ParseURI(uri)
		target.Describe(p.Root, target.Verb(method))
	}
	return p
}

func panicked(e *record.Entry, text string) *record.Piece {
	p := single(model.Panic, e, text)
	p.Root.Attributes[0] = semconv.ErrorTypeKey.String(k8s.ErrorPanic)
	return p
}

// failedLease reads, plain or structured:
//
//	failed to renew lease kube-system/kube-scheduler: timed out waiting for the condition
func failedLease(e *record.Entry, m klog.Message, rest string) *record.Piece {
	p := single(model.LeaseRenewalFailed, e, m.String())
	record.Add(p.Root, model.KeyLease, leaseIn(m, rest))
	p.Service = holderOf(leaseIn(m, rest))
	return p
}

func leaseIn(m klog.Message, rest string) string {
	return cmp.Or(m.Value("lock", "lease"), between(rest, " ", ":"))
}

// ServiceOf returns the program that a message shows to have logged it, or "".
func ServiceOf(m klog.Message) string {
	if s, rest := signOf(m); s == leaseFailed {
		return holderOf(leaseIn(m, rest))
	}
	return ""
}

func holderOf(lease string) string {
	switch name := strings.TrimPrefix(lease, "kube-system/"); name {
	case "kube-controller-manager", "kube-scheduler", "cloud-controller-manager":
		return name
	}
	return ""
}
