package otlptest

import "slices"

// Distinct drops exact repeats. Spans that share their IDs but differ all stay.
func Distinct(spans []Span) []Span {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(spans), func(s Span) bool {
		text := s.String()
		repeat := seen[text]
		seen[text] = true
		return repeat
	})
}
