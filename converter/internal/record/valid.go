package record

import (
	"strings"
	"unicode/utf8"

	"go.opentelemetry.io/otel/attribute"

	"github.com/klogspan/klogspan/spans"
)

// MakeValid replaces whatever is not UTF-8, which makes some back ends
// refuse a whole batch. It comes last, since unquoting can make such bytes too.
func MakeValid(s *spans.Span) {
	s.Name, s.Error = valid(s.Name), valid(s.Error)
	MakeAttributesValid(s.Attributes)
	for i := range s.Events {
		s.Events[i].Name = valid(s.Events[i].Name)
		MakeAttributesValid(s.Events[i].Attributes)
	}
	for _, child := range s.Children {
		MakeValid(child)
	}
}

// MakeAttributesValid is MakeValid for attributes.
func MakeAttributesValid(attrs []attribute.KeyValue) {
	for i := range attrs {
		kv := &attrs[i]
		switch {
		case !utf8.ValidString(string(kv.Key)):
			*kv = attribute.String(valid(string(kv.Key)), valid(kv.Value.String()))
		case kv.Value.Type() == attribute.STRINGSLICE:
			list := kv.Value.AsStringSlice()
			for j := range list {
				list[j] = valid(list[j])
			}
			*kv = kv.Key.StringSlice(list)
		case !utf8.ValidString(kv.Value.AsString()):
			*kv = kv.Key.String(valid(kv.Value.AsString()))
		}
	}
}

func valid(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	return strings.ToValidUTF8(text, string(utf8.RuneError))
}
