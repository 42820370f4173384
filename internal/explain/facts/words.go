package facts

import (
	"cmp"
	"slices"
	"strings"

	"go.opentelemetry.io/otel/attribute"

	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/term"
	"github.com/klogspan/klogspan/spans"
)

const (
	mostShared = 50_000 // distinct values that facts share rather than copy
	// longestText bounds memory. It is far above the length of any Kubernetes name.
	longestText = 2048
)

// words lets the facts share the strings and labels that repeat.
type words struct {
	texts  map[string]string
	labels map[Labels]*Labels
	// errors holds the Rare of operations that have only an error, by that error.
	errors map[string]*Rare
	// fields holds the latest Fields of each sign, which the next line often repeats.
	fields map[*k8s.Sign]Fields
}

func (s *Set) shared() *words {
	if s.words == nil || len(s.words.texts)+len(s.words.labels) >= mostShared {
		s.words = &words{map[string]string{}, map[Labels]*Labels{}, map[string]*Rare{}, map[*k8s.Sign]Fields{}}
	}
	return s.words
}

// Plain makes text fit to stand in a sentence, where backticks mark our own commands.
func Plain(text string) string { return strings.ReplaceAll(term.Safe(text), "`", "'") }

// text returns log text as Plain. It is a copy, so that a short name does not hold on to a long line.
func (s *Set) text(raw string) string {
	if raw == "" {
		return ""
	}
	if len(raw) > longestText {
		raw = strings.ToValidUTF8(raw[:longestText/2]+"…"+raw[len(raw)-longestText/2:], "")
	}
	texts := s.shared().texts
	safe, known := texts[raw]
	if !known {
		raw = strings.Clone(raw)
		safe = Plain(raw)
		texts[raw] = safe
	}
	return safe
}

func (s *Set) field(span *spans.Span, key attribute.Key) string {
	return s.text(span.Value(key).AsString())
}

func (s *Set) list(span *spans.Span, key attribute.Key) []string {
	var out []string
	for _, item := range span.Value(key).AsStringSlice() {
		out = append(out, s.text(item))
	}
	return out
}

func (s *Set) resource(from attribute.Set, key attribute.Key) string {
	value, _ := from.Value(key)
	return s.text(value.AsString())
}

// shareLabels takes labels that hold raw log text. Nearly all of that is plain already, and so is found at once.
func (s *Set) shareLabels(l Labels) *Labels {
	labels := s.shared().labels
	known := labels[l]
	if known != nil {
		return known
	}
	plain := new(l)
	for _, text := range []*string{
		&plain.Name, &plain.Verb, &plain.Group, &plain.Resource, &plain.Subresource, &plain.Namespace,
		&plain.Client, &plain.User, &plain.Agent, &plain.PriorityLevel, &plain.Lease, &plain.CRD, &plain.APIService,
	} {
		*text = s.text(*text)
	}
	labels[*plain] = cmp.Or(labels[*plain], plain)
	return labels[*plain]
}

func (s *Set) shareRare(rare Rare) *Rare {
	if len(rare.Calls)+len(rare.Mutators) > 0 || rare.PartOf != (Key{}) {
		return &rare
	}
	errors := s.shared().errors
	known := errors[rare.Error]
	if known == nil || known.ErrorType != rare.ErrorType || known.Sign != rare.Sign || known.Culprit != rare.Culprit {
		known = new(rare)
		errors[rare.Error] = known
	}
	return known
}

func (s *Set) shareFields(sign *k8s.Sign, fields Fields) Fields {
	latest := s.shared().fields
	if !slices.Equal(latest[sign], fields) {
		latest[sign] = append(make(Fields, 0, len(fields)), fields...)
	}
	return latest[sign]
}
