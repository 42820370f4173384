package etcd

import (
	"bytes"
	"regexp"
	"strings"
	"time"

	"github.com/klogspan/klogspan/converter/internal/klog"
	"github.com/klogspan/klogspan/converter/internal/reader/block"
	"github.com/klogspan/klogspan/internal/model"
)

// IsSlowSQL reports whether a message is kine's report of a slow query.
func IsSlowSQL(message []byte) bool {
	message = bytes.TrimPrefix(message, []byte(`"`))
	return bytes.HasPrefix(message, []byte("Slow SQL (started: ")) || bytes.HasPrefix(message, []byte("Slow SQL: "))
}

var (
	// A pager may have cut the line anywhere after its times.
	sqlTimes = regexp.MustCompile(`^"?Slow SQL \(started: ([^)]+)\) \(total time: ([^)]+)\)`)
	sqlVerb  = regexp.MustCompile(`: +(SELECT|INSERT|UPDATE|DELETE|PRAGMA|VACUUM)\b`)
	sqlKey   = regexp.MustCompile(` : \[+(/registry/[^ \]]*)`)
	// inlineKey is the first key among the arguments that later releases put into the query.
	inlineKey = regexp.MustCompile(`'(/registry/[^' ]*)'`)
)

// ParseSlowSQL reads kine's message, and returns when the query ended, or zero.
// Its arguments hold stored objects, so only the verb and a key are taken:
//
//	"Slow SQL (started: 2024-02-19 16:03:07.9175 +0000 UTC m=+812.4) (total time: 2.47s): INSERT INTO kine(…) : [[/registry/pods/a/b …]]"
//	"Slow SQL: INSERT INTO kine(…) VALUES('/registry/pods/a/b', …)" duration=2.47s started="2026-02-19T16:03:07.9175Z"
func ParseSlowSQL(message string) (Line, time.Time) {
	l := Line{Kind: slowSQL, Operation: model.KineSlowSQL}
	var start time.Time
	if found := sqlTimes.FindStringSubmatch(message); found != nil {
		start, _ = block.ParseGoTime(found[1])
		l.Took = duration(found[2])
	} else {
		start, l.Took = klog.ParseTimestamp(lastValue(message, " started=")), duration(lastValue(message, " duration="))
	}
	if start.IsZero() {
		return Line{}, start
	}
	if found := sqlVerb.FindStringSubmatch(message); found != nil {
		l.Party = found[1]
	}
	if found := sqlKey.FindStringSubmatch(message); found != nil {
		l.Key = strings.TrimSuffix(found[1], "%")
	} else if found := inlineKey.FindStringSubmatch(message); found != nil {
		l.Key, l.Kind = strings.TrimSuffix(found[1], "%"), inlineSQL
	}
	return l, start.Add(l.Took)
}

// lastValue returns the value of a key that follows the query, whose arguments could imitate it.
func lastValue(message, key string) string {
	at := strings.LastIndex(message, key)
	if at < 0 {
		return ""
	}
	value, _, _ := strings.Cut(message[at+len(key):], " ")
	return strings.Trim(value, `"`)
}
