package model

import (
	"slices"
	"time"

	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/spans"
)

// A Slice is a stretch of a span's time, and the span that best accounts for it.
type Slice struct {
	Start, End time.Time
	// Span is nil, and Class empty, where nothing accounts for the time.
	Span  *spans.Span
	Class spans.Class
}

// Breakdown cuts a block or request into consecutive slices. Printed spans
// overlap (a webhook runs inside the storage call that prints beside it), so
// each instant goes to the most specific span that covers it.
func Breakdown(root *spans.Span) []Slice {
	var out []Slice
	Sweep(root, func(from, to time.Duration, s *spans.Span) {
		last := len(out) - 1
		if last >= 0 && out[last].Span == s {
			out[last].End = root.Start.Add(to)
			return
		}
		out = append(out, Slice{Start: root.Start.Add(from), End: root.Start.Add(to), Span: s})
		if s != nil {
			out[len(out)-1].Class = s.Class
		}
	})
	return out
}

// A claim is a span's interval, counted from the start of the root.
type claim struct {
	from, to time.Duration
	rank     int
	span     *spans.Span
}

// Sweep visits the intervals between the edges of spans, counted from the start of
// the root, each with the span that best accounts for it, or nil.
func Sweep(root *spans.Span, visit func(from, to time.Duration, s *spans.Span)) {
	claims := appendClaims(make([]claim, 0, 16), root.Start, nil, root)
	edges := append(make([]time.Duration, 0, 34), 0, root.Duration())
	for _, c := range claims {
		edges = append(edges, c.from, c.to)
	}
	slices.Sort(edges)
	edges = slices.Compact(edges)
	for i := 1; i < len(edges); i++ {
		var best claim
		for _, c := range claims {
			if c.from <= edges[i-1] && c.to >= edges[i] && c.rank > best.rank {
				best = c
			}
		}
		visit(edges[i-1], edges[i], best.span)
	}
}

func appendClaims(claims []claim, origin time.Time, parent, s *spans.Span) []claim {
	rank := specificity(parent, s)
	if rank > 0 {
		claims = append(claims, claim{s.Start.Sub(origin), s.End.Sub(origin), rank, s})
	}
	for _, child := range s.Children {
		claims = appendClaims(claims, origin, s, child)
	}
	return claims
}

// specificity ranks how much a span says about the time that it covers.
func specificity(parent, s *spans.Span) int {
	isStep := s.Kind == spans.KindStep
	switch {
	case s.Class == "" || !isStep && IsRequest(s):
		return 0
	case isStep && isStorageCall(parent):
		return 3 // even a vague step says more than the storage call around it
	case s.Class == spans.ClassMixed || s.Class == spans.ClassOther:
		return 1
	case isStep:
		return 3
	case s.Class == spans.ClassAdmission || s.Class == spans.ClassEncryption:
		return 4 // a named call, made from inside a storage call
	default:
		return 2
	}
}

func isStorageCall(s *spans.Span) bool {
	return s != nil && s.Class == spans.ClassStorage && !IsRequest(s)
}

// TimeByClass adds up where a block's or request's time went. A request's
// latency annotations speak for the classes in which they show more time than
// its blocks do.
func TimeByClass(root *spans.Span) map[spans.Class]time.Duration {
	total := map[spans.Class]time.Duration{}
	for _, t := range timesOf(root, nil) {
		total[t.class] = t.time
	}
	return total
}

// classTimes is a map from class to time. There are few classes, and every
// request needs one, so it is a slice that can stay on the stack.
type classTimes []classTime

type classTime struct {
	class spans.Class
	time  time.Duration
}

func (ts classTimes) of(class spans.Class) time.Duration {
	for _, t := range ts {
		if t.class == class {
			return t.time
		}
	}
	return 0
}

func (ts classTimes) add(class spans.Class, d time.Duration) classTimes {
	for i := range ts {
		if ts[i].class == class {
			ts[i].time += d
			return ts
		}
	}
	return append(ts, classTime{class, d})
}

const usualClasses = 8

// timesOf appends the time of each class to total.
func timesOf(root *spans.Span, total classTimes) classTimes {
	Sweep(root, func(from, to time.Duration, s *spans.Span) {
		if s != nil {
			total = total.add(s.Class, to-from)
		}
	})
	if root.Kind != spans.KindRequest {
		return total
	}
	annotated := make(classTimes, 0, usualClasses)
	for _, l := range AppendLatencies(make([]Latency, 0, usualClasses), root) {
		if l.Class == spans.ClassResponse { // one of its two layers includes the other
			l.Duration = max(0, l.Duration-annotated.of(l.Class))
		}
		annotated = annotated.add(l.Class, l.Duration)
	}
	for _, layer := range annotated {
		extra := layer.time - total.of(layer.class)
		if extra <= 0 {
			continue
		}
		total = total.add(layer.class, extra)
		mixed := total.of(spans.ClassMixed)
		if mixed > 0 && (layer.class == spans.ClassStorage || layer.class == spans.ClassAdmission) {
			total = total.add(spans.ClassMixed, -min(mixed, extra))
		}
	}
	return total
}

// MainClass returns the class that took at least half of a block or request,
// or "" if none did.
func MainClass(root *spans.Span) spans.Class {
	main := classTime{time: root.Duration() / 2}
	for _, t := range timesOf(root, make(classTimes, 0, usualClasses)) {
		if t.time > main.time || t.time == main.time && t.class > main.class {
			main = t
		}
	}
	return main.class
}

// Classes lists every class of time.
var Classes = []spans.Class{
	spans.ClassStorage, spans.ClassCache, spans.ClassAdmission, spans.ClassSerialization, spans.ClassEncryption,
	spans.ClassResponse, spans.ClassUpload, spans.ClassQueue, spans.ClassAuth, spans.ClassCall, spans.ClassMixed, spans.ClassOther,
}

// WordsFor returns a class as prose names it. Most go by their own names.
func WordsFor(class spans.Class) string {
	switch class {
	case spans.ClassMixed:
		return "admission or storage"
	case spans.ClassCall:
		return "conversion webhooks or aggregated APIs"
	}
	return string(class)
}

// ConversionTime returns how long a request probably waited for conversion
// webhooks. Their blocks are printed apart, and only linked to it.
func ConversionTime(request *spans.Span) time.Duration {
	var ms float64
	for i := range request.Links {
		link := &request.Links[i]
		if k8s.TraceNamed(link.Value(spans.KeyName).AsString()).Role == k8s.RoleConversion {
			ms += link.Value(KeyPrinted).AsFloat64()
		}
	}
	total := time.Duration(ms * float64(time.Millisecond))
	if request.Kind == spans.KindRequest {
		for _, block := range request.Children {
			total += ConversionTime(block)
		}
	}
	return total
}
