package klog

import (
	"strconv"
	"strings"
)

// A Message is the text after a klog header, plain or structured:
//
//	Caches are synced for configmaps
//	"Caches are synced" controller="configmaps"
type Message struct {
	Text  string
	Pairs []Pair
}

// A Pair is a key and its value, without quotes.
type Pair struct{ Key, Value string }

// unhandled is the message that, from 1.31, carries an older line's whole text
// in its err key.
const unhandled = "Unhandled Error"

// ParseMessage reads a message. An unhandled one reads as its error.
func ParseMessage(text string) Message {
	name, rest, ok := CutQuoted(text)
	hasOnlyPairs := rest == "" || rest[0] == ' ' && strings.Contains(rest, "=")
	if !ok || !hasOnlyPairs {
		return Message{Text: text}
	}
	m := Message{name, ParsePairs(rest)}
	if err := m.Value("err"); name == unhandled && err != "" {
		return Message{Text: err}
	}
	return m
}

// ValueGoesOn reports whether a message's last value is in the lines that follow it.
func ValueGoesOn[T string | []byte](text T) bool {
	return len(text) > 2 && string(text[len(text)-2:]) == "=<"
}

// MayGoOn reports whether a message may have more lines with no header. klog
// prints the line ends in a plain message as they are, and errors often have some.
func MayGoOn[T string | []byte](severity byte, text T) bool {
	return severity != 'I' && len(text) > 0 && text[0] != '"'
}

// otherStarts begin what Go's runtime, cobra, klog's files and a user's shell
// write to the same stream as klog.
var otherStarts = []string{
	"goroutine ", "panic: ", "fatal error: ", "Error: ", "error: ", "Usage:", "Flag --", "[-]", "[+]",
	"Log file created at: ", "==", "--", "$ ", "# ", "+ ", "++ ", "```",
}

// GoesOnWithError reports whether a line with no header can be more of the error before it.
func GoesOnWithError[T string | []byte](line T) bool {
	for _, start := range otherStarts {
		if len(line) >= len(start) && string(line[:len(start)]) == start {
			return false
		}
	}
	return true
}

// Value returns the value of the first of keys that m has.
func (m Message) Value(keys ...string) string {
	for _, key := range keys {
		for _, p := range m.Pairs {
			if p.Key == key {
				return p.Value
			}
		}
	}
	return ""
}

// usualLength is room for most messages.
const usualLength = 512

// String returns the message without quotes around its text.
func (m Message) String() string {
	if len(m.Pairs) == 0 {
		return m.Text
	}
	text := append(make([]byte, 0, usualLength), m.Text...)
	for _, p := range m.Pairs {
		text = AppendPair(text, p.Key, p.Value)
	}
	return string(text)
}

// Reason returns the error that a structured message carries, or "".
func (m Message) Reason() string { return m.Value("err", "error") }

// Sentence returns the message for people to read, with its error last and unquoted:
//
//	failed to purge wal file dir="/data": no such file or directory
func (m Message) Sentence() string {
	if len(m.Pairs) == 0 {
		return m.Text
	}
	reason := m.Reason()
	text := append(make([]byte, 0, usualLength), m.Text...)
	for _, p := range m.Pairs {
		if p.Value != "" && p.Value != reason && p.Key != "logger" {
			text = AppendPair(text, p.Key, p.Value)
		}
	}
	if reason != "" {
		text = append(append(text, ": "...), reason...)
	}
	return string(text)
}

// AppendPair appends a pair as klog prints it.
func AppendPair(text []byte, key, value string) []byte {
	text = append(append(append(text, ' '), key...), '=')
	if strconv.CanBackquote(value) && !strings.ContainsAny(value, "\"\\\t") {
		return append(append(append(text, '"'), value...), '"') // several times quicker
	}
	return strconv.AppendQuote(text, value)
}

// ParsePairs reads key=value pairs. Maps and structs are printed bare and may
// hold spaces, so a bare value runs to the next key.
func ParsePairs(text string) []Pair {
	pairs := make([]Pair, 0, min(32, strings.Count(text, "=")))
	for {
		key, rest, ok := strings.Cut(strings.TrimLeft(text, " "), "=")
		if !ok {
			return pairs
		}
		value, after, quoted := CutQuoted(rest)
		if !quoted {
			end := nextKey(rest)
			value, after = strings.TrimPrefix(rest[:end], `"`), rest[end:]
		}
		pairs, text = append(pairs, Pair{key, value}), after
	}
}

func nextKey(text string) int {
	space := -1
	for i := range len(text) {
		switch c := text[i]; {
		case c == ' ':
			space = i
		case c == '=' && space >= 0 && i > space+1:
			return space
		case !IsKeyByte(c):
			space = -1
		}
	}
	return len(text)
}

// IsKeyByte reports whether c can be part of a key.
func IsKeyByte(c byte) bool { return (c|0x20)-'a' < 26 || isDigit(c) || c == '-' || c == '_' }

// CutQuoted reads the Go-quoted string that starts text.
func CutQuoted(text string) (value, rest string, ok bool) {
	if text == "" || text[0] != '"' {
		return "", text, false
	}
	if end := strings.IndexByte(text[1:], '"') + 1; end > 0 && strings.IndexByte(text[:end], '\\') < 0 {
		return text[1:end], text[end+1:], true
	}
	quoted, err := strconv.QuotedPrefix(text)
	if err != nil {
		return "", text, false
	}
	value, err = strconv.Unquote(quoted)
	return value, text[len(quoted):], err == nil
}
