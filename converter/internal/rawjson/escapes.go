package rawjson

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

// AppendUnquoted appends the text of the string that starts quoted, and returns
// how many bytes the string takes up.
func AppendUnquoted(dst, quoted []byte) ([]byte, int) {
	dst, n := appendUnescaped(dst, quoted[1:], true)
	return dst, n + 1
}

// Unquote returns the text of the string that starts quoted.
func Unquote(quoted []byte) []byte {
	text, _ := AppendUnquoted(nil, quoted)
	return text
}

// Unescape undoes the escapes in the body of a string. It copies only if there are any.
func Unescape(body []byte) []byte {
	if bytes.IndexByte(body, '\\') < 0 {
		return body
	}
	text, _ := appendUnescaped(nil, body, false)
	return text
}

// Plain returns the text of a string, nothing for null, and any other value as it is.
func Plain(value []byte) []byte {
	if string(value) == "null" {
		return nil
	}
	return Unescape(StringBody(value))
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
	if len(text) < len(lead)+digits || string(text[:len(lead)]) != lead {
		return 0, false
	}
	n, err := strconv.ParseUint(string(text[len(lead):len(lead)+digits]), 16, 16)
	return rune(n), err == nil
}
