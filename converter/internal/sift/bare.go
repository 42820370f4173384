package sift

import (
	"bytes"
	"time"

	"github.com/klogspan/klogspan/converter/internal/envelope"
	"github.com/klogspan/klogspan/converter/internal/klog"
	"github.com/klogspan/klogspan/converter/internal/reader/block"
	"github.com/klogspan/klogspan/converter/internal/reader/etcd"
	"github.com/klogspan/klogspan/converter/internal/reader/incident"
	"github.com/klogspan/klogspan/converter/internal/record"
	"github.com/klogspan/klogspan/converter/internal/shape"
	"github.com/klogspan/klogspan/internal/k8s"
)

// continuationStarts are the first bytes of lines that are plainly more of an
// error. Some wrappers take the indentation off.
const continuationStarts = " \t}\"*,"

// addBare takes a line that is neither klog's nor JSON.
func (s *Sifter) addBare(text []byte) {
	w := s.w
	errorLines := w.errorLines
	w.errorLines = 0
	if shape.IsEtcdText(text) {
		s.addEtcdText(text)
		return
	}
	if l, isLogrus := klog.ParseLogrus(text); isLogrus {
		s.addLogrus(text, &l)
		return
	}
	switch {
	case w.isHost():
		s.addHostLine(text)
	case etcd.IsSlowSQL(text):
		s.addSlowSQL(text)
	case s.addAboutLease(text), s.addFileHeader(text):
	case incident.HasBareForm(text):
		s.addExit(text)
	case w.blockLines > 0 && w.klog != nil:
		s.addContinuation(text)
	case errorLines > 0 && klog.GoesOnWithError(text) && writtenTogether(w.errorStamp, s.line.Stamp.Read()):
		w.errorLines = errorLines - 1
		r := s.recordByStamp(record.Bare)
		s.keep(&r, text)
	case w.Unordered && bytes.ContainsAny(text[:1], continuationStarts): // Its first line may be in any row.
		s.part(Klog)
		r := s.recordByStamp(record.Bare)
		s.keep(&r, text)
	case s.addIfProof(text):
	case w.service == k8s.ServiceEtcd:
		s.addEtcdJournal(text)
	case w.blockLines > 0 && s.place.Offset == 0: // It may go on with the file before.
		s.addContinuation(text)
	case shape.IsLegacyAudit(text):
		s.Counts.Audit++
		s.Unreadable(s.line.Number, "the legacy audit format has no end times; set --audit-log-format=json on the apiserver")
	}
}

// writtenTogether reports whether two lines' stamps allow them to be one message.
// Some wrappers stamp only its first line.
func writtenTogether(first, next envelope.Reading) bool {
	const near = 2 * time.Second // Stamps can be in whole seconds.
	switch {
	case !next.Time.IsZero():
		return next.Time.Sub(first.Time).Abs() < near
	case !next.Wall.IsZero():
		return !first.Wall.IsZero() && (next.Wall.SinceNewYear()-first.Wall.SinceNewYear()).Abs() < near
	}
	return true
}

// addContinuation takes more of a block, of a value or of a list of checks.
func (s *Sifter) addContinuation(text []byte) {
	s.w.blockLines--
	p := s.part(Klog)
	// The date may be in the last piece of a wrapped header.
	if bytes.HasSuffix(text, []byte("):")) {
		if started, ok := block.ParseStarted(string(text)); ok {
			p.Timeline.Hint(started.Time.Add(started.Total), started.Zoned)
		}
	}
	r := s.recordByStamp(record.Bare)
	s.keep(&r, text)
}

// addExit takes a line such as "panic: …" or "Error: …". Any program can print
// one, so by itself it shows a log only if it proves a fault, or if the writer is
// known to be part of the control plane.
func (s *Sifter) addExit(text []byte) {
	s.w.blockLines = max(0, s.w.blockLines-1)
	isOwn := k8s.IsControlPlane(s.w.service) && !incident.MayBeToolsError(string(text))
	s.keepAlone(text, 'I', isOwn || isProof(text))
}

// addIfProof takes a line that starts as a sign does which proves a fault, and
// reports whether it was one. A program prints such a line if it has to exit
// before its logger is set up.
func (s *Sifter) addIfProof(text []byte) bool {
	isJournal := s.w.service == k8s.ServiceEtcd && s.w.etcd != nil
	if isJournal || !k8s.MayMatch(k8s.Kubernetes|k8s.Etcd, text) || !isProof(text) {
		return false
	}
	s.keepAlone(text, 'F', k8s.IsControlPlane(s.w.service) || s.line.Number == 1)
	return true
}

// isProof reports whether a line with which a process exits proves a fault.
func isProof(text []byte) bool {
	sign, _ := k8s.Match(k8s.Kubernetes|k8s.Etcd, 'F', string(text))
	return sign.Role == k8s.Proof
}

// keepAlone queues a bare line that stands by itself, with the other lines of
// its process. If showsLog, it counts as a line of a log.
func (s *Sifter) keepAlone(text []byte, severity byte, showsLog bool) {
	w := s.w
	isEtcd := w.service == k8s.ServiceEtcd || w.hasEtcdLines && !w.usesKlog && !w.Shared
	if !isEtcd {
		s.part(Klog)
		r := s.recordByStamp(record.Bare)
		r.Severity, r.Program = severity, k8s.Kubernetes|k8s.Etcd
		s.keep(&r, text)
		if showsLog {
			s.Counts.Klog++
		}
		return
	}
	stamp := s.line.Stamp.Read()
	r := s.record(record.Bare, stamp)
	if w.etcd == nil { // There is no line before it to take the time of.
		r, _ = s.recordOfJournal(record.Bare, Etcd)
	}
	r.Severity, r.Program = severity, k8s.Etcd
	s.part(Etcd).Queue.Push(&r, text)
	s.Counts.Etcd++
}

// addFileHeader reads the lines with which klog starts a file of its own.
func (s *Sifter) addFileHeader(text []byte) bool {
	if date, ok := bytes.CutPrefix(text, []byte("Log file created at: ")); ok {
		if at, err := time.Parse("2006/01/02 15:04:05", string(date)); err == nil {
			s.part(Klog).Timeline.Hint(at, false)
		}
		return true
	}
	host, ok := bytes.CutPrefix(text, []byte("Running on machine: "))
	if ok {
		s.part(Klog).Host = string(host)
	}
	return ok
}
