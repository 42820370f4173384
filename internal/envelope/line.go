// Package envelope turns the bytes of a log, as a user got hold of it, back
// into the lines that its processes wrote.
package envelope

import (
	"time"

	"github.com/klogspan/klogspan/internal/klog"
)

// A Line is one line as its process wrote it, with what its wrappers knew.
type Line struct {
	// Text has no wrappers, prefixes, colour codes or line end, and is not
	// empty. A klog header or a Trace[…] token, if any, is at its start. A
	// process's own JSON (klog, etcd, an audit event) is one object, whole. Text
	// may be invalid UTF-8, and is valid only until the callback returns.
	Text []byte
	// Writer is never nil. Lines of one writer share one pointer.
	Writer *Writer
	Stamp  Stamp
	// Severity is 'I', 'W', 'E' or 'F' where a wrapper took the klog header off,
	// as GKE does. Stamp is then the header's time. Otherwise it is 0.
	Severity byte
	// PID is the process ID, where a wrapper gives it.
	PID int
	// Number is the line of the input on which this one began, from 1.
	Number int64
	// Restart is a place from which a new Decoder yields this line, and all
	// that follow it, again. Several lines may share one.
	Restart Position
}

// A Position is a place in the input.
type Position struct {
	Offset int64 // bytes before it
	Lines  int64 // line ends before it
}

// A Writer is a process's log within an input, as far as wrappers name it.
// Each field may be empty.
type Writer struct {
	// Key tells writers apart. It stays the same when the process restarts.
	Key string
	// Service is the program's usual name: kube-apiserver, coredns, k3s.
	Service string
	// Shared is true where several components log as one process, as in k3s.
	Shared bool
	// Unordered is true where rows may come in any order, as in cloud exports.
	Unordered bool

	Cluster, Node, Namespace, Pod, Container, ContainerID string
	// Instance names the server where there is no pod or node, as EKS's stream ID does.
	Instance string
}

// A Stamp is the time that a wrapper put on a line. It is read only on demand,
// since most lines are of no interest.
type Stamp struct {
	at time.Time
}

// A Reading is what a Stamp says. It may say nothing.
type Reading struct {
	// Time is set if the stamp names an instant.
	Time time.Time
	// Wall is set instead if the stamp has no zone, as in syslog.
	Wall klog.Wall
	// Year goes with Wall, if the stamp has one.
	Year int
}

// Read parses the stamp. Like Line.Text, it is valid only during the callback.
func (s Stamp) Read() Reading { return Reading{Time: s.at} }
