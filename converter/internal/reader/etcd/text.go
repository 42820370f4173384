package etcd

import (
	"regexp"
	"strings"
	"time"

	"github.com/klogspan/klogspan/converter/internal/klog"
	"github.com/klogspan/klogspan/converter/internal/shape"
	"github.com/klogspan/klogspan/internal/model"
)

// A TextLine is a line of etcd 3.4 and before, which write text by default. In
// the journal they write only the message.
//
//	2025-03-14 09:26:54.109310 W | etcdserver: read-only range request "key:\"/registry/pods\" " with result "size:2210" took too long (201.7ms) to execute
//	raft2025/03/14 09:26:54 INFO: 69b38ac7138de88d is starting a new election at term 1
type TextLine struct {
	// Local is the local time, as if in UTC.
	Local    time.Time
	Severity byte
	// Message has no package's name before it.
	Message string
}

// ParseText reads a line of which shape.IsEtcdText is true. It fails if the time is not valid.
func ParseText(text string) (TextLine, bool) {
	layout := shape.EtcdLayout
	if text[0] == 'r' {
		layout = shape.RaftLayout
	}
	local, err := time.Parse(layout, text[:len(layout)])
	level := text[len(layout)+1:]
	_, message, _ := strings.Cut(level, ": ")
	l := TextLine{Local: local, Severity: 'I', Message: message}
	switch level[0] {
	case 'W', 'E':
		l.Severity = level[0]
	case 'C', 'F', 'P': // critical, and raft's FATAL and PANIC
		l.Severity = 'F'
	}
	return l, err == nil
}

var (
	syncText      = regexp.MustCompile(`^sync duration of (\S+), expected`)
	heartbeatText = regexp.MustCompile(`^failed to send out heartbeat on time \(exceeded the \S+ timeout for ([^,)]+)(?:, to (\w+))?`)
	memberText    = regexp.MustCompile(`^(?:re)?starting member (\w+) in cluster`)
)

// LineOfText returns what this package keeps of the message of a TextLine.
func LineOfText(message string) Line {
	if l, ok := slowRequest(message); ok {
		return l
	}
	if found := syncText.FindStringSubmatch(message); found != nil {
		return Line{Kind: slowSync, Operation: model.EtcdFdatasync, Took: duration(found[1])}
	}
	if found := heartbeatText.FindStringSubmatch(message); found != nil {
		return Line{Kind: lateHeartbeat, Operation: model.EtcdHeartbeat, Took: duration(found[1]), Party: found[2]}
	}
	if found := memberText.FindStringSubmatch(message); found != nil {
		return Line{Kind: identified, Member: found[1]}
	}
	if version, ok := strings.CutPrefix(message, "etcd Version: "); ok {
		return Line{Kind: started, Version: version}
	}
	if name, ok := strings.CutPrefix(message, "name = "); ok {
		return Line{Kind: started, Name: name}
	}
	if urls, ok := strings.CutPrefix(message, "advertise client URLs = "); ok {
		return Line{Kind: identified, Address: hostIn(urls)}
	}
	return raft(message)
}

func slowRequest(message string) (Line, bool) {
	prefix, rest, _ := strings.Cut(message, "request ")
	if prefix != "" && prefix != "read-only range " {
		return Line{}, false
	}
	request, rest := cutRequest(rest, " with result ")
	response, rest := cutRequest(rest, " took too long (")
	took, _, whole := strings.Cut(rest, ")")
	if !whole {
		return Line{}, false
	}
	return applied(prefix, request, response, took), true
}

// cutRequest returns the quoted string that starts text, and what follows the
// words after it. If a paste has damaged the string, only that is lost.
func cutRequest(text, words string) (value, rest string) {
	value, rest, _ = klog.CutQuoted(text)
	_, rest, _ = strings.Cut(rest, words)
	return value, rest
}

// WithoutRequest returns a message without the request that it quotes:
//
//	failed to apply request "header:<…> put:<…>" with response "" took (9µs) to execute, err is etcdserver: no space
func WithoutRequest(message string) string {
	before, quoted, found := strings.Cut(message, `request "`)
	if !found {
		return message
	}
	_, after, _ := klog.CutQuoted(`"` + quoted)
	if strings.HasPrefix(after, `"`) { // It has no end.
		after = ""
	}
	return before + "request" + after
}
