package klog

import (
	"bytes"
	"strconv"
	"strings"
	"time"
)

// A LogrusLine is a line of logrus, with which k3s, RKE2, kine and dqlite log.
// The second form is for a terminal, and the third for the journal:
//
//	time="2025-03-14T09:26:54Z" level=error msg="Failed to check local etcd status" error="…"
//	ERRO[2025-03-14T09:26:54.1Z] error in txn: …
//	level=error msg="Failed to check local etcd status"
type LogrusLine struct {
	// Time is zero if the line has none with a zone.
	Time     time.Time
	Severity byte
	// Message runs from the message's first character, or its quote, to the line's end.
	Message []byte

	hasPairs bool
}

// Levels by their first four letters, as a terminal shows them.
var logrusLevels = map[string]byte{
	"trac": 'I', "debu": 'I', "info": 'I', "warn": 'W', "erro": 'E', "fata": 'F', "pani": 'F',
	"TRAC": 'I', "DEBU": 'I', "INFO": 'I', "WARN": 'W', "ERRO": 'E', "FATA": 'F', "PANI": 'F',
}

// ParseLogrus reads a line, and reports whether it was logrus's.
func ParseLogrus(line []byte) (LogrusLine, bool) {
	const levelLen = len("ERRO")
	var l LogrusLine
	var printed []byte
	if len(line) > levelLen && line[levelLen] == '[' {
		l.Severity = logrusLevels[string(line[:levelLen])]
		printed, l.Message, _ = bytes.Cut(line[levelLen+1:], []byte("] "))
	} else {
		if rest, hasTime := bytes.CutPrefix(line, []byte(`time="`)); hasTime {
			printed, line, _ = bytes.Cut(rest, []byte(`" `))
		}
		level, hasLevel := bytes.CutPrefix(line, []byte("level="))
		if !hasLevel || len(level) < levelLen {
			return l, false
		}
		l.Severity, l.hasPairs = logrusLevels[string(level[:levelLen])], true
		_, l.Message, _ = bytes.Cut(level, []byte(" msg="))
	}
	if l.Severity == 0 {
		return l, false
	}
	if len(printed) > len(time.DateOnly) { // or else it counts seconds since the start
		l.Time = ParseTimestamp(string(printed))
	}
	return l, true
}

// Text returns the message as klog would print it.
func (l LogrusLine) Text() string {
	text := string(l.Message)
	if !l.hasPairs {
		return strings.TrimSpace(text)
	}
	if _, _, whole := CutQuoted(text); whole {
		return text
	}
	if cut, isQuoted := strings.CutPrefix(text, `"`); isQuoted {
		return cut // by a pager
	}
	word, pairs, _ := strings.Cut(text, " ")
	return strings.TrimSpace(strconv.Quote(word) + " " + pairs)
}
