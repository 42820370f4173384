package sift

import (
	"strings"
	"time"

	"github.com/klogspan/klogspan/converter/internal/clock"
	"github.com/klogspan/klogspan/converter/internal/klog"
	"github.com/klogspan/klogspan/converter/internal/reader/etcd"
	"github.com/klogspan/klogspan/converter/internal/reader/incident"
	"github.com/klogspan/klogspan/converter/internal/record"
	"github.com/klogspan/klogspan/internal/k8s"
)

// isHost reports whether the writer is one of a journal's that tell what the
// machine did to a process: started, stopped or killed it, or went down itself.
func (w *writer) isHost() bool {
	return w.service == "systemd" || w.service == "systemd-logind" || w.service == "kernel"
}

// addLogrus takes a line such as those that k3s writes between its components' lines.
func (s *Sifter) addLogrus(line []byte, l *klog.LogrusLine) {
	if !l.Time.IsZero() {
		p := s.part(Klog)
		p.Timeline.Hint(l.Time, true)
		p.Shared = p.Shared || klog.After(line, "k3s") != nil
	}
	if etcd.IsSlowSQL(l.Message) {
		s.addSlowSQL(l.Message)
		return
	}
	lease := incident.AboutLease(line)
	isKept := lease != nil && s.keepLease(lease, l.Time)
	if isKept || !s.w.mayBeControlPlane() {
		return
	}
	const programs = k8s.Kubernetes | k8s.Kine
	r := s.record(record.Tick, s.line.Stamp.Read())
	if l.Severity != 'I' || k8s.MayMatch(programs, l.Message) {
		r.Kind, r.Severity, r.Program = record.Foreign, l.Severity, programs
	}
	// So many programs use logrus that its chatter alone shows no control plane.
	p := s.part(Klog)
	if r.Kind != record.Tick || p.Shared || k8s.IsControlPlane(s.w.service) {
		s.Counts.Klog++
	}
	switch {
	case r.Kind == record.Tick && (l.Time.IsZero() || s.w.Unordered || s.w.hasHeaders):
		return
	case !l.Time.IsZero():
		s.dateAsNeighbours(&r, l.Time)
	default:
		s.tick(s.w) // It takes its time from the line before it.
		s.dateByStamp(&r)
	}
	s.keep(&r, []byte(l.Text()))
}

// mayBeControlPlane is false of the container runtimes and of the applications
// that log with logrus too.
func (w *writer) mayBeControlPlane() bool {
	return !k8s.IsBystander(w.service) || strings.HasPrefix(w.service, "k0s")
}

// addAboutLease takes a line of some other logger, such as zap's console format,
// if it says that its program failed to keep its lease.
func (s *Sifter) addAboutLease(line []byte) bool {
	if line[0] == '\t' {
		return false // It is inside a value of several lines, which may be a client's.
	}
	lease := incident.AboutLease(line)
	return lease != nil && s.keepLease(lease, klog.ParseTimestamp(string(klog.UpTo(line, '\t'))))
}

// keepLease queues what AboutLease found. With no time at all, it is mere text.
func (s *Sifter) keepLease(lease []byte, at time.Time) bool {
	r := s.record(record.Bare, s.line.Stamp.Read())
	if at.IsZero() {
		s.dateByStamp(&r)
	} else {
		s.dateAsNeighbours(&r, at)
	}
	if r.Stamp == 0 && r.Wall.IsZero() && !s.w.hasHeaders {
		return false
	}
	s.part(Klog)
	s.Counts.Klog++
	s.keep(&r, klog.UpTo(lease, '"'))
	return true
}

// addHostLine takes a line of systemd's or the kernel's. Only one that shows
// a fault of the control plane makes an input a log.
func (s *Sifter) addHostLine(text []byte) {
	severity, matches := severityBySign(k8s.Systemd, string(text))
	if !matches {
		return
	}
	r, isDated := s.recordOfJournal(record.Foreign, Klog)
	if !isDated {
		return
	}
	r.Severity, r.Program = severity, k8s.Systemd
	s.keep(&r, text)
	if severity == 'W' {
		s.Counts.Klog++
	}
}

// severityBySign is for a message whose level was lost. It reports whether it
// would match a sign that is not routine, and the severity that suits that.
func severityBySign(program k8s.Program, text string) (severity byte, matches bool) {
	sign, _ := k8s.Match(program, 'W', text)
	switch {
	case sign == nil || sign.Role == k8s.Routine:
		return 0, false
	case sign.Role == k8s.Symptom || sign.Role == k8s.Proof || len(sign.Prefix) == 0:
		return 'W', true
	}
	return 'I', true
}

// recordOfJournal starts a record of a line whose only time is its wrapper's.
func (s *Sifter) recordOfJournal(kind record.Kind, family Family) (r record.Record, isDated bool) {
	stamp := s.line.Stamp.Read()
	r = s.record(kind, stamp)
	r.Instant, r.Wall = r.Stamp, stamp.Wall
	if r.Instant == 0 && r.Wall.IsZero() {
		return r, false
	}
	p := s.part(family)
	if !r.Wall.IsZero() {
		r.Stretch = p.Timeline.Observe(r.Wall, stamped(r.Wall, stamp))
	}
	return r, true
}

// dateAsNeighbours dates a line that another logger of the same process wrote.
// It goes by its local time, so that it stays in step with the klog lines
// around it whatever year and zone the user gives those.
func (s *Sifter) dateAsNeighbours(r *record.Record, at time.Time) {
	r.Wall = klog.WallOf(at)
	r.Stretch = s.part(Klog).Timeline.Observe(r.Wall, clock.Dated(r.Wall, at, clock.FromNeighbour).InZoneOf(at))
}
