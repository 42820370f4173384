package report

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"

	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/spans"
)

func newWaterfall(t *spans.Trace) *waterfall {
	w := &waterfall{Resource: pairs(t.Resource.ToSlice())}
	w.add(nil, t.Root, 0, t.Root.Start)
	for _, l := range model.Latencies(t.Root) {
		w.Latencies = append(w.Latencies, latency{l.Layer, l.Class, millis(l.Duration)})
	}
	return w
}

// add appends s and its descendants, with offsets from zero.
func (w *waterfall) add(parent, s *spans.Span, depth int, zero time.Time) {
	if len(w.Spans) == maxSpans {
		for range s.All() {
			w.LeftOut++
		}
		return
	}
	out := span{
		Depth:      depth,
		Kind:       s.Kind,
		Name:       clip(s.Name, maxCell),
		Class:      s.Class,
		Spent:      model.Of(parent, s).Spent,
		Webhook:    clip(s.Value(model.KeyWebhook).AsString(), maxCell),
		Offset:     millis(s.Start.Sub(zero)),
		Length:     millis(s.Duration()),
		Inferred:   s.Inferred.Names(),
		Incomplete: s.Incomplete,
		Error:      clip(s.Error, maxText),
		Attributes: pairs(s.Attributes),
	}
	if s.Kind == spans.KindStep && parent != nil {
		out.Webhook = clip(parent.Value(model.KeyWebhook).AsString(), maxCell)
		// The class that leads a step's name is shown as its colour and its meaning.
		out.Name = clip(cmp.Or(model.Printed(s), s.Name), maxCell)
	}
	if len(s.Children) > 0 {
		out.Unattributed = millis(s.Unattributed())
	}
	for _, e := range head(s.Events, &w.LeftOut) {
		out.Events = append(out.Events, newEvent(e, zero))
	}
	for _, l := range head(s.Links, &w.LeftOut) {
		out.Links = append(out.Links, link{l.Trace.String(), l.Value(model.KeyRelation).AsString()})
	}
	if s.Origin != nil {
		out.Origin = &origin{File: s.Origin.File, Line: s.Origin.Line}
		// An audit event is kept as JSON, of only the fields that are read.
		out.Origin.Abridged = s.Kind == spans.KindRequest && slices.ContainsFunc(s.Origin.Text, isJSON)
		for _, line := range head(s.Origin.Text, &w.LeftOut) {
			out.Origin.Text = append(out.Origin.Text, clip(line, maxText))
		}
	}
	w.Spans = append(w.Spans, out)
	for _, child := range s.Children {
		w.add(s, child, depth+1, zero)
	}
}

func isJSON(line string) bool { return strings.HasPrefix(line, "{") }

func newEvent(e spans.Event, zero time.Time) event {
	text := e.Value(model.KeyMessage).AsString()
	if text == "" {
		text = e.Name
		for _, kv := range e.Attributes {
			if kv.Key != spans.KeyCount && kv.Key != model.KeySeverity {
				text += " " + string(kv.Key) + "=" + kv.Value.String()
			}
		}
	}
	return event{millis(e.Time.Sub(zero)), clip(text, maxText), e.Value(spans.KeyCount).AsInt64()}
}

// head returns the entries that fit, and adds the number of the rest to leftOut.
func head[T any](entries []T, leftOut *int) []T {
	fit := min(len(entries), maxEntries)
	*leftOut += len(entries) - fit
	return entries[:fit]
}

func pairs(attributes []attribute.KeyValue) []pair {
	out := make([]pair, len(attributes))
	for i, kv := range attributes {
		out[i] = pair{clip(string(kv.Key), maxCell), clip(kv.Value.String(), maxText)}
	}
	return out
}
