// Package list filters, groups and adds up slices. It never changes its input.
package list

import (
	"cmp"
	"slices"
)

// Where returns the items that pass the test.
func Where[T any](items []T, keep func(T) bool) []T {
	// Counting first saves growing a long list.
	n := Count(items, keep)
	switch n {
	case 0:
		return nil
	case len(items):
		return slices.Clone(items)
	}
	out := make([]T, 0, n)
	for _, item := range items {
		if keep(item) {
			out = append(out, item)
		}
	}
	return out
}

// Split returns the items that pass the test, and the rest.
func Split[T any](items []T, test func(T) bool) (yes, no []T) {
	yes = Where(items, test)
	if len(yes) == 0 {
		return nil, slices.Clone(items)
	}
	return yes, Where(items, func(item T) bool { return !test(item) })
}

// Count returns how many items pass the test.
func Count[T any](items []T, test func(T) bool) int {
	n := 0
	for _, item := range items {
		if test(item) {
			n++
		}
	}
	return n
}

// Map returns what get makes of each item.
func Map[T, U any](items []T, get func(T) U) []U {
	out := make([]U, len(items))
	for i, item := range items {
		out[i] = get(item)
	}
	return out
}

// Gather joins the lists that the items hold.
func Gather[T, U any](items []T, get func(T) []U) []U {
	return slices.Concat(Map(items, get)...)
}

// GroupBy sorts items into lists that share a key, in order of first appearance.
func GroupBy[T any, K comparable](items []T, key func(T) K) [][]T {
	var out [][]T
	place := map[K]int{}
	var last K
	at := -1
	for _, item := range items {
		k := key(item)
		// Neighbours mostly share their key, and comparing is cheaper than hashing.
		if at < 0 || k != last {
			i, seen := place[k]
			if !seen {
				i = len(out)
				place[k] = i
				out = append(out, nil)
			}
			last, at = k, i
		}
		out[at] = append(out[at], item)
	}
	return out
}

// Distinct returns the keys that items have, the commonest first, without the zero key.
func Distinct[T any, K comparable](items []T, key func(T) K) []K {
	var none K
	var keys []K
	counts := map[K]int{}
	for _, item := range items {
		k := key(item)
		if k == none {
			continue
		}
		if counts[k] == 0 {
			keys = append(keys, k)
		}
		counts[k]++
	}
	slices.SortStableFunc(keys, func(a, b K) int { return counts[b] - counts[a] })
	return keys
}

// Greatest returns the first item of the greatest size. There must be an item.
func Greatest[T any, N cmp.Ordered](items []T, size func(T) N) T {
	return slices.MaxFunc(items, func(a, b T) int { return cmp.Compare(size(a), size(b)) })
}

// Total adds up the items' sizes.
func Total[T any, N ~int | ~int64 | ~float64](items []T, size func(T) N) N {
	var sum N
	for _, item := range items {
		sum += size(item)
	}
	return sum
}

// Quantile returns the size that this share of the items is under. There must be an item.
func Quantile[T any, N cmp.Ordered](items []T, share float64, size func(T) N) N {
	sizes := Map(items, size)
	slices.Sort(sizes)
	return sizes[int(share*float64(len(sizes)-1))]
}

// First returns up to n items.
func First[T any](items []T, n int) []T { return slices.Clip(items[:min(len(items), n)]) }
