package spans

import (
	"time"

	"go.opentelemetry.io/otel/attribute"
)

// A Tally counts requests that ended in one second of one log, however quick
// they were. A second can have several tallies, and no request is in two.
type Tally struct {
	// Process is that of the Log that was read, and Resource names its apiserver.
	Process  int
	Resource attribute.Set
	// Kind is LogAudit for audit events, and LogKlog for httplog lines. A request
	// that is in both counts as the audit log's.
	Kind LogKind
	// Second is the start of the second, in UTC.
	Second time.Time
	Rows   []TallyRow
}

// A TallyRow counts the requests of one kind.
type TallyRow struct {
	RequestKind
	Count int
	// Latencies holds how long each took. It is empty for long-running
	// requests, and where the log does not say.
	Latencies []time.Duration
}

// A RequestKind says who asked for what, and how it ended. What the log does
// not show is empty: httplog has no user, and audit events no priority level.
type RequestKind struct {
	// User is the authenticated user, and Agent the whole User-Agent header.
	User, Agent string
	// Address is the client's IP address. It is set only where User is empty or
	// "system:anonymous".
	Address string
	// Verb is GET, LIST, WATCH, POST, PUT, PATCH, DELETE, DELETECOLLECTION, or
	// another HTTP method.
	Verb string
	// Resource starts with a slash for a path that names no resource: it is then
	// a well-known first segment, such as "/readyz" or "/apis", or else "/".
	Group, Resource, Subresource, Namespace string
	PriorityLevel                           string
	// Status is the HTTP status code, or 0.
	Status int
	// Unpaginated is true of a LIST that set no limit.
	Unpaginated bool
	// LongRunning is true if the client chose how long it lasted, as in a watch or an exec.
	LongRunning bool
}
