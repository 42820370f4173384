package envelope

import (
	"bytes"
	"iter"
)

// The readers of a process's own JSON use the same scanner as its wrappers do.

// Members yields an object's keys and raw values, as far as the object goes.
func Members(object []byte) iter.Seq2[[]byte, []byte] { return members(object) }

// Elements yields an array's raw values.
func Elements(array []byte) iter.Seq[[]byte] { return elements(array) }

// StringLen returns the length of the quoted string that starts text. One that
// is not closed runs to the end.
func StringLen(text []byte) int { return stringLen(text) }

// Unescaped undoes the escapes in the body of a string. It copies only if there are any.
func Unescaped(body []byte) []byte {
	if bytes.IndexByte(body, '\\') < 0 {
		return body
	}
	return unescape(body)
}

// Plain returns the text of a string, nothing for null, and any other value as it is.
func Plain(value []byte) []byte {
	if string(value) == "null" {
		return nil
	}
	return Unescaped(stringBody(value))
}

// AppendQuoted appends text as a JSON string.
func AppendQuoted(dst []byte, text string) []byte {
	for i := range len(text) {
		if c := text[i]; c < ' ' || c == '"' || c == '\\' {
			return appendQuoted(dst, text)
		}
	}
	return append(append(append(dst, '"'), text...), '"')
}
