package envelope

import (
	"bytes"

	"github.com/klogspan/klogspan/converter/internal/rawjson"
)

func isDigit(c byte) bool { return c-'0' <= 9 }

func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }

func isBlank(c byte) bool {
	switch c {
	case ' ', '\t', '\r', '\n', 0:
		return true
	}
	return false
}

// digitsLen returns the number of digits that start text.
func digitsLen(text []byte) int {
	n := 0
	for n < len(text) && isDigit(text[n]) {
		n++
	}
	return n
}

func allDigits(text []byte) bool { return len(text) > 0 && digitsLen(text) == len(text) }

// number returns the value of the digits that start text, or 0 if there are too many.
func number(text []byte) int {
	n := 0
	if digits := digitsLen(text); digits <= 9 {
		for _, c := range text[:digits] {
			n = n*10 + int(c-'0')
		}
	}
	return n
}

func hasPrefix(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix
}

func hasSuffix(text []byte, suffix string) bool {
	return len(text) >= len(suffix) && string(text[len(text)-len(suffix):]) == suffix
}

func contains(text []byte, part string) bool { return bytes.Contains(text, []byte(part)) }

func index(text []byte, part string) int { return bytes.Index(text, []byte(part)) }

// indexUnquoted is index for a part that stands outside quoted values.
func indexUnquoted(text []byte, part string) int {
	for at := 0; at < len(text); at++ {
		switch {
		case text[at] == '"':
			at += rawjson.StringLen(text[at:]) - 1
		case hasPrefix(text[at:], part):
			return at
		}
	}
	return -1
}

func replace(text []byte, old, with string) []byte {
	if !contains(text, old) {
		return text
	}
	return bytes.ReplaceAll(text, []byte(old), []byte(with))
}

func trimPrefix(text []byte, prefix string) []byte {
	if hasPrefix(text, prefix) {
		return text[len(prefix):]
	}
	return text
}

func trimSuffix(text []byte, suffix string) []byte {
	if hasSuffix(text, suffix) {
		return text[:len(text)-len(suffix)]
	}
	return text
}

// between returns what lies between the prefix and the suffix, if text has both.
func between(text []byte, prefix, suffix string) ([]byte, bool) {
	if !hasPrefix(text, prefix) || !hasSuffix(text[len(prefix):], suffix) {
		return nil, false
	}
	return text[len(prefix) : len(text)-len(suffix)], true
}

func trimLeft(text []byte) []byte {
	for len(text) > 0 && isBlank(text[0]) {
		text = text[1:]
	}
	return text
}

func trimRight(text []byte) []byte {
	for len(text) > 0 && isBlank(text[len(text)-1]) {
		text = text[:len(text)-1]
	}
	return text
}

// cutWord cuts text at its first space. A word is no longer than a DNS name, so
// that a long line is not searched to its end; if there is none, it is nil.
func cutWord(text []byte) (word, rest []byte) {
	const longest = 256
	i := bytes.IndexByte(text[:min(len(text), longest)], ' ')
	if i <= 0 {
		return nil, text
	}
	return text[:i], text[i+1:]
}
