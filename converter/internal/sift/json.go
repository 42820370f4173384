package sift

import (
	"bytes"

	"github.com/klogspan/klogspan/converter/internal/clock"
	"github.com/klogspan/klogspan/converter/internal/klog"
	"github.com/klogspan/klogspan/converter/internal/reader/etcd"
	"github.com/klogspan/klogspan/converter/internal/reader/incident"
	"github.com/klogspan/klogspan/converter/internal/reader/request"
	"github.com/klogspan/klogspan/converter/internal/record"
)

const klogLead = `{"ts":`

// addJSON takes a line that a process wrote as JSON.
func (s *Sifter) addJSON(line []byte) {
	isKlog := bytes.HasPrefix(line, []byte(klogLead))
	if !isKlog && request.IsAuditEvent(line) {
		s.addAudit(line)
		return
	}
	msg := klog.After(line, `"msg":"`)
	if msg == nil {
		return
	}
	if !isKlog {
		if isEtcd, wanted := etcd.GlanceAtJSON(line, msg); wanted {
			s.addEtcd(etcd.ParseJSON(line))
			return
		} else if isEtcd {
			s.Counts.Etcd++
			s.part(Etcd)
			return
		}
		// Keys may have been sorted on the way.
		isKlog = klog.After(line, `"level":`) == nil && klog.After(line, `"ts":`) != nil
	}
	if isKlog {
		s.Counts.Klog++
		s.part(Klog)
	}
	switch {
	case bytes.HasPrefix(msg, []byte(`HTTP"`)):
		if s.addHTTPLogJSON(line) {
			s.addJSONMessage(line)
		}
	case isKlog && (klog.BlockTokenLen(msg) > 0 || isMarked(msg) || klog.After(line, `"v":`) == nil):
		s.addJSONMessage(line)
	case !isKlog && (klog.BlockTokenLen(msg) > 0 || incident.Signs.Has(msg) || incident.AboutLease(line) != nil):
		s.Counts.Klog++ // it is klog's, passed on to another logger
		s.addJSONMessage(line)
	}
}

func (s *Sifter) addJSONMessage(line []byte) {
	j, ok := klog.ParseJSON(line)
	if !ok {
		s.Unreadable(s.line.Number, "a line of JSON logging is cut short or has no time")
		return
	}
	s.part(Klog)
	r := s.record(record.Message, s.line.Stamp.Read())
	if r.Severity = j.Severity; s.w.hasHeaders && !bytes.HasPrefix(line, []byte(klogLead)) {
		s.dateAsNeighbours(&r, j.Time) // the apiserver's etcd client logs JSON
	} else {
		r.Instant = j.Time.UnixNano()
	}
	if request.IsHTTPLog(j.Text) {
		r.Kind = record.HTTP
	}
	if klog.BlockTokenLen(j.Text) == 0 {
		s.keep(&r, j.Text)
		return
	}
	for text := range bytes.SplitSeq(bytes.TrimSpace(j.Text), []byte("\n")) {
		if r.Kind = record.Bare; klog.BlockTokenLen(text) > 0 {
			r.Kind = record.BlockLine
		}
		s.keep(&r, text)
	}
}

func (s *Sifter) addEtcd(l etcd.Line, ok bool) {
	p := s.part(Etcd)
	s.Counts.Etcd++
	if !ok {
		s.Unreadable(s.line.Number, "one of etcd's lines is cut short or has no time")
		return
	}
	stamp := s.line.Stamp.Read()
	r := s.record(record.Etcd, stamp)
	if l.Zoned {
		r.Instant = l.At.UnixNano()
		// In k3s, etcd runs in the apiserver's process, and so in its zone.
		if s.w.Shared || s.w.hasHeaders {
			s.part(Klog).Timeline.Hint(l.At, true)
		}
	} else {
		r.Wall = klog.WallOf(l.At)
		r.Stretch = p.Timeline.Observe(r.Wall, clock.Dated(r.Wall, l.At, clock.FromBlock).With(stamped(r.Wall, stamp)))
	}
	if l.What != "" {
		p.Queue.Push(&r, l.Marshal())
	}
}
