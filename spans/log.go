package spans

import (
	"time"

	"go.opentelemetry.io/otel/attribute"
)

// A Log says what one process's log covers. A quiet log makes no trace, and
// still shows that its process was there and had nothing to report.
type Log struct {
	// Process identifies the log among those of one Converter. Its traces carry
	// the same value, even where their resources differ.
	Process  int
	Resource attribute.Set
	Kind     LogKind
	// Node is the machine that the process ran on, or "" if nothing shows it.
	Node string
	// File names the log's first input.
	File string
	// First and Last are the times of its first and last lines, in the log's own
	// zone. They are zero for an empty file, which is listed if its name shows whose it is.
	First, Last time.Time
	// Inferred holds InferredYear and InferredZone if those times rest on a guess.
	Inferred Inferred
	Lines    int64
	// JSON is true if the process logs JSON.
	JSON bool
	// Platform names the distribution or cloud, such as "k3s" or "eks", if the log shows it.
	Platform string
	// Server is the Process of the apiserver that wrote an audit log, or 0.
	Server int
}

// LogKind says which family of lines a Log holds.
type LogKind string

// The kinds of log. One file can hold several, as k3s's journal does.
const (
	LogKlog  LogKind = "klog"
	LogAudit LogKind = "audit"
	LogEtcd  LogKind = "etcd"
)
