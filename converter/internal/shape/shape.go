// Package shape tells the kinds of log line apart by how they begin and end. The
// code that finds a line inside its wrappers and the code that reads it both ask
// here, so they cannot disagree. It runs on every line, and allocates nothing.
package shape

import "bytes"

// StartsAuditEvent reports whether text begins as the apiserver writes an audit event.
func StartsAuditEvent(text []byte) bool {
	return hasPrefix(text, `{"kind":"Event","apiVersion":"audit.k8s.io/`)
}

// StartsKlogJSON reports whether text begins as a line of --logging-format=json does.
func StartsKlogJSON(text []byte) bool { return hasPrefix(text, `{"ts":`) }

// StartsOwnJSON reports whether text begins as the JSON of a control plane's
// process does, and not as a wrapper's:
//
//	{"ts":1741944413812.533,              klog
//	{"kind":"Event","apiVersion":"audit.  an audit event
//	{"level":"Metadata","auditID":        an audit event in an EventList
//	{"level":"warn","ts":                 etcd
func StartsOwnJSON(text []byte) bool {
	const level, longestStart = `{"level":"`, 64
	if !hasPrefix(text, level) {
		return StartsKlogJSON(text) || StartsAuditEvent(text)
	}
	rest := text[len(level):min(len(text), longestStart)]
	rest = rest[bytes.IndexByte(rest, '"')+1:]
	return hasPrefix(rest, `,"ts":`) || hasPrefix(rest, `,"auditID":`)
}

// LegacyAuditMark follows the time on a line of the legacy audit format:
//
//	2025-03-14T09:26:54.1Z AUDIT: id="5d0c7a52" stage="ResponseComplete" …
const LegacyAuditMark = " AUDIT: id="

// IsLegacyAudit reports whether text is a line of the legacy audit format.
func IsLegacyAudit(text []byte) bool {
	const longestTime = len("2025-03-14T09:26:54.123456789+01:00")
	space := bytes.IndexByte(text[:min(len(text), longestTime+1)], ' ')
	return space > 0 && isDigit(text[0]) && hasPrefix(text[space:], LegacyAuditMark)
}

// The layouts of the times that begin the text lines of etcd 3.4 and before.
const (
	EtcdLayout = "2006-01-02 15:04:05.000000"
	RaftLayout = "raft2006/01/02 15:04:05"
)

// IsEtcdText reports whether text is a line of etcd's text format:
//
//	2025-03-14 09:26:54.109310 W | etcdserver: read-only range request …
//	raft2025/03/14 09:26:54 INFO: 69b38ac7138de88d is starting a new election at term 1
func IsEtcdText(text []byte) bool {
	const timeLen = len(EtcdLayout)
	if len(text) < timeLen+len(" W |") {
		return false
	}
	if hasPrefix(text, "raft2") {
		return text[len("raft2006")] == '/'
	}
	hasTime := isDigit(text[0]) && text[4] == '-' && text[timeLen] == ' '
	level := text[timeLen+1]
	return hasTime && 'A' <= level && level <= 'Z' && hasPrefix(text[timeLen+2:], " |")
}

func isDigit(c byte) bool { return c-'0' <= 9 }

func hasPrefix(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix
}

func hasSuffix(text []byte, suffix string) bool {
	return len(text) >= len(suffix) && string(text[len(text)-len(suffix):]) == suffix
}
