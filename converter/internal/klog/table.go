package klog

import "strings"

// A Table finds the entry whose prefix starts a message. It is asked about
// nearly every line, so it is indexed by first byte.
type Table[T any] struct {
	byFirstByte [256][]tableRow[T]
}

type tableRow[T any] struct {
	prefix string
	value  T
}

// NewTable makes a Table. Where several prefixes match, the longest wins.
func NewTable[T any](entries map[string]T) *Table[T] {
	t := &Table[T]{}
	for prefix, value := range entries {
		t.byFirstByte[prefix[0]] = append(t.byFirstByte[prefix[0]], tableRow[T]{prefix, value})
	}
	return t
}

// Find returns the value for text, and what follows its prefix.
func (t *Table[T]) Find(text string) (value T, rest string) {
	longest := 0
	if text != "" {
		for _, row := range t.byFirstByte[text[0]] {
			if len(row.prefix) > longest && strings.HasPrefix(text, row.prefix) {
				value, longest = row.value, len(row.prefix)
			}
		}
	}
	return value, text[longest:]
}

// Has reports whether the raw text of a message, plain or structured, starts
// with one of the prefixes.
func (t *Table[T]) Has(text []byte) bool {
	if len(text) > 0 && text[0] == '"' {
		text = text[1:]
	}
	if len(text) > 0 {
		for _, row := range t.byFirstByte[text[0]] {
			if len(text) >= len(row.prefix) && string(text[:len(row.prefix)]) == row.prefix {
				return true
			}
		}
	}
	return false
}
