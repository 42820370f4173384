// Package etcd makes spans of the slow operations and elections in the log of
// etcd, and of the slow queries in that of kine, which stands in for it in k3s.
// Requests are never kept: only their keys and sizes are read.
package etcd

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/klogspan/klogspan/converter/internal/klog"
	"github.com/klogspan/klogspan/internal/model"
)

// What says which line a Line is.
type What string

// The lines of interest. The first three can describe one operation.
const (
	slowApply What = "apply"
	slowTrace What = "trace"
	slowCall  What = "stats"
	single    What = "single" // an operation that has one line
	campaign  What = "campaign"
	elected   What = "elected"
	started   What = "started"
)

// A Line is all that klogspan keeps of one of etcd's lines. It is the text of
// a record.
type Line struct {
	What What   `json:"line"`
	Name string `json:"name,omitempty"` // of the span, or of the member
	// Took ends at the line's time, less Ago.
	Took time.Duration `json:"took,omitempty"`
	Ago  time.Duration `json:"ago,omitempty"`

	Key      string `json:"key,omitempty"`
	RangeEnd string `json:"range_end,omitempty"`
	Count    int64  `json:"count,omitempty"`
	Size     int64  `json:"size,omitempty"`
	Term     int64  `json:"term,omitempty"`
	// Detail is a version, a member's ID, a peer's address or an SQL verb.
	Detail string `json:"detail,omitempty"`
	Error  string `json:"error,omitempty"`
	Steps  []Step `json:"steps,omitempty"`

	// At is the line's time. If not Zoned, it is local time as if in UTC.
	At    time.Time `json:"-"`
	Zoned bool      `json:"-"`
}

// A Step is a part of an operation. It has a length but no time.
type Step struct {
	Name string        `json:"name"`
	Took time.Duration `json:"took"`
}

// messages holds the starts of the JSON messages of interest, but for raft's.
var messages = klog.NewTable(map[string]What{
	"apply request took too long":         slowApply,
	"trace[":                              slowTrace,
	"request stats":                       slowCall,
	"slow fdatasync":                      single,
	"leader failed to send out heartbeat": single,
	"starting an etcd server":             started,
	"raft.node: ":                         elected,
})

var ownPackages = klog.NewTable(map[string]bool{
	"etcdserver/": true, "etcdmain/": true, "embed/": true, "mvcc/": true, "wal/": true,
	"traceutil/": true, "v3rpc/": true, "rafthttp/": true, "raft/": true,
})

const campaignWords = " is starting a new election at term "

// GlanceAtJSON reports whether a line of zap JSON, whose msg starts text, is
// etcd's, and whether it is worth parsing.
func GlanceAtJSON(line, text []byte) (isEtcd, wanted bool) {
	wanted = messages.Has(text) || bytes.Contains(klog.UpTo(text, '"'), []byte(campaignWords))
	return wanted || ownPackages.Has(klog.After(line, `"caller":"`)), wanted
}

type jsonLine struct {
	TS                                   json.RawMessage
	Msg, Took, Request, Response, Prefix string
	Error, Detail, Duration, End, Remote string
	Name, To                             string
	Steps                                []string

	Version      string `json:"etcd-version"`
	Exceeded     string `json:"exceeded-duration"`
	StartTime    string `json:"start time"`
	Spent        string `json:"time spent"`
	Method       string `json:"response type"`
	Content      string `json:"request content"`
	ResponseN    int64  `json:"response count"`
	ResponseSize int64  `json:"response size"`
}

// ParseJSON reads a line that GlanceAtJSON wanted. A Line with no What is of no interest.
func ParseJSON(text []byte) (Line, bool) {
	var j jsonLine
	if json.Unmarshal(text, &j) != nil {
		return Line{}, false
	}
	var l Line
	at := klog.ParseTimestamp(strings.Trim(string(j.TS), `"`))
	switch what, rest := messages.Find(j.Msg); what {
	case slowApply:
		l = applied(j.Prefix, j.Request, j.Response, j.Took)
		l.Error = j.Error
	case slowTrace:
		l = traced(rest, &j)
		if end := klog.ParseTimestamp(j.End); !end.IsZero() {
			l.Ago = at.Sub(end)
		}
	case slowCall:
		l = called(&j)
		if start := klog.ParseTimestamp(j.StartTime); !start.IsZero() {
			l.Ago = at.Sub(start.Add(l.Took))
		}
	case single:
		if l = (Line{What: single, Name: model.EtcdFdatasync, Took: duration(j.Took)}); j.Exceeded != "" {
			l = Line{What: single, Name: model.EtcdHeartbeat, Took: duration(j.Exceeded), Detail: j.To}
		}
	case started:
		l = Line{What: started, Name: j.Name, Detail: j.Version}
	default:
		l = raft(j.Msg)
	}
	l.At, l.Zoned = at, true
	return l, !at.IsZero()
}

