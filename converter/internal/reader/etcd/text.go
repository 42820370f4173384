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

// To 3.4, etcd writes text by default, in local time:
//
//	2025-03-14 09:26:54.109310 W | etcdserver: read-only range request "key:\"/registry/pods\" " with result "size:2210" took too long (201.7ms) to execute
//	raft2025/03/14 09:26:54 INFO: 69b38ac7138de88d is starting a new election at term 1
const (
	textLayout = "2006-01-02 15:04:05.000000"
	raftLayout = "raft2006/01/02 15:04:05"
)

// IsText reports whether a line is in etcd's text format.
func IsText(line []byte) bool {
	const n = len(textLayout)
	return len(line) > n+4 && (line[n+3] == '|' && line[n] == ' ' && line[4] == '-' || string(line[:len("raft2")]) == "raft2")
}

var (
	slowRequest   = regexp.MustCompile(`etcdserver: (read-only range )?request (".*") with result (".*") took too long \(([^)]+)\)`)
	slowSync      = regexp.MustCompile(`sync duration of (\S+), expected`)
	lateHeartbeat = regexp.MustCompile(`failed to send out heartbeat on time \(exceeded the \S+ timeout for ([^,)]+)(?:, to (\w+))?`)
)

// ParseText reads a line of which IsText is true. A Line with no What is of no interest.
func ParseText(text string) (Line, bool) {
	layout := textLayout
	if text[0] == 'r' {
		layout = raftLayout
	}
	at, err := time.Parse(layout, text[:len(layout)])
	l := parseTextMessage(text[len(layout):])
	l.At = at
	return l, err == nil
}

func parseTextMessage(text string) Line {
	if found := slowRequest.FindStringSubmatch(text); found != nil {
		request, _, _ := klog.CutQuoted(found[2])
		response, _, _ := klog.CutQuoted(found[3])
		return applied(found[1], request, response, found[4])
	}
	if found := slowSync.FindStringSubmatch(text); found != nil {
		return Line{What: single, Name: model.EtcdFdatasync, Took: duration(found[1])}
	}
	if found := lateHeartbeat.FindStringSubmatch(text); found != nil {
		return Line{What: single, Name: model.EtcdHeartbeat, Took: duration(found[1]), Detail: found[2]}
	}
	if _, version, ok := strings.Cut(text, "etcdmain: etcd Version: "); ok {
		return Line{What: started, Detail: version}
	}
	if _, name, ok := strings.Cut(text, "| embed: name = "); ok {
		return Line{What: started, Name: name}
	}
	return raft(text)
}

// IsSlowSQL reports whether a line is kine's report of a slow query.
func IsSlowSQL(line []byte) bool {
	rest := klog.After(line, "Slow SQL")
	return bytes.HasPrefix(rest, []byte(" (started: ")) || bytes.HasPrefix(rest, []byte(": "))
}

var (
	// A pager may have cut the line anywhere after its times.
	sqlTimes = regexp.MustCompile(`Slow SQL \(started: ([^)]+)\) \(total time: ([^)]+)\)`)
	sqlVerb  = regexp.MustCompile(`: +(SELECT|INSERT|UPDATE|DELETE|PRAGMA|VACUUM)\b`)
	sqlKey   = regexp.MustCompile(` : \[+(/registry/[^ \]]*)`)
)

// ParseSlowSQL reads kine's line. Its arguments hold stored objects, so only
// the verb and a key are taken:
//
//	time="2024-02-19T16:03:10Z" level=info msg="Slow SQL (started: 2024-02-19 16:03:07.9175 +0000 UTC m=+812.4) (total time: 2.47s): INSERT INTO kine(…) : [[/registry/pods/a/b …]]"
func ParseSlowSQL(text string) (Line, bool) {
	l := Line{What: single, Name: model.KineSlowSQL, Zoned: true}
	var start time.Time
	if found := sqlTimes.FindStringSubmatch(text); found != nil {
		start, _ = block.ParseGoTime(found[1])
		l.Took = duration(found[2])
	} else { // later releases print the times as keys
		m := klog.Message{Pairs: klog.ParsePairs(text)}
		start, l.Took = klog.ParseTimestamp(m.Value("started")), duration(m.Value("duration"))
	}
	if found := sqlVerb.FindStringSubmatch(text); found != nil {
		l.Detail = found[1]
	}
	if found := sqlKey.FindStringSubmatch(text); found != nil {
		l.Key = strings.TrimSuffix(found[1], "%")
	}
	l.At = start.Add(l.Took)
	return l, !start.IsZero()
}
