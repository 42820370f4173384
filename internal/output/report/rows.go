package report

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"
	"go.opentelemetry.io/otel/trace"

	"github.com/klogspan/klogspan/internal/explain"
	"github.com/klogspan/klogspan/internal/explain/facts"
	"github.com/klogspan/klogspan/internal/explain/rules"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/internal/traffic"
	"github.com/klogspan/klogspan/spans"
)

// rowPlaces finds traces in index.Rows.
type rowPlaces struct {
	traces  []*keptTrace
	byTrace map[trace.TraceID][]int
}

// of returns the place of a trace's row, or nil if the page has none.
func (r rowPlaces) of(key facts.Key) *int {
	for _, place := range r.byTrace[key.Trace] {
		if r.traces[place].Key == key {
			return &place
		}
	}
	return nil
}

// ofTraces returns the places of all the rows that have one of some IDs.
func (r rowPlaces) ofTraces(ids ...trace.TraceID) []int {
	var places []int
	for _, id := range ids {
		places = append(places, r.byTrace[id]...)
	}
	return places
}

// addRows adds a row for each trace, with what explain worked out about it.
func (data *index) addRows(traces []*keptTrace, set *facts.Set, lanes lanes, result *explain.Result) rowPlaces {
	data.Rows = make([]*row, len(traces))
	byTrace := make(map[trace.TraceID][]int, len(traces))
	for i, t := range traces {
		r := &t.row
		r.ID = t.Trace.String()
		if len(byTrace[t.Trace]) > 0 {
			r.ID += "-" + t.Span.String()
		}
		r.Server = lanes[set.Process(t.writer.number, t.writer.resource).Program]
		// A trace that is only a part of an operation is not counted a second time.
		op := result.Operation(t.Trace, t.Span)
		if op != nil && op.Key == t.Key && !r.Stream {
			r.Cause, r.Bar = op.MainCause().String(), explainedBar(op)
		}
		byTrace[t.Trace] = append(byTrace[t.Trace], i)
		data.Rows[i] = r
	}
	return rowPlaces{traces, byTrace}
}

// cellText returns a copy of text that fits a cell. The text itself may be a
// part of a long line, which it would keep in memory.
func cellText(text string) string { return strings.Clone(clip(text, maxCell)) }

// newRow fills in what a row can know from its trace alone.
func newRow(root *spans.Span) row {
	text := func(key attribute.Key) string { return cellText(first(root, key).AsString()) }
	r := row{
		Kind:     root.Kind,
		Start:    instant(root.Start),
		Length:   millis(root.Duration()),
		Name:     cellText(root.Name),
		Agent:    text(semconv.UserAgentOriginalKey),
		Address:  text(semconv.ClientAddressKey),
		User:     text(semconv.UserNameKey),
		Block:    text(spans.KeyBlockID),
		Webhooks: cellText(webhooksOf(root)),
		Status:   first(root, semconv.HTTPResponseStatusCodeKey).AsInt64(),
		Error:    cellText(root.Error),
		Stream:   root.Value(model.KeyLongRunning).AsBool(),
		Mark:     markOf(root),
	}
	r.Client = model.Client{User: r.User, Agent: r.Agent, Address: r.Address}.Name()
	if model.IsRequest(root) {
		r.Kind = spans.KindRequest
		r.Untimed = root.Inferred&spans.InferredStart != 0 && root.Duration() < time.Millisecond
		r.Object = path.Join(text(model.KeyNamespace), text(model.KeyObjectName))
		// A block prints "Update" where an audit event has PUT. Both get the name that top gives them.
		kind := spans.RequestKind{Verb: text(model.KeyVerb), Group: text(model.KeyAPIGroup), Resource: text(model.KeyResource), Subresource: text(model.KeySubresource)}
		if kind.Verb != "" && kind.Resource != "" {
			r.Name = traffic.RequestName(&kind)
		} else if r.Object == "" {
			r.Object = text(semconv.URLPathKey)
		}
	} else {
		r.Object = cmp.Or(text(model.KeyWebhook), text(model.KeyStorageKey), text(model.KeyLease), text(model.KeyCulprit))
	}
	hasBar := r.Kind == spans.KindRequest || r.Kind == spans.KindBlock || r.Kind == spans.KindEtcd
	if hasBar && r.Mark == "" {
		r.Bar = printedBar(root)
	}
	return r
}

// webhooksOf names the webhooks that a trace called or is about.
func webhooksOf(root *spans.Span) string {
	names := root.Value(model.KeyWebhooks).AsStringSlice()
	for s := range root.All() {
		if name := s.Value(model.KeyWebhook).AsString(); name != "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), " ")
}

// markOf returns the word for a turning point of a process, or "" for any other trace.
func markOf(root *spans.Span) string {
	if root.Name == model.EtcdElection && !root.Value(model.KeyAtStart).AsBool() {
		return "election"
	}
	if root.Kind != spans.KindIncident {
		return ""
	}
	if root.Value(model.KeyExits).AsBool() || root.Name == model.Fatal || root.Name == model.LeaderElectionLost {
		return "died"
	}
	sign := k8s.SignByID(root.Value(model.KeySign).AsString())
	switch {
	case sign == nil:
		return ""
	case sign.Role == k8s.Started:
		return "started"
	case sign.Role == k8s.Stopping:
		return "stopped"
	}
	return ""
}

// first returns key's value on root, or else on the first block under it that has one.
func first(root *spans.Span, key attribute.Key) attribute.Value {
	value := root.Value(key)
	for _, child := range root.Children {
		if value.Type() == attribute.EMPTY && model.IsRequest(child) {
			value = child.Value(key)
		}
	}
	return value
}

// printedBar says where a span's time went, as far as its own steps show.
func printedBar(root *spans.Span) []part {
	var parts []part
	for _, slice := range model.Breakdown(root) {
		parts = extend(parts, part{Class: slice.Class, Length: millis(slice.End.Sub(slice.Start))})
	}
	return parts
}

// explainedBar says where an operation's time went, as explain counts it.
func explainedBar(op *rules.Op) []part {
	var parts []part
	for _, stretch := range op.Timeline {
		parts = extend(parts, part{Class: stretch.Class.Name(), Length: millis(stretch.Length()), Inferred: stretch.Inferred})
	}
	return parts
}

// extend appends a part to a bar, or lengthens the last if that is of its kind.
func extend(parts []part, next part) []part {
	last := len(parts) - 1
	if last < 0 || parts[last].Class != next.Class || parts[last].Inferred != next.Inferred {
		return append(parts, next)
	}
	parts[last].Length += next.Length
	return parts
}
