// Package envelope turns the bytes of a log, as a user got hold of it, back
// into the lines that its processes wrote.
//
// Bytes pass through four stages. The top of the input is surveyed for what
// holds throughout it, such as its encoding. It is cut into physical lines,
// and those are grouped where a form spans several, as JSON and CSV do. Wrappers
// are peeled off in a loop, until an anchor is reached: a token that a process
// itself wrote. Last, the damage of copying and pasting is repaired.
package envelope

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
	// suspect is true where the text may have lost its line ends, and flattened
	// where it is known to have.
	suspect, flattened bool
}
