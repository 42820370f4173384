package envelope

import (
	"bytes"
	"encoding/binary"
	"iter"
	"math/bits"
	"slices"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

// These functions read JSON in place. Unlike encoding/json they take what they
// can from a record that is cut short or has text after it, and leave invalid
// UTF-8 as it is, so that a line is the same in every wrapper.

// stringLen returns the length of the quoted string that starts text. One that
// is not closed runs to the end.
func stringLen(text []byte) int {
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

// stringBody returns a string without its quote marks, and any other value as it is.
func stringBody(value []byte) []byte {
	if !hasPrefix(value, `"`) {
		return value
	}
	return trimSuffix(value[1:], `"`)
}

// valueLen returns the length of the value that starts text.
func valueLen(text []byte) int {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			i += stringLen(text[i:]) - 1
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
		case ',', ' ':
			if depth == 0 {
				return i
			}
		}
	}
	return len(text)
}

// nextMember reads the key and value after the brace or comma that starts text.
// If there are none, the key is nil.
func nextMember(text []byte) (key, value, rest []byte) {
	if !hasPrefix(text, "{") && !hasPrefix(text, ",") {
		return nil, nil, text
	}
	rest = trimLeft(text[1:])
	if !hasPrefix(rest, `"`) {
		return nil, nil, rest
	}
	n := stringLen(rest)
	key, rest = stringBody(rest[:n]), trimLeft(rest[n:])
	if !hasPrefix(rest, ":") {
		return nil, nil, rest
	}
	rest = trimLeft(rest[1:])
	n = valueLen(rest)
	return key, rest[:n], trimLeft(rest[n:])
}

// members yields an object's keys and raw values.
func members(object []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		for key, value, rest := nextMember(object); key != nil && yield(key, value); {
			key, value, rest = nextMember(rest)
		}
	}
}

// elements yields an array's raw values.
func elements(array []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for rest := array; hasPrefix(rest, "[") || hasPrefix(rest, ","); {
			rest = trimLeft(rest[1:])
			n := valueLen(rest)
			if n == 0 || !yield(rest[:n]) {
				return
			}
			rest = trimLeft(rest[n:])
		}
	}
}

// appendUnquoted appends the text of the string that starts quoted, and returns
// how many bytes the string takes up.
func appendUnquoted(dst, quoted []byte) ([]byte, int) {
	dst, n := appendUnescaped(dst, quoted[1:], true)
	return dst, n + 1
}

func unquote(quoted []byte) []byte {
	text, _ := appendUnquoted(nil, quoted)
	return text
}

func unescape(text []byte) []byte {
	text, _ = appendUnescaped(nil, text, false)
	return text
}

// appendUnescaped undoes the escapes of JSON and of Go, up to a bare quote mark
// if toQuote is set. It returns how many bytes it read.
func appendUnescaped(dst, text []byte, toQuote bool) ([]byte, int) {
	// No escape is shorter than what it stands for, so this is room enough.
	out, o := slices.Grow(dst, len(text))[:len(dst)+len(text)], len(dst)
	for i := 0; i < len(text); {
		// Escapes are too close together in a log for IndexByte to pay.
		if i+8 <= len(text) {
			word := binary.LittleEndian.Uint64(text[i:])
			binary.LittleEndian.PutUint64(out[o:], word)
			special := findByte(word, '\\') | findByte(word, '"')
			if special == 0 {
				i, o = i+8, o+8
				continue
			}
			plain := bits.TrailingZeros64(special) / 8
			i, o = i+plain, o+plain
		}
		c := text[i]
		switch {
		case c == '"' && toQuote:
			return out[:o], i + 1
		case c != '\\':
			out[o] = c
			i, o = i+1, o+1
		case i+1 < len(text) && simpleEscapes[text[i+1]] != 0:
			out[o] = simpleEscapes[text[i+1]]
			i, o = i+2, o+1
		default:
			longer, n := appendCodePoint(out[:o], text[i:])
			i, o = i+n, len(longer)
		}
	}
	return out[:o], len(text)
}

// findByte returns a word whose lowest set bit is in the first of word's bytes that is c.
func findByte(word uint64, c byte) uint64 {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	word ^= ones * uint64(c)
	return (word - ones) &^ word & highs
}

var simpleEscapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'n': '\n', 't': '\t', 'r': '\r', 'b': '\b', 'f': '\f'}

// appendCodePoint reads \u00e9, a surrogate pair or \xe9. Any other backslash stays.
func appendCodePoint(dst, text []byte) ([]byte, int) {
	if b, ok := hexEscape(text, `\x`, 2); ok {
		return append(dst, byte(b)), len(`\xe9`)
	}
	const n = len(`\u00e9`)
	r, ok := hexEscape(text, `\u`, 4)
	if !ok {
		return append(dst, '\\'), 1
	}
	low, _ := hexEscape(text[n:], `\u`, 4)
	if pair := utf16.DecodeRune(r, low); pair != utf8.RuneError {
		return utf8.AppendRune(dst, pair), 2 * n
	}
	return utf8.AppendRune(dst, r), n
}

func hexEscape(text []byte, lead string, digits int) (rune, bool) {
	if !hasPrefix(text, lead) || len(text) < len(lead)+digits {
		return 0, false
	}
	n, err := strconv.ParseUint(string(text[len(lead):len(lead)+digits]), 16, 16)
	return rune(n), err == nil
}

// appendMember adds a string member to an object that is being built, which is
// how rows of other forms come to be read as JSON records.
func appendMember[T string | []byte](object []byte, key string, value T) []byte {
	return appendQuoted(appendKey(object, key), value)
}

func appendKey(object []byte, key string) []byte {
	separator := byte(',')
	if len(object) == 0 {
		separator = '{'
	}
	return append(appendQuoted(append(object, separator), key), ':')
}

func appendQuoted[T string | []byte](dst []byte, text T) []byte {
	const hex = "0123456789abcdef"
	dst = append(dst, '"')
	for i := range len(text) {
		c := text[i]
		switch {
		case c == '"' || c == '\\':
			dst = append(dst, '\\', c)
		case c < ' ':
			dst = append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		default:
			dst = append(dst, c)
		}
	}
	return append(dst, '"')
}
