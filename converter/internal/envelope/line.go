// Package envelope turns the bytes of a log, as a user got hold of it, back
// into the lines that its processes wrote.
//
// Bytes pass through six steps:
//
//  1. The top of the input is surveyed for what holds throughout it, such as its
//     line ends (survey.go).
//  2. It is cut into physical lines. Those are grouped where a form spans several,
//     as JSON and CSV do (physical.go).
//  3. Wrappers are peeled off in a loop, until an anchor is reached: a token that
//     a process itself wrote (peel.go, anchor.go).
//  4. Text that has lost its line ends is cut again (flatten.go).
//  5. The damage of copying and pasting is repaired (repair.go).
//  6. Lines that began inside a field of a Trace block are marked as its text (gap.go).
package envelope

import "github.com/klogspan/klogspan/internal/k8s"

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
	// Site is that header's "cacher.go:482", if the wrapper kept it. It is valid as Text is.
	Site []byte
	// SameRow is true if the line came in one row of an export with the line before
	// it. It follows that line, whatever the order of the rows.
	SameRow bool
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
// Each field may be empty. It is stored as JSON by `klogspan follow`.
type Writer struct {
	// Key tells writers apart. It stays the same when the process restarts.
	Key string `json:"key,omitempty"`
	// Service is the program's usual name: kube-apiserver, coredns, k3s.
	Service string `json:"service,omitempty"`
	// Shared is true where several components log as one process, as in k3s.
	Shared bool `json:"shared,omitempty"`
	// Unordered is true where rows may come in any order, as in cloud exports.
	Unordered bool `json:"unordered,omitempty"`

	Cluster     string `json:"cluster,omitempty"`
	Node        string `json:"node,omitempty"`
	Namespace   string `json:"namespace,omitempty"`
	Pod         string `json:"pod,omitempty"`
	Container   string `json:"container,omitempty"`
	ContainerID string `json:"container_id,omitempty"`
	// Instance names the server where there is no pod or node, as EKS's stream ID does.
	Instance string `json:"instance,omitempty"`
	// Platform is the cloud, where the wrapper's shape shows it.
	Platform k8s.Platform `json:"platform,omitempty"`
}

// A context is what the wrappers peeled so far have said about a piece of text.
type context struct {
	writer *Writer
	// unprefixed is the writer that the rest of a block will seem to have, where
	// a program puts its name before the first line only.
	unprefixed *Writer
	stamp      Stamp
	number     int64
	layers     int
	severity   byte
	sameRow    bool
	site       []byte // goes with severity
	// onlyLine is true if the input has no other, so the text may have lost its
	// line ends. flattened is true where it is known to have.
	onlyLine, flattened bool
}
