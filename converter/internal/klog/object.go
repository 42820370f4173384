package klog

import (
	"encoding/json"
	"strings"
)

// AppendMembers appends the keys of a JSON object, each with its value as it was
// written. It fails if the object is cut short. It takes a fraction of the time
// of encoding/json, which matters when every request makes etcd log three lines.
func AppendMembers(members []Pair, object string) ([]Pair, bool) {
	rest, ok := strings.CutPrefix(object, "{")
	for ok {
		rest = skipSpace(rest)
		if strings.HasPrefix(rest, "}") {
			return members, true
		}
		var key, value string
		key, rest = cutValue(rest)
		rest, ok = strings.CutPrefix(skipSpace(rest), ":")
		value, rest = cutValue(skipSpace(rest))
		if key == "" || value == "" {
			break
		}
		members = append(members, Pair{Plain(key), value})
		rest = strings.TrimPrefix(skipSpace(rest), ",")
	}
	return members, false
}

// Elements returns the values in a JSON array, each as Plain gives it.
func Elements(array string) []string {
	var elements []string
	rest, isArray := strings.CutPrefix(array, "[")
	for isArray {
		value, after := cutValue(skipSpace(rest))
		if value == "" {
			break
		}
		elements = append(elements, Plain(value))
		rest = strings.TrimPrefix(skipSpace(after), ",")
	}
	return elements
}

// Plain returns a JSON string's text, and any other value as it was written.
func Plain(value string) string {
	if len(value) < 2 || value[0] != '"' {
		return value
	}
	inside := value[1 : len(value)-1]
	escapes := strings.Count(inside, `\`)
	if escapes == 0 {
		return inside
	}
	if escapes == strings.Count(inside, `\"`) {
		return strings.ReplaceAll(inside, `\"`, `"`) // the usual case, and much quicker
	}
	var text string
	if json.Unmarshal([]byte(value), &text) != nil {
		return value
	}
	return text
}

// cutValue returns the JSON value that starts text, or "" if that has no end.
func cutValue(text string) (value, rest string) {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			i = closingQuote(text, i)
			if depth == 0 && i < len(text) {
				return text[:i+1], text[i+1:]
			}
		case '{', '[':
			depth++
		case '}', ']':
			if depth == 0 {
				return text[:i], text[i:]
			}
			depth--
		case ',', ' ', '\t', '\r', '\n':
			if depth == 0 {
				return text[:i], text[i:]
			}
		}
	}
	return "", text
}

// closingQuote returns the index of the quote that closes the one at open, or len(text).
func closingQuote(text string, open int) int {
	for at := open; ; {
		next := strings.IndexByte(text[at+1:], '"')
		if next < 0 {
			return len(text)
		}
		at += 1 + next
		backslashes := 0
		for text[at-1-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return at
		}
	}
}

func skipSpace(text string) string {
	for text != "" && text[0] <= ' ' {
		text = text[1:]
	}
	return text
}
