package klog

import (
	"bytes"
	"strings"

	"github.com/klogspan/klogspan/converter/internal/rawjson"
)

// AppendMembers appends the keys of a JSON object, each with its value as it was
// written. It fails if the object is cut short.
func AppendMembers(members []Pair, object []byte) ([]Pair, bool) {
	// One copy of the object serves all its keys and values. The capacity of a
	// slice of the object shows where it starts.
	text := string(object)
	within := func(part []byte) string { return text[cap(object)-cap(part):][:len(part)] }

	key, value, rest := rawjson.NextMember(object)
	for len(value) > 0 {
		members = append(members, Pair{unescape(within(key)), within(value)})
		key, value, rest = rawjson.NextMember(rest)
	}
	return members, key == nil && bytes.HasPrefix(rest, []byte("}"))
}

// Elements returns the values in a JSON array, each as Plain gives it.
func Elements(array string) []string {
	var elements []string
	for value := range rawjson.Elements([]byte(array)) {
		elements = append(elements, Plain(string(value)))
	}
	return elements
}

// Plain returns a JSON string's text, and any other value as it was written.
func Plain(value string) string {
	if len(value) < 2 || value[0] != '"' {
		return value
	}
	return unescape(value[1 : len(value)-1])
}

func unescape(body string) string {
	if strings.IndexByte(body, '\\') < 0 {
		return body
	}
	return string(rawjson.Unescape([]byte(body)))
}
