// Package rawjson reads JSON in place. Unlike encoding/json it takes what it can
// from a record that is cut short or has text after it, and leaves invalid UTF-8
// as it is, so that a line is the same in every wrapper. It is also several times
// as fast, which matters when every request is logged.
package rawjson

import (
	"bytes"
	"iter"
)

// StringLen returns the length of the quoted string that starts text. One that
// is not closed runs to the end.
func StringLen(text []byte) int {
	for i := 1; ; i++ {
		n := bytes.IndexByte(text[i:], '"')
		if n < 0 {
			return len(text)
		}
		i += n
		escapes := 0
		for text[i-1-escapes] == '\\' {
			escapes++
		}
		if escapes%2 == 0 {
			return i + 1
		}
	}
}

// StringBody returns a string without its quote marks, and any other value as it is.
func StringBody(value []byte) []byte {
	if !startsWith(value, '"') {
		return value
	}
	return bytes.TrimSuffix(value[1:], []byte(`"`))
}

// ValueLen returns the length of the value that starts text.
func ValueLen(text []byte) int {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			i += StringLen(text[i:]) - 1
			if depth == 0 {
				return i + 1
			}
		case '{', '[':
			depth++
		case '}', ']':
			if depth == 0 {
				return i
			}
			depth--
			if depth == 0 {
				return i + 1
			}
		case ',', ' ', '\t', '\r', '\n':
			if depth == 0 {
				return i
			}
		}
	}
	return len(text)
}

// NextMember reads the key and value after the brace or comma that starts text.
// If there are none, the key is nil.
func NextMember(text []byte) (key, value, rest []byte) {
	if !startsWith(text, '{') && !startsWith(text, ',') {
		return nil, nil, text
	}
	rest = skipSpace(text[1:])
	if !startsWith(rest, '"') {
		return nil, nil, rest
	}
	n := StringLen(rest)
	key, rest = StringBody(rest[:n]), skipSpace(rest[n:])
	if !startsWith(rest, ':') {
		return nil, nil, rest
	}
	rest = skipSpace(rest[1:])
	n = ValueLen(rest)
	return key, rest[:n], skipSpace(rest[n:])
}

// Members yields an object's keys and raw values.
func Members(object []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		for key, value, rest := NextMember(object); key != nil && yield(key, value); {
			key, value, rest = NextMember(rest)
		}
	}
}

// Elements yields an array's raw values.
func Elements(array []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for rest := array; startsWith(rest, '[') || startsWith(rest, ','); {
			rest = skipSpace(rest[1:])
			n := ValueLen(rest)
			if n == 0 || !yield(rest[:n]) {
				return
			}
			rest = skipSpace(rest[n:])
		}
	}
}

func startsWith(text []byte, c byte) bool { return len(text) > 0 && text[0] == c }

func skipSpace(text []byte) []byte {
	for len(text) > 0 && text[0] <= ' ' {
		text = text[1:]
	}
	return text
}
