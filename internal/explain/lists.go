package explain

import (
	"cmp"
	"slices"
)

func where[T any](items []T, keep func(T) bool) []T {
	var out []T
	for _, item := range items {
		if keep(item) {
			out = append(out, item)
		}
	}
	return out
}

// groupBy sorts items into lists that share a key, in order of first appearance.
func groupBy[T any, K comparable](items []T, key func(T) K) [][]T {
	var out [][]T
	place := map[K]int{}
	for _, item := range items {
		k := key(item)
		i, seen := place[k]
		if !seen {
			i, place[k] = len(out), len(out)
			out = append(out, nil)
		}
		out[i] = append(out[i], item)
	}
	return out
}

// distinct returns the names that items have, the commonest first, without "".
func distinct[T any](items []T, name func(T) string) []string {
	groups := groupBy(items, name)
	slices.SortStableFunc(groups, func(a, b []T) int { return len(b) - len(a) })
	var out []string
	for _, group := range groups {
		if n := name(group[0]); n != "" {
			out = append(out, n)
		}
	}
	return out
}

// greatest returns the first item of the greatest size. There must be an item.
func greatest[T any, N cmp.Ordered](items []T, size func(T) N) T {
	return slices.MaxFunc(items, func(a, b T) int { return cmp.Compare(size(a), size(b)) })
}

func longest[T timed](items []T) T {
	return greatest(items, func(item T) int64 { return int64(item.when().length()) })
}

func total[T any, N ~int | ~int64](items []T, size func(T) N) N {
	var sum N
	for _, item := range items {
		sum += size(item)
	}
	return sum
}
