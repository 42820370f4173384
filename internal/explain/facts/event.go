package facts

import (
	"cmp"
	"strings"
	"time"

	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"

	"github.com/klogspan/klogspan/internal/explain/internal/period"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/spans"
)

// An Event is an incident or a shutdown: one line, or a run of lines of one kind.
type Event struct {
	period.Period
	Source
	// Name is the span's. Service is the component that logged it, which in k3s
	// is not the name of the process.
	Name, Service string
	// Sign is never nil: an event that no row describes has an empty one.
	Sign    *k8s.Sign
	Culprit string
	Fields  Fields
	// Error quotes the first line, and LastError the last if it differs.
	Error, LastError, ErrorType string
	// Site is the place in the source that printed an error with no row.
	Site   string
	Checks []string
	// Timeout is the time limit of a webhook that failed.
	Timeout time.Duration
	Lines   int
	// Exits is true if the process ended with this line.
	Exits bool
}

// greatestWorth is the worth of a fact that is kept before all others.
const greatestWorth = 24 * time.Hour

// Errors that repeat are the first to go when there are too many.
func (e *Event) worth() time.Duration {
	if e.Exits || e.Error == "" {
		return greatestWorth
	}
	return e.Length() + time.Duration(e.Lines)
}

// Fields are the values that a sign took from its line.
type Fields []Field

// A Field is one named value.
type Field struct{ Name, Value string }

// Get returns a field's value, or "".
func (fs Fields) Get(name string) string {
	for _, f := range fs {
		if f.Name == name {
			return f.Value
		}
	}
	return ""
}

var noSign = &k8s.Sign{}

// signOf returns nil for a span that names no row.
func signOf(s *spans.Span) *k8s.Sign { return k8s.SignByID(s.Value(model.KeySign).AsString()) }

func (s *Set) newEvent(from Source, t *spans.Trace) *Event {
	root := t.Root
	return &Event{
		Period: period.Between(root.Start, root.End), Source: from,
		Name: s.text(root.Name), Service: s.resource(t.Resource, semconv.ServiceNameKey),
		Sign: cmp.Or(signOf(root), noSign), Culprit: s.field(root, model.KeyCulprit), Fields: s.fieldsOf(root),
		Error: s.text(root.Error), LastError: s.field(root, model.KeyLastError), ErrorType: s.field(root, semconv.ErrorTypeKey),
		Site: s.field(root, model.KeySite), Checks: s.list(root, model.KeyChecks),
		Timeout: time.Duration(root.Value(model.KeyWebhookTimeout).AsFloat64() * float64(time.Millisecond)),
		Lines:   int(max(1, root.Value(spans.KeyCount).AsInt64())),
		Exits:   root.Value(model.KeyExits).AsBool(),
	}
}

func (s *Set) fieldsOf(span *spans.Span) Fields {
	fields := make(Fields, 0, 16)
	for _, kv := range span.Attributes {
		name, isField := strings.CutPrefix(string(kv.Key), spans.FieldPrefix)
		if isField && kv.Key != model.KeyErr {
			fields = append(fields, Field{s.text(name), s.text(kv.Value.String())})
		}
	}
	return s.shareFields(signOf(span), fields)
}

// A StoreOp is a span from the datastore's own log: a slow operation, a slow
// write to disk, a late heartbeat or an election.
type StoreOp struct {
	period.Period
	Source
	Name, StorageKey string
	Items, Size      int64
	// Member is the ID of the member that logged it.
	Member string
	// Election is nil on all else.
	Election *Election
}

func (op *StoreOp) worth() time.Duration {
	if op.Election != nil || op.Name == model.EtcdFdatasync {
		return greatestWorth
	}
	return op.Length()
}

// An Election is one member's view of an election. Leader is empty if it saw no outcome.
type Election struct {
	Term               int64
	Leader, LostLeader string
	// AtStart marks the election that a member holds because it has just started.
	AtStart bool
}

func (s *Set) newStoreOp(from Source, root *spans.Span) *StoreOp {
	op := &StoreOp{
		Period: period.Between(root.Start, root.End), Source: from,
		Name: s.text(root.Name), StorageKey: s.field(root, model.KeyStorageKey), Member: s.field(root, model.KeyMember),
		Items: root.Value(model.KeyItems).AsInt64(), Size: root.Value(model.KeySize).AsInt64(),
	}
	if root.Name == model.EtcdElection {
		op.Election = &Election{
			Term: root.Value(model.KeyTerm).AsInt64(), AtStart: root.Value(model.KeyAtStart).AsBool(),
			Leader: s.field(root, model.KeyLeader), LostLeader: s.field(root, model.KeyLostLeader),
		}
	}
	return op
}
