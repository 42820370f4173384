package klog

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A JSONRecord is a line of --logging-format=json, or of another zap logger:
//
//	{"ts":1741944413812.533,"caller":"app/server.go:150","msg":"Version: v1.34.3","v":0}
type JSONRecord struct {
	Time time.Time
	// Severity is 'I' for klog's warnings too, which JSON does not mark.
	Severity byte
	// Site is the file.go:line that printed it.
	Site string
	// Text is the message as the text format would print it.
	Text []byte
}

// ParseJSON reads a record. It fails if the line has no msg or no time.
func ParseJSON(line []byte) (JSONRecord, bool) {
	var room [24]Pair
	members, ok := AppendMembers(room[:0], line)
	if !ok {
		return JSONRecord{}, false
	}
	return JSONRecordOf(members)
}

// JSONRecordOf is ParseJSON for what AppendMembers has read. It overwrites members.
func JSONRecordOf(members []Pair) (JSONRecord, bool) {
	var r JSONRecord
	var msg, level string
	hasVerbosity := false
	pairs := members[:0]
	for _, member := range members {
		switch member.Key {
		case "ts":
			r.Time = ParseTimestamp(Plain(member.Value))
		case "msg":
			msg = Plain(member.Value)
		case "level":
			level = Plain(member.Value)
		case "caller":
			caller := Plain(member.Value)
			r.Site = caller[strings.LastIndexByte(caller, '/')+1:]
		case "v":
			hasVerbosity = true
		case "stacktrace":
		default:
			pairs = append(pairs, member)
		}
	}
	r.Severity = ZapSeverity(level)
	if level == "" && !hasVerbosity {
		r.Severity = 'E' // which is how klog marks an error
	}
	r.Text = asText(msg, pairs)
	return r, msg != "" && !r.Time.IsZero()
}

// asText sorts the keys, since shippers do, and IDs are hashed from the text.
func asText(msg string, members []Pair) []byte {
	if len(members) == 0 || BlockTokenLen(msg) > 0 {
		return []byte(msg)
	}
	slices.SortStableFunc(members, func(a, b Pair) int { return strings.Compare(a.Key, b.Key) })
	text := strconv.AppendQuote(nil, msg)
	for i, member := range members {
		isRepeated := i+1 < len(members) && members[i+1].Key == member.Key
		if !isRepeated {
			text = AppendPair(text, member.Key, Plain(member.Value))
		}
	}
	return text
}

// ZapSeverity returns klog's letter for one of zap's levels.
func ZapSeverity[T string | []byte](level T) byte {
	switch string(level) {
	case "warn":
		return 'W'
	case "error", "dpanic":
		return 'E'
	case "fatal", "panic":
		return 'F'
	}
	return 'I'
}

// ParseTimestamp reads a zap time, keeping its zone: RFC 3339, with or without
// the colon in its offset, or seconds or milliseconds since the epoch. It
// returns the zero Time for anything else.
func ParseTimestamp(text string) time.Time {
	if len(text) > 10 && text[4] == '-' {
		for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700"} {
			if t, err := time.Parse(layout, text); err == nil {
				return t
			}
		}
		return time.Time{}
	}
	const earliest, millisecondsFrom, latest = 1e8, 1e11, 7e12
	n, err := strconv.ParseFloat(text, 64)
	switch {
	case err != nil || math.IsNaN(n) || n < earliest || n > latest:
		return time.Time{}
	case n < millisecondsFrom:
		n *= 1e3
	}
	// A float holds no more than microseconds here.
	return time.UnixMicro(int64(math.Round(n * 1e3))).UTC()
}