var (
	keyInRequest  = regexp.MustCompile(`(?:^|[ <{])key:"((?:[^"\\]|\\.)*)"(?: +range_end:"((?:[^"\\]|\\.)*)")?`)
	writeInHeader = regexp.MustCompile(`[>}] +(\w+):`)
	numberOf      = regexp.MustCompile(`(range_response_count|response_count|size):(\d+)`)
	stepInTrace   = regexp.MustCompile(`^trace\[\d+\] '(.*?)' .*\(duration: ([^)]+)\)$`)
	memberID      = regexp.MustCompile(`\b[0-9a-f]{4,16}\b`)
	raftMessage   = regexp.MustCompile(`(?:(` + campaignWords + `|lost leader \w+ at term )|(?:elected leader|changed leader from \w+ to) (\w+) at term )(\d+)`)
)

func applied(prefix, request, response, took string) Line {
	l := Line{What: slowApply, Name: model.EtcdRange, Took: duration(took)}
	if !strings.HasPrefix(prefix, "read-only range") {
		l.Name = model.EtcdTxn
		if write := writeInHeader.FindStringSubmatch(request); write != nil && strings.HasPrefix(request, "header:") {
			l.Name = operationName(write[1])
		}
	}
	l.readKey(request)
	if cause, ok := strings.CutPrefix(response, "error:"); ok {
		l.Error = cause
	}
	l.readNumbers(response)
	return l
}

// traced reads `123] range`, the rest of a trace's msg, and its details.
func traced(rest string, j *jsonLine) Line {
	_, operation, _ := strings.Cut(rest, "] ")
	l := Line{What: slowTrace, Name: operationName(operation), Took: duration(j.Duration)}
	for field := range strings.SplitSeq(strings.Trim(j.Detail, "{}"), "; ") {
		switch key, value, _ := strings.Cut(field, ":"); key {
		case "range_begin", "key":
			l.Key = value
		case "range_end":
			l.RangeEnd = value
		case "response_count":
			l.readNumbers(field)
		}
	}
	for _, text := range j.Steps {
		if step := stepInTrace.FindStringSubmatch(text); step != nil {
			l.Steps = append(l.Steps, Step{step[1], duration(step[2])})
		}
	}
	return l
}

func called(j *jsonLine) Line {
	l := Line{
		What: slowCall, Name: operationName(j.Method[strings.LastIndexByte(j.Method, '/')+1:]),
		Took: duration(j.Spent), Count: max(0, j.ResponseN), Size: max(0, j.ResponseSize), Detail: j.Remote,
	}
	l.readKey(j.Content)
	return l
}

// raft reads the start or the outcome of an election.
func raft(msg string) Line {
	found := raftMessage.FindStringSubmatch(msg)
	if found == nil {
		return Line{}
	}
	l := Line{What: campaign}
	if found[1] == "" {
		l = Line{What: elected, Detail: found[2]}
	}
	l.Name = memberID.FindString(msg) // which tells apart the members' lines of one second
	l.Term, _ = strconv.ParseInt(found[3], 10, 64)
	return l
}

// operationName gives the three lines of an operation one name.
func operationName(printed string) string {
	switch name := strings.ToLower(strings.ReplaceAll(printed, "_", "")); name {
	case "transaction":
		return model.EtcdTxn
	case "linearizablereadloop":
		return model.EtcdReadIndex
	case "compaction":
		return "etcd compact"
	default:
		return strings.TrimSpace("etcd " + name)
	}
}

// readKey takes the first key. In every request it comes before any value.
func (l *Line) readKey(request string) {
	if found := keyInRequest.FindStringSubmatch(request); found != nil {
		l.Key, l.RangeEnd = found[1], found[2]
	}
}

func (l *Line) readNumbers(text string) {
	for _, found := range numberOf.FindAllStringSubmatch(text, -1) {
		if n, _ := strconv.ParseInt(found[2], 10, 64); found[1] == "size" {
			l.Size = n
		} else {
			l.Count = n
		}
	}
}

func duration(text string) time.Duration {
	const longest = 24 * time.Hour
	d, _ := time.ParseDuration(text)
	return min(max(d, 0), longest)
}
