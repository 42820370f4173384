package etcd

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/klogspan/klogspan/converter/internal/klog"
	"github.com/klogspan/klogspan/internal/model"
)

// messages holds the starts of the JSON messages that make a Line, but for raft's.
var messages = klog.NewTable(map[string]Kind{
	"apply request took too long":         slowApply,
	"trace[":                              slowTrace,
	"request stats":                       slowCall,
	"slow fdatasync":                      slowSync,
	"leader failed to send out heartbeat": lateHeartbeat,
	"starting an etcd server":             started,
})

// ownPackages are the callers that show a line to be etcd's, wherever it is found.
var ownPackages = klog.NewTable(map[string]bool{
	"etcdserver/": true, "etcdmain/": true, "embed/": true, "mvcc/": true, "wal/": true,
	"traceutil/": true, "v3rpc/": true, "rafthttp/": true, "raft/": true, "membership/": true,
	"osutil/": true, "etcdhttp/": true, "v3compactor/": true, "backend/backend.go": true, "bbolt@": true,
})

// IsOwnCaller reports whether a line of zap JSON was printed by one of etcd's packages.
func IsOwnCaller(line []byte) bool { return ownPackages.Has(klog.After(line, `"caller":"`)) }

// MayBeLine reports whether a line of zap JSON, whose message starts msg, is
// worth parsing as a Line.
func MayBeLine(line, msg []byte) bool {
	message := klog.UpTo(msg, '"')
	if string(message) == "trace" { // from 3.7
		return klog.After(line, `"trace_id":`) != nil
	}
	return messages.Has(msg) || mayBeRaft(message)
}

// MemberIn returns the ID of the member that wrote a line of JSON, or nil.
func MemberIn(line []byte) []byte { return klog.UpTo(klog.After(line, `"local-member-id":"`), '"') }

// A JSONLine is a line of etcd's JSON, cut into its keys and values.
type JSONLine []klog.Pair

// ParseJSON reads a line into the room of j. It fails if the line is cut short.
func (j JSONLine) ParseJSON(text []byte) (JSONLine, bool) {
	return klog.AppendMembers(j[:0], text)
}

func (j JSONLine) text(key string) string { return klog.Plain(klog.Message{Pairs: j}.Value(key)) }

func (j JSONLine) number(key string) int64 {
	n, _ := strconv.ParseInt(j.text(key), 10, 64)
	return max(0, n)
}

// Time returns the line's time, or zero.
func (j JSONLine) Time() time.Time { return klog.ParseTimestamp(j.text("ts")) }

// Message returns the line as a message, without the keys that quote a request.
// It overwrites j.
func (j JSONLine) Message() (klog.JSONRecord, bool) {
	for i, member := range j {
		if member.Key == "msg" && strings.HasPrefix(member.Value, `"`) {
			j[i].Value = `"` + string(WithoutMember([]byte(member.Value[1:])))
		}
	}
	return klog.JSONRecordOf(slices.DeleteFunc(j, func(p klog.Pair) bool {
		return slices.Contains([]string{"request", "request content", "response", "value", "logger"}, p.Key)
	}))
}

// Line returns what this package keeps of the line, which was written at that time.
func (j JSONLine) Line(at time.Time) Line {
	var l Line
	msg := j.text("msg")
	kind, rest := messages.Find(msg)
	switch {
	case kind == slowApply:
		l = applied(j.text("prefix"), j.text("request"), j.text("response"), j.text("took"))
		l.Error = j.text("error")
	case kind == slowTrace: // trace[123] range
		_, operation, _ := strings.Cut(rest, "] ")
		l = j.trace(operation, at)
	case msg == "trace":
		l = j.trace(j.text("operation"), at)
	case kind == slowCall:
		l = j.call(at)
	case kind == slowSync:
		l = Line{Kind: slowSync, Operation: model.EtcdFdatasync, Took: duration(j.text("took"))}
	case kind == lateHeartbeat:
		l = Line{Kind: lateHeartbeat, Operation: model.EtcdHeartbeat, Took: duration(j.text("exceeded-duration")), Party: j.text("to")}
	case kind == started:
		l = Line{Kind: started, Name: j.text("name"), Version: j.text("etcd-version")}
		l.Address = hostIn(cmp.Or(j.text("advertise-client-urls"), j.text("initial-advertise-peer-urls")))
	default:
		l = raft(msg)
	}
	l.Member = cmp.Or(l.Member, j.text("local-member-id"))
	if l.Kind == None && l.Member != "" {
		l.Kind = identified
	}
	return l
}

// trace reads:
//
//	"detail":"{range_begin:/registry/pods/; range_end:/registry/pods0; response_count:9; }","duration":"1.2s",
//	"steps":["trace[5] 'agreement among raft nodes before linearized reading'  (duration: 790ms)"]
func (j JSONLine) trace(operation string, at time.Time) Line {
	l := Line{Kind: slowTrace, Operation: operationName(operation), Took: duration(j.text("duration"))}
	if end := klog.ParseTimestamp(j.text("end")); !end.IsZero() {
		l.Ago = at.Sub(end)
	}
	for field := range strings.SplitSeq(strings.Trim(j.text("detail"), "{}"), "; ") {
		key, value, _ := strings.Cut(field, ":")
		switch key {
		case "range_begin", "key":
			l.Key = value
		case "range_end":
			l.RangeEnd = value
		case "response_count":
			l.Count = leadingNumber(value)
		case "req_size":
			l.RequestSize = leadingNumber(value)
		}
	}
	for _, step := range klog.Elements(j.text("steps")) {
		_, step, _ = strings.Cut(step, "'")
		name, details, isNamed := strings.Cut(step, "' ")
		_, took, isTimed := strings.Cut(details, "(duration: ")
		if isNamed && isTimed {
			l.Steps = append(l.Steps, Step{name, duration(strings.TrimSuffix(took, ")"))})
		}
	}
	return l
}

// call reads "request stats".
func (j JSONLine) call(at time.Time) Line {
	method := j.text("response type")
	l := Line{
		Kind: slowCall, Operation: operationName(method[strings.LastIndexByte(method, '/')+1:]),
		Took: duration(j.text("time spent")), Party: j.text("remote"),
		Count: j.number("response count"), Size: j.number("response size"), RequestSize: j.number("request size"),
	}
	if start := klog.ParseTimestamp(j.text("start time")); !start.IsZero() {
		l.Ago = at.Sub(start.Add(l.Took))
	}
	l.readKey(j.text("request content"))
	return l
}
