package sift

import (
	"bytes"
	"time"

	"github.com/klogspan/klogspan/converter/internal/klog"
	"github.com/klogspan/klogspan/converter/internal/reader/incident"
	"github.com/klogspan/klogspan/converter/internal/reader/request"
	"github.com/klogspan/klogspan/converter/internal/record"
	"github.com/klogspan/klogspan/converter/internal/shape"
	"github.com/klogspan/klogspan/internal/k8s"
)

// addJSON takes a line that a process wrote as JSON.
func (s *Sifter) addJSON(line []byte) {
	s.w.errorLines = 0
	isKlog := shape.StartsKlogJSON(line)
	if !isKlog && request.IsAuditEvent(line) {
		s.addAudit(line)
		return
	}
	msg := klog.After(line, `"msg":"`)
	switch {
	case msg == nil:
	case isKlog:
		s.addKlogJSON(line, msg)
	case s.isEtcdJSON(line, msg):
		s.addEtcdJSON(line, msg)
	case klog.After(line, `"level":`) == nil && klog.After(line, `"ts":`) != nil:
		s.addKlogJSON(line, msg) // Its keys were sorted on the way.
	default:
		s.addZap(line, msg)
	}
}

// addKlogJSON takes a line of --logging-format=json, whose message starts msg.
func (s *Sifter) addKlogJSON(line, msg []byte) {
	s.Counts.Klog++
	s.part(Klog)
	if shape.StartsKlogJSON(line) {
		s.w.skipJSON(line) // unless it is kept
	}
	if bytes.HasPrefix(msg, []byte(`HTTP"`)) {
		if s.addHTTPLogJSON(line) {
			s.addJSONMessage(line)
		}
		return
	}
	verbosity := klog.After(line, `"v":`)
	isError := verbosity == nil
	switch {
	case isError || klog.BlockTokenLen(msg) > 0 || isMarked(msg):
		s.addJSONMessage(line)
	case bytes.HasPrefix(verbosity, []byte("0")):
		s.addIfWarning(line)
	}
}

// addIfWarning keeps a line that would match a sign as a warning, since JSON
// logging does not tell warnings from information.
func (s *Sifter) addIfWarning(line []byte) {
	j, ok := klog.ParseJSON(line)
	if !ok {
		return
	}
	if severity, matches := severityBySign(k8s.Kubernetes, string(j.Text)); matches {
		j.Severity = severity
		s.keepJSON(line, &j)
	}
}

// addZap takes a line of another zap logger: the apiserver's etcd client, or a
// program that passes klog's lines on to its own logger.
func (s *Sifter) addZap(line, msg []byte) {
	if bytes.HasPrefix(msg, []byte(`HTTP"`)) {
		if s.addHTTPLogJSON(line) {
			s.addJSONMessage(line)
		}
		return
	}
	isKlogs := klog.BlockTokenLen(msg) > 0 || incident.HasForm(msg) || incident.AboutLease(line) != nil
	isOwnWarning := s.w.usesKlog && zapSeverity(line) != 'I' && klog.After(line, `"ts":`) != nil
	if isKlogs || isOwnWarning {
		s.Counts.Klog++
		s.addJSONMessage(line)
	}
}

func zapSeverity(line []byte) byte {
	return klog.ZapSeverity(klog.UpTo(klog.After(line, `"level":"`), '"'))
}

// timestampAt reads the value of zap's key ts, which starts text.
func timestampAt(text []byte) time.Time {
	return klog.ParseTimestamp(string(bytes.Trim(klog.UpTo(text, ','), `"}`)))
}

func (s *Sifter) addJSONMessage(line []byte) {
	j, ok := klog.ParseJSON(line)
	if !ok {
		s.Unreadable(s.line.Number, "a line of JSON logging is cut short or has no time")
		return
	}
	s.keepJSON(line, &j)
}

func (s *Sifter) keepJSON(line []byte, j *klog.JSONRecord) {
	s.part(Klog)
	r := s.record(record.Message, s.line.Stamp.Read())
	r.Severity = j.Severity
	if r.Severity != 'I' {
		r.Site = j.Site
	}
	if s.w.hasHeaders && !shape.StartsKlogJSON(line) {
		s.dateAsNeighbours(&r, j.Time)
	} else {
		r.Instant = j.Time.UnixNano()
	}
	if request.IsHTTPLog(j.Text) {
		r.Kind = record.HTTP
	}
	if klog.BlockTokenLen(j.Text) == 0 {
		s.keep(&r, j.Text)
		s.w.errorLines = 0 // JSON has the whole message on one line.
		return
	}
	for text := range bytes.SplitSeq(bytes.TrimSpace(j.Text), []byte("\n")) {
		r.Kind = record.Bare
		if klog.BlockTokenLen(text) > 0 {
			r.Kind = record.BlockLine
		}
		s.keep(&r, text)
	}
}
