// Package incident makes spans of the lines that match a row of k8s.Signs: every
// error that is not known to be routine, and the notes that say what happened.
//
// Most lines are folded into runs, one for each sign and culprit. A note, a line
// about one request and a line with which a process exits are each a span alone.
package incident

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"

	"github.com/klogspan/klogspan/converter/internal/klog"
	"github.com/klogspan/klogspan/converter/internal/record"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/spans"
)

// A line is a message, and what it means.
type line struct {
	klog.Message
	// whole is the message with its pairs.
	whole string
	// printed is the message as far as IDs are hashed from it: its first line.
	printed string
	form    form
	// rest is the text after the form's words.
	rest string
	// sign is nil if no row matches.
	sign     *k8s.Sign
	fields   map[string]string
	severity byte
	service  string
}

// A match is a question to the table of signs, and its answer.
type match struct {
	program  k8s.Program
	severity byte
	text     string
	sign     *k8s.Sign
	fields   map[string]string
}

// match finds the line's sign. A flood often repeats one line word for word, so
// it takes the last match, and leaves its own there.
func (l *line) match(e *record.Entry, last *match) {
	l.severity = e.Severity
	if l.exits() || l.severity != 'I' && k8s.IsLastWords(l.Text) {
		l.severity = 'F'
	}
	program, triedAs := cmp.Or(e.Program, k8s.Kubernetes), l.severity
	if l.form == failedCheck {
		triedAs = 'W' // klog prints it as information
	}
	if last.text != l.whole || last.program != program || last.severity != triedAs {
		*last = match{program: program, severity: triedAs, text: l.whole}
		last.sign, last.fields = record.Match(program, triedAs, l.whole)
	}
	l.sign, l.fields = last.sign, last.fields
	switch {
	case program == k8s.Etcd:
		l.service = k8s.ServiceEtcd
	case l.sign != nil && l.sign.Program == k8s.Kine:
		l.service = k8s.ServiceKine
	}
}

// exits reports whether the process ends with the line.
func (l *line) exits() bool {
	return l.severity == 'F' || slices.Contains([]form{commandFailed, exitError, processPanic, leaseLost}, l.form)
}

func (l *line) has(roles ...k8s.Role) bool {
	return l.sign != nil && slices.Contains(roles, l.sign.Role)
}

func (l *line) isNote() bool { return l.has(k8s.Note, k8s.Started, k8s.Stopping) }

// signID is that of the last row for a line that has a form but no row.
func (l *line) signID() string {
	if l.sign == nil {
		return k8s.SignOther
	}
	return l.sign.ID
}

// name is the span's name for a line that has no form.
func (l *line) name() string {
	if l.signID() == k8s.SignOther {
		return model.OtherErrors
	}
	return strings.ReplaceAll(l.signID(), "-", " ")
}

// usualAttributes is the room that an incident's span starts with.
const usualAttributes = 10

// fail gives s the line as its error.
func (l *line) fail(s *spans.Span) {
	sentence := l.Sentence()
	s.Error = record.Excerpt(sentence)
	record.Add(s, semconv.ErrorTypeKey, k8s.ErrorType(sentence))
	record.AddWebhookTimeout(s, sentence)
}

// describe gives s what explain needs of an incident of count lines. It leaves
// alone the attributes that s has.
func (l *line) describe(s *spans.Span, e *record.Entry, count int) {
	record.Add(s, model.KeySign, l.signID())
	record.AddValue(s, spans.KeyCount.Int(count))
	record.Add(s, model.KeySeverity, record.SeverityName(l.severity))
	if l.exits() {
		record.AddValue(s, model.KeyExits.Bool(true))
	}
	if l.signID() == k8s.SignOther {
		record.Add(s, model.KeySite, e.Site)
	}
	for _, name := range slices.Sorted(maps.Keys(l.fields)) {
		key := attribute.Key(spans.FieldPrefix + name)
		if name == record.CulpritField {
			key = model.KeyCulprit
		}
		record.Add(s, key, l.fields[name])
	}
	if e.Borrowed {
		s.Inferred |= spans.InferredStart | spans.InferredEnd
	}
}
