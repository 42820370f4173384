package incident

import (
	"cmp"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"

	"github.com/klogspan/klogspan/converter/internal/klog"
	"github.com/klogspan/klogspan/converter/internal/reader/request"
	"github.com/klogspan/klogspan/converter/internal/record"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/spans"
)

// singleName returns the name of the span that the line is by itself, or "" if
// it belongs in a run.
func (l *line) singleName() string {
	switch {
	case l.form == webhookWarning || l.form == webhookError:
		return model.WebhookFailed
	case l.form == timeout:
		return model.RequestTimedOut
	case l.form == handlerPanic || l.form == recoveredPanic || l.form == processPanic:
		return model.Panic
	case l.form == leaseFailed:
		return model.LeaseRenewalFailed
	case l.form == leaseLost:
		return model.LeaderElectionLost
	case l.exits():
		return model.Fatal
	case l.isNote():
		return l.name()
	}
	return ""
}

// single makes an incident of one line, which has a time but no length.
func (l *line) single(name string, e *record.Entry, node string) *record.Piece {
	s := &spans.Span{Kind: spans.KindIncident, Name: name, Start: e.Time}
	s.Attributes = make([]attribute.KeyValue, 0, usualAttributes)
	p := record.NewPiece(s, e, appendNode([]string{name, e.PrintedTime(), l.printed}, e, node)...)
	p.Service = l.service
	switch name {
	case model.RequestTimedOut:
		record.Add(s, semconv.ErrorTypeKey, k8s.ErrorTimeout)
	case model.Panic:
		record.Add(s, semconv.ErrorTypeKey, k8s.ErrorPanic)
	}
	if l.isNote() && name == l.name() {
		message := record.Excerpt(l.noteText())
		record.Add(s, model.KeyMessage, message)
		s.Origin = e.Origin(message)
	} else {
		l.fail(s)
		s.Origin = e.Origin(s.Error)
	}
	switch l.form {
	case webhookWarning, webhookError:
		l.describeWebhook(p)
	case timeout, handlerPanic:
		l.describeRequest(p)
	case leaseFailed:
		lease := leaseIn(l.Message, l.rest)
		record.Add(s, model.KeyLease, lease)
		p.Service = k8s.HolderOfLease(lease)
	}
	l.describe(s, e, 1)
	return p
}

// noteText leaves out the pairs of a line that dumps a program's settings, as
// etcd's first does. The sign's fields have what matters of them.
func (l *line) noteText() string {
	const mostPairs = 10
	if len(l.Pairs) > mostPairs {
		return l.Text
	}
	return l.Sentence()
}

// appendNode adds the machine to what IDs are hashed from, if the line is timed
// in whole seconds. logrus and systemd print the same words on every machine, and
// one machine's would be dropped as a repeat of another's.
func appendNode(identity []string, e *record.Entry, node string) []string {
	if e.Kind == record.Foreign && e.Time.Nanosecond() == 0 {
		return append(identity, node)
	}
	return identity
}

// describeWebhook reads the warning, or the error that repeats it without the policy:
//
//	Failed calling webhook, failing open labels.example.com: failed calling webhook "labels.example.com": …
func (l *line) describeWebhook(p *record.Piece) {
	var policy, webhook string
	cause := l.Text
	if l.form == webhookWarning {
		var rest string
		policy, rest, _ = strings.Cut(l.rest, " ")
		webhook, cause, _ = strings.Cut(rest, ": ")
		webhook = cmp.Or(webhook, l.Value("webhook"))
		cause = cmp.Or(cause, l.Value("err"), l.Text)
	} else {
		webhook = between(l.rest, `"`, `"`)
	}
	p.Service = k8s.ServiceAPIServer
	p.Root.Class = spans.ClassAdmission
	if !strings.HasSuffix(p.Root.Error, cause) { // or else it has passed redaction already
		cause = record.Excerpt(cause)
	}
	p.Root.Error = cause
	record.Add(p.Root, model.KeyWebhook, webhook)
	record.Add(p.Root, model.KeyPolicy, policy)
	record.Add(p.Root, model.KeyErr, p.Root.Error)
}

// describeRequest reads a line about one request, in its plain or its structured form:
//
//	timeout or abort while handling: GET "/api/v1/pods"
//	timeout or abort while handling: method=GET URI="/api/v1/pods?limit=5" audit-ID="7c1d9e40-…"
//	post-timeout activity - time-elapsed: 2.4µs, GET "/api/v1/pods" result: <nil>
//	apiserver panic'd on GET /api/v1/pods
func (l *line) describeRequest(p *record.Piece) {
	m := l.Message
	if pairs, isPlain := strings.CutPrefix(l.rest, ": method="); isPlain {
		m.Pairs = klog.ParsePairs("method=" + pairs)
	}
	method, uri := m.Value("method"), m.Value("URI", "path")
	for words := strings.Fields(l.rest); uri == "" && len(words) > 1; words = words[1:] {
		if request.Method(words[0]) != "" {
			method, uri = words[0], strings.Trim(words[1], `":`)
		}
	}
	p.Role, p.Service = record.RequestTrouble, k8s.ServiceAPIServer
	p.SetAuditID(m.Value("audit-ID", "auditID"))
	record.Add(p.Root, spans.KeyAuditID, p.AuditID)
	if uri != "" {
		target := request.ParseURI(uri)
		target.Describe(p.Root, target.Verb(method))
	}
}

// leaseIn reads, plain or structured:
//
//	failed to renew lease kube-system/kube-scheduler: timed out waiting for the condition
func leaseIn(m klog.Message, rest string) string {
	return cmp.Or(m.Value("lock", "lease"), between(rest, " ", ":"))
}

// ServiceOf returns the program that a message shows to have logged it, or "".
func ServiceOf(m klog.Message) string {
	f, rest := formOf(m)
	if f != leaseFailed {
		return ""
	}
	return k8s.HolderOfLease(leaseIn(m, rest))
}
