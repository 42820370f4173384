package klog

import (
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"
)

// A JSONRecord is a line of --logging-format=json, or of another zap logger:
//
//	{"ts":1741944413812.533,"caller":"app/server.go:150","msg":"Version: v1.34.3","v":0}
type JSONRecord struct {
	Time time.Time
	// Severity is 'I' for klog's warnings too, which JSON does not mark.
	Severity byte
	// Text is the message as the text format would print it.
	Text []byte
}

// ParseJSON reads a record. It fails if the line has no msg or no time.
func ParseJSON(line []byte) (JSONRecord, bool) {
	var fields map[string]json.RawMessage
	if json.Unmarshal(line, &fields) != nil {
		return JSONRecord{}, false
	}
	r := JSONRecord{Time: ParseTimestamp(plain(fields["ts"])), Severity: jsonSeverity(fields)}
	msg := plain(fields["msg"])
	for _, own := range []string{"ts", "msg", "v", "caller", "level", "stacktrace"} {
		delete(fields, own)
	}
	if len(fields) == 0 || BlockTokenLen(msg) > 0 {
		r.Text = []byte(msg)
	} else {
		r.Text = strconv.AppendQuote(nil, msg)
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			r.Text = AppendPair(r.Text, key, plain(fields[key]))
		}
	}
	return r, msg != "" && !r.Time.IsZero()
}

func jsonSeverity(fields map[string]json.RawMessage) byte {
	switch level := plain(fields["level"]); {
	case level == "warn":
		return 'W'
	case level == "fatal" || level == "panic":
		return 'F'
	case level == "error", level == "" && fields["v"] == nil:
		return 'E'
	}
	return 'I'
}

// plain returns a JSON string's text, and any other value as it was written.
func plain(value json.RawMessage) string {
	var text string
	if len(value) > 0 && value[0] == '"' && json.Unmarshal(value, &text) == nil {
		return text
	}
	return string(value)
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
