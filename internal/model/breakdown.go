package model

import (
	"slices"
	"time"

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
	sweep(root, func(from, to time.Duration, s *spans.Span) {
		if last := len(out) - 1; last >= 0 && out[last].Span == s {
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

// sweep visits the intervals between the edges of spans, each with its best claim.
func sweep(root *spans.Span, visit func(from, to time.Duration, s *spans.Span)) {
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
	if rank := specificity(parent, s); rank > 0 {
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
	case isStep && parent != nil && parent.Class == spans.ClassStorage && !IsRequest(parent):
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

// TimeByClass adds up where a block's or request's time went. A request's
// latency annotations speak for the classes in which they show more time than
// its blocks do.
func TimeByClass(root *spans.Span) map[spans.Class]time.Duration {
	total := map[spans.Class]time.Duration{}
	addTimeByClass(total, root)
	return total
}

func addTimeByClass(total map[spans.Class]time.Duration, root *spans.Span) {
	sweep(root, func(from, to time.Duration, s *spans.Span) {
		if s != nil {
			total[s.Class] += to - from
		}
	})
	if root.Kind != spans.KindRequest {
		return
	}
	annotated := map[spans.Class]time.Duration{}
	for _, l := range Latencies(root) {
		if l.Class == spans.ClassResponse {
			annotated[l.Class] = max(annotated[l.Class], l.Duration)
		} else {
			annotated[l.Class] += l.Duration
		}
	}
	for class, d := range annotated {
		extra := d - total[class]
		if extra <= 0 {
			continue
		}
		total[class] = d
		if mixed, ok := total[spans.ClassMixed]; ok && (class == spans.ClassStorage || class == spans.ClassAdmission) {
			total[spans.ClassMixed] = max(0, mixed-extra)
		}
	}
}

// MainClass returns the class that took at least half of a block or request,
// or "" if none did.
func MainClass(root *spans.Span) spans.Class {
	var main spans.Class
	most := root.Duration() / 2
	total := map[spans.Class]time.Duration{}
	addTimeByClass(total, root)
	for class, d := range total {
		if d > most || d == most && class > main {
			main, most = class, d
		}
	}
	return main
}
