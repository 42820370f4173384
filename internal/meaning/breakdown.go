package meaning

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
	var claimants []*spans.Span
	edges := []time.Time{root.Start, root.End}
	for s := range root.All() {
		if specificity(s) > 0 {
			claimants = append(claimants, s)
			edges = append(edges, s.Start, s.End)
		}
	}
	slices.SortFunc(edges, time.Time.Compare)
	edges = slices.CompactFunc(edges, time.Time.Equal)

	var out []Slice
	for i := 1; i < len(edges); i++ {
		slice := Slice{Start: edges[i-1], End: edges[i]}
		best := 0
		for _, s := range claimants {
			if s.Start.After(slice.Start) || s.End.Before(slice.End) {
				continue
			}
			if rank := specificity(s); rank > best {
				best, slice.Span, slice.Class = rank, s, s.Class
			}
		}
		if last := len(out) - 1; last >= 0 && out[last].Span == slice.Span {
			out[last].End = slice.End
		} else {
			out = append(out, slice)
		}
	}
	return out
}

// specificity ranks how much a span says about the time that it covers.
func specificity(s *spans.Span) int {
	isStep := s.Kind == spans.KindStep
	switch {
	case s.Class == "" || !isStep && IsRequest(s):
		return 0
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
	for _, slice := range Breakdown(root) {
		if slice.Class != "" {
			total[slice.Class] += slice.End.Sub(slice.Start)
		}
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
	return total
}

// MainClass returns the class that took at least half of a block or request,
// or "" if none did.
func MainClass(root *spans.Span) spans.Class {
	var main spans.Class
	most := root.Duration() / 2
	for class, d := range TimeByClass(root) {
		if d > most || d == most && class > main {
			main, most = class, d
		}
	}
	return main
}
