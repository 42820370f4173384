package converter

import (
	"encoding/json"
	"io"
	"time"

	"go.opentelemetry.io/otel/attribute"

	"github.com/klogspan/klogspan/spans"
)

// DefaultSlow is the apiserver's own threshold for printing a block.
const DefaultSlow = 500 * time.Millisecond

// Options configure a Converter. The zero value suits most logs.
type Options struct {
	// Year is the year of each log's first line, and Zone the zone of its local
	// times. If set, they override what the input shows.
	Year int
	Zone *time.Location
	// Since and Until, if set, keep only the traces that overlap that range.
	Since, Until Bound
	// Slow is the least length of an audit or httplog request that becomes a
	// span. Zero means DefaultSlow; a negative value means every request.
	Slow time.Duration
	// Resource is put on every trace, over what the input shows.
	Resource []attribute.KeyValue
	// Notify, if set, hears of each guess and each kind of damage, once an input.
	Notify func(Diagnostic)
	// Traffic, if set, is given the counts of all requests in audit events and
	// httplog lines, roughly in order of time. Slow does not apply to them. It may
	// keep a Tally but must not call the Converter. Its calls never overlap each
	// other or those of emit.
	Traffic func(*spans.Tally)

	// Spill, if set, makes scratch space for lines of interest that must wait
	// and do not fit in memory: those of an input that is out of order, and with
	// ReadAhead those of every input. Close closes it.
	Spill func() (Scratch, error)
	// ReadAhead puts off conversion until Flush or Close, so that inputs can be
	// written one after another and still be merged by time. It needs Spill.
	ReadAhead bool
}

// A Bound is one end of a range of time.
type Bound struct {
	Time time.Time
	// Local says that only Time's date and clock count, in the log's own zone.
	Local bool
}

// Scratch is temporary storage, such as an *os.File.
type Scratch interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
}

// A Source describes an input.
type Source struct {
	// Name stands for the input in diagnostics and in a span's Origin. A date in
	// it is a last resort for the year.
	Name string
	// Log is shared by inputs that are parts of one log, such as rotated files.
	// They are read by rising Part, and then in the order of opening. An input
	// with no Log stands alone.
	Log  string
	Part int
	// Modified is when the input was last written: a last resort for the year.
	// Zero means now.
	Modified time.Time
	// Resource holds what is known about the writer from outside the input, such
	// as the k8s.* keys in a file's path.
	Resource []attribute.KeyValue
	// Instance is the service.instance.id of a log that shows no pod, host or address.
	Instance string
	// Resume, if set, continues from an earlier Converter's Checkpoint. The input
	// must then be written from its Offset on.
	Resume *Checkpoint
}

// A Checkpoint says how to go on with an input in another Converter without
// losing a trace. It is meant to be stored as JSON.
type Checkpoint struct {
	// Offset is the first byte that must be read again.
	Offset int64 `json:"offset"`
	// Done is true once the input is closed and nothing in it is needed again.
	Done bool `json:"done,omitempty"`
	// State is what was learnt from the input. Later releases can read it.
	State json.RawMessage `json:"state,omitempty"`
}

// A Diagnostic reports a guess, or something that could not be read.
type Diagnostic struct {
	File string
	// Line counts from 1. It is 0 if the message is about the whole input.
	Line    int64
	Message string
}

// Stats counts what a Converter has read, and what it left out.
type Stats struct {
	Bytes, Lines int64
	// Recognised counts the lines that were klog, audit or etcd lines.
	Recognised int64
	// AuditLines and EtcdLines count those of the last two kinds.
	AuditLines, EtcdLines int64
	// Unreadable counts records that looked useful but could not be read.
	Unreadable int64
	// Duplicates counts traces that were dropped as repeats.
	Duplicates int64
	// OutOfRange counts traces outside Since and Until.
	OutOfRange int64
	// Unjoined counts blocks that went out alone after waiting for their request.
	Unjoined int64
	// Overflowed counts traces that went out early because too many were waiting.
	Overflowed int64
	// LooseEvents counts lines, such as warnings and Service IP allocations, that
	// become events inside a startup, shutdown or burst but fell outside any.
	LooseEvents int64
}
