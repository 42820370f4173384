package envelope

import (
	"bytes"

	"github.com/klogspan/klogspan/converter/internal/klog"
	"github.com/klogspan/klogspan/converter/internal/shape"
)

// An anchor is a token that shows where a process's own line begins:
//
//	I0314 09:26:53.941310       1 trace.go:116]     klog
//	Trace[482910377]:                               the rest of a block
//	{"level":"warn","ts":                           etcd; also klog's JSON and audit events
//	2025-03-14 09:26:54.109310 W |                  etcd 3.4 and before
//	2025-03-14T09:26:54.1Z AUDIT: id=               the legacy audit log
//	time="2025-03-14T09:26:54Z" level=              logrus, in k3s and k0s
//	[-]etcd failed                                  a health check

const (
	maxHeaderLen = 160
	etcdTimeLen  = len(shape.EtcdLayout)
)

// anchorByte marks the bytes at which nextAnchor looks closer.
var anchorByte = [256]bool{'I': true, 'W': true, 'E': true, 'F': true, 'T': true, '{': true, '[': true, '|': true, '=': true}

func isAnchor(text []byte) bool {
	return klog.HeaderLen(text) > 0 || klog.BlockTokenLen(text) > 0 || isOtherAnchor(text)
}

func isOtherAnchor(text []byte) bool {
	return shape.StartsOwnJSON(text) || isHealthCheck(text) || isLogrus(text) || hasOwnTime(text)
}

// nextAnchor returns the start of the first anchor at or after from, or -1.
func nextAnchor(text []byte, from int) int {
	for i := from; i < len(text); i++ {
		if !anchorByte[text[i]] {
			continue
		}
		start, found := i, false
		rest := text[i:]
		switch rest[0] {
		case 'T':
			found = klog.BlockTokenLen(rest) > 0
		case '{':
			found = hasPrefix(rest, `{"`) && shape.StartsOwnJSON(rest)
		case '[':
			startsWord := i == 0 || text[i-1] == ' ' || text[i-1] == '\t'
			found = startsWord && isHealthCheck(rest)
		case '|':
			start = i - etcdTimeLen - len(" W ")
			found = start >= from && shape.IsEtcdText(text[start:])
		case '=':
			if hasPrefix(rest, `="`) {
				start = startOfPairs(text, i)
				found = start >= from
			}
		default:
			found = len(rest) > 5 && rest[5] == ' ' && klog.HeaderLen(rest) > 0
		}
		if found {
			return start
		}
	}
	return -1
}

// startOfPairs returns the start of the logrus or legacy audit line whose first
// equals sign is at i, or -1.
func startOfPairs(text []byte, i int) int {
	if start := i - len("time"); start >= 0 && isLogrus(text[start:]) {
		return start
	}
	const longestTime = len("2025-03-14T09:26:54.123456789+01:00")
	if hasSuffix(text[:i+1], shape.LegacyAuditMark) {
		end := i + 1 - len(shape.LegacyAuditMark)
		for start := max(0, end-longestTime); start < end; start++ {
			if start+isoLen(text[start:]) == end {
				return start
			}
		}
	}
	return -1
}

func isHealthCheck(text []byte) bool {
	hasMark := hasPrefix(text, "[-]") || hasPrefix(text, "[+]")
	return hasMark && len(text) > 3 && isLetter(text[3])
}

func isLogrus(text []byte) bool {
	const lead = `time="`
	if !hasPrefix(text, lead) {
		return false
	}
	n := isoLen(text[len(lead):])
	return n > 0 && hasPrefix(text[len(lead)+n:], `" level=`)
}

// isLogrusConsole recognises what logrus writes to a terminal, as kine's own
// program does: "WARN[2025-03-14T09:26:54Z] Slow SQL: …". A klog line that it
// passes on is left to be found as any prefixed line is.
func isLogrusConsole(text []byte) bool {
	const levelLen = len("WARN[")
	if len(text) <= levelLen || text[levelLen-1] != '[' || !isDigit(text[levelLen]) {
		return false
	}
	switch string(text[:levelLen-1]) {
	case "TRAC", "DEBU", "INFO", "WARN", "ERRO", "FATA", "PANI":
		_, message, _ := bytes.Cut(text, []byte("] "))
		return !isAnchor(message)
	}
	return false
}

// hasOwnTime reports whether text begins with a date that is the process's own, and not a wrapper's.
func hasOwnTime(text []byte) bool { return shape.IsEtcdText(text) || shape.IsLegacyAudit(text) }

// plainStarts begin the lines of note that are written without klog.
var plainStarts = [...]string{
	"panic: ", "Error: ", "error: ", "fatal error: ", "goroutine ", "Flag --",
	"Log file created at: ", "Running on machine: ", "Binary: ", "Log line format: ",
}

func isPlainStart(text []byte) bool {
	for _, start := range plainStarts {
		if hasPrefix(text, start) {
			return true
		}
	}
	return false
}

// startsLine reports whether text begins with an anchor or a known wrapper.
func startsLine(text []byte) bool {
	if n := isoLen(text); n > 0 && n < len(text) && text[n] == ' ' {
		return true
	}
	return isAnchor(text) || isPlainStart(text) || startsWrapper(text)
}

func startsWrapper(text []byte) bool {
	for _, start := range [...]string{`{"log":`, "[pod/", "level=", "==> "} {
		if hasPrefix(text, start) {
			return true
		}
	}
	return syslogLen(text) > 0 || coreDNSLen(text) > 0
}

// endsInHeader reports whether text ends as a klog header does: "trace.go:236] ".
func endsInHeader(text []byte) bool {
	text = trimSuffix(text, " ")
	if !hasSuffix(text, "]") {
		return false
	}
	end := len(text) - 1
	for end > 0 && isDigit(text[end-1]) {
		end--
	}
	return hasSuffix(text[:end], ".go:")
}
