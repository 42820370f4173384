package spans

import (
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"
)

// scopeName has no version beside it: importing a log again with a later
// release must not make a back end show its spans twice.
const scopeName = "github.com/klogspan/klogspan"

const olderPeerKey = "peer.service"

// ToPdata returns the traces in the Collector's model, grouped by resource.
func ToPdata(traces ...*Trace) ptrace.Traces {
	out := ptrace.NewTraces()
	byResource := map[attribute.Distinct]ptrace.SpanSlice{}
	for _, t := range traces {
		dest, ok := byResource[t.Resource.Equivalent()]
		if !ok {
			rs := out.ResourceSpans().AppendEmpty()
			putAll(rs.Resource().Attributes(), t.Resource.ToSlice())
			scope := rs.ScopeSpans().AppendEmpty()
			scope.Scope().SetName(scopeName)
			dest = scope.Spans()
			byResource[t.Resource.Equivalent()] = dest
		}
		t.Root.appendTo(dest, t.ID, trace.SpanID{})
	}
	return out
}

func (s *Span) appendTo(dest ptrace.SpanSlice, id trace.TraceID, parent trace.SpanID) {
	out := dest.AppendEmpty()
	out.SetTraceID(pcommon.TraceID(id))
	out.SetSpanID(pcommon.SpanID(s.ID))
	out.SetParentSpanID(pcommon.SpanID(parent))
	out.SetName(s.Name)
	peer := s.Value(KeyPeer).AsString()
	out.SetKind(s.spanKind(!parent.IsValid(), peer != ""))
	out.SetStartTimestamp(pcommon.NewTimestampFromTime(s.Start))
	out.SetEndTimestamp(pcommon.NewTimestampFromTime(s.End))
	if s.Error != "" {
		out.Status().SetCode(ptrace.StatusCodeError)
		out.Status().SetMessage(s.Error)
	}
	s.putAttributes(out.Attributes())
	if peer != "" {
		out.Attributes().PutStr(olderPeerKey, peer)
	}
	for _, e := range s.Events {
		event := out.Events().AppendEmpty()
		event.SetTimestamp(pcommon.NewTimestampFromTime(e.Time))
		event.SetName(e.Name)
		putAll(event.Attributes(), e.Attributes)
	}
	for _, l := range s.Links {
		link := out.Links().AppendEmpty()
		link.SetTraceID(pcommon.TraceID(l.Trace))
		link.SetSpanID(pcommon.SpanID(l.Span))
		putAll(link.Attributes(), l.Attributes)
	}
	for _, child := range s.Children {
		child.appendTo(dest, id, s.ID)
	}
}

// spanKind makes the outermost span of a request its one server span.
func (s *Span) spanKind(isRoot, hasPeer bool) ptrace.SpanKind {
	switch {
	case hasPeer:
		return ptrace.SpanKindClient
	case isRoot && s.Kind == KindRequest, isRoot && s.Kind == KindBlock && s.Value("url.path").AsString() != "":
		return ptrace.SpanKindServer
	}
	return ptrace.SpanKindInternal
}

func (s *Span) putAttributes(m pcommon.Map) {
	const ownKeys = 5
	m.EnsureCapacity(ownKeys + len(s.Attributes))
	m.PutStr(string(KeyKind), string(s.Kind))
	if s.Class != "" {
		m.PutStr(string(KeyClass), string(s.Class))
	}
	if s.Incomplete {
		m.PutBool(string(KeyIncomplete), true)
	}
	if s.Inferred != 0 {
		list := m.PutEmptySlice(string(KeyInferred))
		for bit, name := range inferredNames {
			if s.Inferred&(1<<bit) != 0 {
				list.AppendEmpty().SetStr(name)
			}
		}
	}
	if s.Kind == KindBlock || len(s.Children) > 0 {
		m.PutDouble(string(KeyUnattributed), float64(s.Unattributed().Microseconds())/float64(time.Millisecond/time.Microsecond))
	}
	putAll(m, s.Attributes)
}

func putAll(m pcommon.Map, attrs []attribute.KeyValue) {
	for i := range attrs {
		key, value := string(attrs[i].Key), &attrs[i].Value
		switch value.Type() {
		case attribute.STRING:
			m.PutStr(key, value.AsString())
		case attribute.INT64:
			m.PutInt(key, value.AsInt64())
		case attribute.FLOAT64:
			m.PutDouble(key, value.AsFloat64())
		case attribute.BOOL:
			m.PutBool(key, value.AsBool())
		case attribute.STRINGSLICE:
			list := m.PutEmptySlice(key)
			for _, item := range value.AsStringSlice() {
				list.AppendEmpty().SetStr(item)
			}
		default:
			m.PutStr(key, value.String())
		}
	}
}
