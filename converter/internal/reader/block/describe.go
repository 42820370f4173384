package block

import (
	"cmp"
	"strconv"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"

	"github.com/klogspan/klogspan/converter/internal/klog"
	"github.com/klogspan/klogspan/converter/internal/reader/request"
	"github.com/klogspan/klogspan/converter/internal/record"
	"github.com/klogspan/klogspan/converter/internal/redact"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/spans"
)

func describeBlock(s *spans.Span, b *block) {
	if b.header.kind == 0 {
		s.Name = "block with no header"
		record.Add(s, spans.KeyBlockID, b.id)
		return
	}
	name := b.header.name
	derived := 8 // the block's ID, and what a request's URL shows
	if strings.Contains(b.header.fields, ",api-group:") {
		derived = 3 // from 1.29 most of that is printed
	}
	describe(s, &b.header, derived)
	s.Attributes = append(s.Attributes, spans.KeyBlockID.String(b.id))

	if verb := k8s.RequestVerb(name); verb != "" {
		word, pathInName, _ := strings.Cut(name, " ")
		target := request.ParsePath(cmp.Or(s.Value(semconv.URLPathKey).AsString(), pathInName))
		target.Resource = cmp.Or(target.Resource, s.Value(model.KeyResource).AsString())
		if k8s.IsStreamingList(name) {
			record.AddValue(s, model.KeyLongRunning.Bool(false))
		}
		target.Describe(s, cmp.Or(s.Value(model.KeyVerb).AsString(), verb))
		s.Name = target.Title(word)
		return
	}
	s.Name, s.Class = generalName(name), k8s.TraceNamed(name).Class
	// Before 1.16 a storage call's details are part of its name.
	if _, details, ok := strings.Cut(name, " etcd3: "); ok {
		if key, ok := strings.CutPrefix(details, "key="); ok {
			key, _, _ = strings.Cut(key, ",")
			record.Add(s, model.KeyStorageKey, key)
		} else {
			record.Add(s, model.KeyType, details)
		}
	}
	resource, _, _ := strings.Cut(s.Value(model.KeyResource).AsString(), ".")
	if resource != "" && s.Class == spans.ClassStorage {
		s.Name += " " + resource
	}
}

// describePeers marks the calls to etcd and to webhooks in a tree. The step that
// is a call's round trip is marked too, for viewers that name a peer only on a leaf.
func describePeers(s *spans.Span) {
	var peer string
	trace := model.TraceOf(s)
	switch {
	case trace.CallsEtcd:
		peer = k8s.ServiceEtcd
		s.Attributes = append(s.Attributes, semconv.DBSystemNameKey.String(k8s.ServiceEtcd))
	case trace.Role.IsWebhook():
		peer = cmp.Or(s.Value(model.KeyWebhook).AsString(), s.Value(model.KeyCRD).AsString())
	}
	model.AddPeer(s, peer)
	for _, child := range s.Children {
		switch {
		case child.Kind == spans.KindNested:
			describePeers(child)
		case peer != "" && k8s.IsRoundTrip(model.Printed(child)):
			model.AddPeer(child, peer)
		}
	}
}

// generalName cuts a printed name before any URL, key or object's name.
func generalName(name string) string {
	if call, _, ok := strings.Cut(name, " etcd3: "); ok {
		return call + " etcd3"
	}
	if slash := strings.IndexByte(name, '/'); slash >= 0 {
		name = name[:max(0, strings.LastIndexByte(name[:slash], ' '))]
	}
	return cmp.Or(name, "trace")
}

func describeNested(s *spans.Span, l *line) {
	trace := k8s.TraceNamed(l.name)
	derived := 1 // its printed length
	if trace.CallsEtcd || trace.Role.IsWebhook() {
		derived += 2 // its peer
	}
	describe(s, l, derived)
	s.Name, s.Class = generalName(l.name), trace.Class
	s.Attributes = append(s.Attributes, model.KeyPrinted.Float64(model.Milliseconds(l.length)))
}

func describeStep(s *spans.Span, trace string, l *line) {
	describe(s, l, 1) // a peer
	s.Name, s.Class = cmp.Or(l.name, "step"), k8s.OfStep(trace, l.name).Class
	switch s.Class {
	case "", spans.ClassOther:
	case spans.ClassMixed:
		s.Name = "admission or storage: " + l.name
	default:
		s.Name = string(s.Class) + ": " + l.name
	}
	if l.length < 0 {
		// It was recorded while a nested trace ran, so only its end means anything.
		s.Inferred |= spans.InferredStart
		s.Attributes = append(s.Attributes, model.KeyPrinted.Float64(model.Milliseconds(l.length)))
	}
	if s.Error == "" && strings.HasSuffix(l.name, "failed") {
		record.Fail(s, l.name)
	}
}

// describe gives s a line's name and fields, leaving room for more attributes.
func describe(s *spans.Span, l *line, more int) {
	var room [16]klog.Pair
	pairs := splitFields(room[:0], l.fields)
	attrs := make([]attribute.KeyValue, 1, 1+len(pairs)+more)
	attrs[0] = spans.KeyName.String(l.name)
	var failure string
	for i, p := range pairs {
		if isErrorKey(p.Key) && p.Value != "<nil>" {
			failure = cmp.Or(failure, p.Value)
		}
		if !hasKey(pairs[:i], p.Key) {
			attrs = append(attrs, attributeOf(p))
		}
	}
	s.Attributes = attrs
	if failure != "" {
		record.Fail(s, failure)
	}
}

func attributeOf(p klog.Pair) attribute.KeyValue {
	switch p.Key {
	case "protocol":
		if version, ok := strings.CutPrefix(p.Value, "HTTP/"); ok {
			if version == "2.0" {
				version = "2"
			}
			return semconv.NetworkProtocolVersion(version)
		}
	case "len", "count", "size", "limit", "event-count", "Depth":
		if n, err := strconv.ParseInt(p.Value, 10, 64); err == nil {
			return keyOf(p.Key).Int64(n)
		}
	case "err", "error", "continue":
		return keyOf(p.Key).String(redact.Field(p.Key, p.Value))
	case "url":
		if mayHoldSecret(p.Value) {
			return semconv.URLPath(redact.Field(p.Key, p.Value))
		}
	}
	return keyOf(p.Key).String(p.Value)
}

// keyOf returns the key of a printed field. The common ones that have no
// convention are listed only to spare them a concatenation.
func keyOf(field string) attribute.Key {
	switch field {
	case "audit-id":
		return spans.KeyAuditID
	case "client":
		return semconv.ClientAddressKey
	case "method":
		return semconv.HTTPRequestMethodKey
	case "url":
		return semconv.URLPathKey
	case "user-agent":
		return semconv.UserAgentOriginalKey
	}
	if key, ok := commonKeys[field]; ok {
		return key
	}
	return attribute.Key(spans.FieldPrefix + field)
}

var commonKeys = func() map[string]attribute.Key {
	const fields = `accept api-group api-version continue count err group key len limit name namespace resource
		resource-version resourceVersion resourceVersionMatch scope subresource type verb`
	keys := map[string]attribute.Key{}
	for _, field := range strings.Fields(fields) {
		keys[field] = attribute.Key(spans.FieldPrefix + field)
	}
	return keys
}()

// mayHoldSecret is a quick test of a line or a field. Apart from errors, the
// library prints only names, and a secret needs a query, a password or a token.
func mayHoldSecret(text string) bool {
	return strings.IndexByte(text, '?') >= 0 || strings.IndexByte(text, '=') >= 0 || strings.IndexByte(text, '@') >= 0
}
