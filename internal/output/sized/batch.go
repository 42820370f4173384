// Package sized gathers traces into batches of a bounded size. It stands apart
// from package export so that the connector need not link the OTLP clients.
package sized

import (
	"go.opentelemetry.io/otel/attribute"

	"github.com/klogspan/klogspan/spans"
)

// A Batch holds the traces of one request. The zero Batch is empty.
type Batch struct {
	Traces []*spans.Trace
	Spans  int
	// Bytes estimates the size of the request as protobuf. It errs on the high side.
	Bytes int

	// resources holds those that Bytes includes: a request has each only once.
	resources map[attribute.Distinct]bool
}

// Add takes t, unless that would bring the batch over limit bytes. An empty
// batch takes a trace of any size.
func (b *Batch) Add(t *spans.Trace, limit int) (added bool) {
	size, count := measure(t.Root)
	resource := t.Resource.Equivalent()
	if !b.resources[resource] {
		size += perResource + sizeOf(t.Resource.ToSlice())
	}
	if len(b.Traces) > 0 && b.Bytes+size > limit {
		return false
	}
	if b.resources == nil {
		b.resources = map[attribute.Distinct]bool{}
	}
	b.resources[resource] = true
	b.Traces = append(b.Traces, t)
	b.Spans += count
	b.Bytes += size
	return true
}

// The bytes that go to IDs, times, framing, and the attributes that are made
// from a span's own fields.
const (
	perResource    = 64
	perSpan        = 224
	perEventOrLink = 32
	perAttribute   = 18
)

func measure(root *spans.Span) (size, count int) {
	for s := range root.All() {
		count++
		size += perSpan + len(s.Name) + len(s.Error) + sizeOf(s.Attributes)
		for _, e := range s.Events {
			size += perEventOrLink + len(e.Name) + sizeOf(e.Attributes)
		}
		for _, l := range s.Links {
			size += perEventOrLink + sizeOf(l.Attributes)
		}
	}
	return size, count
}

func sizeOf(attrs []attribute.KeyValue) (size int) {
	for i := range attrs {
		value := &attrs[i].Value
		size += perAttribute + len(attrs[i].Key) + len(value.AsString())
		if value.Type() == attribute.STRINGSLICE {
			for _, item := range value.AsStringSlice() {
				size += perAttribute + len(item)
			}
		}
	}
	return size
}
