package report

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"time"

	"go.opentelemetry.io/otel/attribute"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"
	"go.opentelemetry.io/otel/trace"

	"github.com/klogspan/klogspan/internal/explain"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/spans"
)

// rowsByTrace finds the places in index.Rows that have a trace ID.
type rowsByTrace map[trace.TraceID][]int

func (r rowsByTrace) of(ids ...trace.TraceID) []int {
	var rows []int
	for _, id := range ids {
		rows = append(rows, r[id]...)
	}
	return rows
}

// addRows adds a row for each trace, and the servers in the order in which they first appear.
func (data *index) addRows(traces []*spans.Trace, result *explain.Result) rowsByTrace {
	data.Rows, data.Servers = make([]row, len(traces)), []server{}
	byTrace := make(rowsByTrace, len(traces))
	lanes := map[server]int{}
	for i, t := range traces {
		r := newRow(t)
		r.Cause = result.CauseOf(t.ID, t.Root.ID)
		if len(byTrace[t.ID]) > 0 {
			r.ID += "-" + t.Root.ID.String()
		}
		byTrace[t.ID] = append(byTrace[t.ID], i)

		s := serverOf(t)
		if _, seen := lanes[s]; !seen {
			lanes[s] = len(data.Servers)
			data.Servers = append(data.Servers, s)
		}
		r.Server = lanes[s]
		data.Rows[i] = r
	}
	return byTrace
}

func serverOf(t *spans.Trace) server {
	text := func(key attribute.Key) string {
		value, _ := t.Resource.Value(key)
		return clip(value.AsString(), maxCell)
	}
	service := text(semconv.ServiceNameKey)
	return server{
		Name:    cmp.Or(text(semconv.ServiceInstanceIDKey), service),
		Service: service,
		Cluster: text(semconv.K8SClusterNameKey),
	}
}

func newRow(t *spans.Trace) row {
	root := t.Root
	text := func(key attribute.Key) string { return clip(first(root, key).AsString(), maxCell) }
	r := row{
		ID:      t.ID.String(),
		Kind:    root.Kind,
		Start:   instant(root.Start),
		Length:  millis(root.Duration()),
		Name:    clip(root.Name, maxCell),
		Client:  text(semconv.UserAgentOriginalKey),
		Address: text(semconv.ClientAddressKey),
		User:    text(semconv.UserNameKey),
		Block:   text(spans.KeyBlockID),
		Status:  first(root, semconv.HTTPResponseStatusCodeKey).AsInt64(),
		Error:   clip(root.Error, maxCell),
		Stream:  root.Value(model.KeyLongRunning).AsBool(),
	}
	if model.IsRequest(root) {
		r.Kind = spans.KindRequest
		r.Object = path.Join(text(model.KeyNamespace), text(model.KeyObjectName))
		// A block prints "Update" where an audit event has PUT: one spelling sorts and searches better.
		if verb, resource := text(model.KeyVerb), text(model.KeyResource); verb != "" && resource != "" {
			r.Name = verb + " " + path.Join(resource, text(model.KeySubresource))
		} else if r.Object == "" {
			r.Object = text(semconv.URLPathKey)
		}
	} else {
		r.Object = cmp.Or(text(model.KeyWebhook), text(model.KeyStorageKey), text(model.KeyLease))
	}
	if r.Kind == spans.KindRequest || r.Kind == spans.KindBlock || r.Kind == spans.KindEtcd {
		r.Bar = bar(root)
	}
	return r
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

// passage lists classes in the order in which a request meets them.
var passage = []spans.Class{
	spans.ClassAuth, spans.ClassQueue, spans.ClassUpload, spans.ClassAdmission, spans.ClassMixed, spans.ClassEncryption,
	spans.ClassStorage, spans.ClassCache, spans.ClassCall, spans.ClassOther, spans.ClassSerialization, spans.ClassResponse,
}

// bar says where a span's time went, in the order in which it was spent.
// Latency annotations have no start: if they add much to what the blocks show,
// the bar has the totals instead, in the order of passage.
func bar(root *spans.Span) []part {
	placed := map[spans.Class]time.Duration{}
	var parts []part
	for _, slice := range model.Breakdown(root) {
		d := slice.End.Sub(slice.Start)
		placed[slice.Class] += d
		if last := len(parts) - 1; last >= 0 && parts[last].Class == slice.Class {
			parts[last].Length += millis(d)
		} else {
			parts = append(parts, part{slice.Class, millis(d)})
		}
	}
	totals := model.TimeByClass(root)
	for class, d := range totals {
		if d-placed[class] > root.Duration()/20 {
			return stack(totals, root.Duration())
		}
	}
	return parts
}

// stack lays totals end to end. Layers can overlap, so they are scaled to fit.
func stack(totals map[spans.Class]time.Duration, length time.Duration) []part {
	var sum time.Duration
	for _, d := range totals {
		sum += d
	}
	scale := min(1, float64(length)/float64(sum))
	var parts []part
	for _, class := range slices.SortedFunc(maps.Keys(totals), func(a, b spans.Class) int {
		return cmp.Or(slices.Index(passage, a)-slices.Index(passage, b), cmp.Compare(a, b))
	}) {
		if d := time.Duration(float64(totals[class]) * scale); d > 0 {
			parts = append(parts, part{class, millis(d)})
		}
	}
	if sum < length {
		parts = append(parts, part{"", millis(length - sum)})
	}
	return parts
}
