package sift

import (
	"time"

	"github.com/klogspan/klogspan/converter/internal/clock"
	"github.com/klogspan/klogspan/converter/internal/klog"
	"github.com/klogspan/klogspan/converter/internal/reader/etcd"
	"github.com/klogspan/klogspan/converter/internal/reader/incident"
	"github.com/klogspan/klogspan/converter/internal/record"
	"github.com/klogspan/klogspan/internal/k8s"
)

// One of etcd's lines can be queued twice: as an etcd.Line for the reader of
// operations and elections, and as a message for the reader of incidents. If it
// is neither it is queued as a tick, since a panic takes the time of the line
// before it.

const unreadableEtcd = "one of etcd's lines is cut short or has no time"

// isEtcdJSON tells etcd's zap lines from those of its clients and of other programs.
func (s *Sifter) isEtcdJSON(line, msg []byte) bool {
	if etcd.MayBeLine(line, msg) || etcd.IsOwnCaller(line) {
		return true
	}
	if incident.HasForm(msg) || klog.After(line, `"caller":"`) == nil {
		return false
	}
	return s.w.service == k8s.ServiceEtcd || s.w.hasEtcdLines && !s.w.usesKlog
}

func (s *Sifter) addEtcdJSON(line, msg []byte) {
	s.Counts.Etcd++
	s.w.hasEtcdLines = true
	s.part(Etcd)
	id := etcd.MemberIn(line)
	isNewID := len(id) > 0 && string(id) != s.w.etcdID
	isMessage := zapSeverity(line) != 'I' || k8s.MayMatch(k8s.Etcd, etcd.WithoutMember(msg))
	if !isMessage && !isNewID && !etcd.MayBeLine(line, msg) {
		if at := timestampAt(klog.After(line, `"ts":`)); !at.IsZero() {
			s.queueEtcdTick(s.etcdRecordAt(at))
		}
		return
	}
	j, whole := s.etcdJSON.ParseJSON(line)
	s.etcdJSON = j
	at := j.Time()
	if !whole || at.IsZero() {
		s.Unreadable(s.line.Number, unreadableEtcd)
		return
	}
	r, l := s.etcdRecordAt(at), j.Line(at)
	if isNewID {
		s.w.etcdID = string(id)
	}
	s.queueEtcdLine(r, &l)
	if isMessage && !l.IsOperation() {
		message, _ := j.Message()
		r.Severity, r.Site = message.Severity, message.Site
		s.queueEtcdMessage(r, message.Text)
	}
}

func (s *Sifter) addEtcdText(line []byte) {
	s.Counts.Etcd++
	s.w.hasEtcdLines = true
	p := s.part(Etcd)
	t, ok := etcd.ParseText(string(line))
	if !ok {
		s.Unreadable(s.line.Number, unreadableEtcd)
		return
	}
	stamp := s.line.Stamp.Read()
	r := s.record(record.Etcd, stamp)
	r.Severity, r.Wall = t.Severity, klog.WallOf(t.Local)
	r.Stretch = p.Timeline.Observe(r.Wall, clock.Dated(r.Wall, t.Local, clock.FromBlock).With(stamped(r.Wall, stamp)))

	l := etcd.LineOfText(t.Message)
	s.queueEtcdLine(r, &l)
	if l.IsOperation() {
		return
	}
	message := etcd.WithoutMember([]byte(etcd.WithoutRequest(t.Message)))
	if t.Severity != 'I' || k8s.MayMatch(k8s.Etcd, message) {
		s.queueEtcdMessage(r, message)
	}
}

// addEtcdJournal takes a line that etcd 3.4 or before wrote to the journal,
// which is left to record its time and its level.
func (s *Sifter) addEtcdJournal(line []byte) {
	r, isDated := s.recordOfJournal(record.Etcd, Etcd)
	if !isDated {
		return
	}
	s.Counts.Etcd++
	l := etcd.LineOfText(string(line))
	s.queueEtcdLine(r, &l)
	if l.IsOperation() {
		return
	}
	message := etcd.WithoutRequest(string(etcd.WithoutMember(line)))
	severity, matches := severityBySign(k8s.Etcd, message)
	if !matches {
		sign, _ := k8s.Match(k8s.Etcd, 'F', message)
		severity, matches = 'F', sign.Fatal && sign.Role == k8s.Proof
	}
	if matches {
		r.Severity = severity
		s.queueEtcdMessage(r, []byte(message))
	}
}

func (s *Sifter) addSlowSQL(message []byte) {
	s.Counts.Etcd++
	s.part(Etcd)
	l, ended := etcd.ParseSlowSQL(string(message))
	if ended.IsZero() {
		s.Unreadable(s.line.Number, unreadableEtcd)
		return
	}
	s.queueEtcdLine(s.etcdRecordAt(ended), &l)
}

// etcdRecordAt starts a record of a line whose time names its zone.
func (s *Sifter) etcdRecordAt(at time.Time) record.Record {
	// In k3s, etcd runs in the apiserver's process, and so in its zone.
	if s.w.Shared || s.w.hasHeaders {
		s.part(Klog).Timeline.Hint(at, true)
	}
	r := s.record(record.Etcd, s.line.Stamp.Read())
	r.Instant = at.UnixNano()
	return r
}

func (s *Sifter) queueEtcdLine(r record.Record, l *etcd.Line) {
	if l.Kind == etcd.None {
		s.queueEtcdTick(r)
		return
	}
	s.etcdEncoded = l.AppendTo(s.etcdEncoded[:0])
	s.w.etcd.Queue.Push(&r, s.etcdEncoded)
}

func (s *Sifter) queueEtcdMessage(r record.Record, text []byte) {
	r.Kind, r.Program = record.Foreign, k8s.Etcd
	s.w.etcd.Queue.Push(&r, text)
}

func (s *Sifter) queueEtcdTick(r record.Record) {
	if !s.w.Unordered {
		r.Kind = record.Tick
		s.w.etcd.Queue.Push(&r, nil)
	}
}
