// Package converter turns Kubernetes control-plane logs into traces.
package converter

import (
	"time"

	"github.com/klogspan/klogspan/spans"
)

// A Converter is fed the inputs of one cluster and hands out finished traces.
// It does no I/O and reads no clock of its own. Its methods, and those of
// different Inputs, may be called from different goroutines.
type Converter struct{}

// New returns a Converter that passes each trace to emit, which may keep it.
// Calls to emit never overlap, and a slow emit slows the reader. Once emit
// returns an error, Write, Flush and Close all return that error.
func New(opts Options, emit func(*spans.Trace) error) *Converter { return &Converter{} }

// Open adds an input. It fails only if src.Resume cannot be understood.
func (c *Converter) Open(src Source) (*Input, error) { return &Input{}, nil }

// Flush is for live logs. It converts what has been written, merged by time,
// for as long as every input has lines waiting, has caught up or is closed.
// Then it hands out the traces that have waited long enough by the clock now.
// A log ends at the first Flush that finds all of its inputs closed.
func (c *Converter) Flush(now time.Time) error { return nil }

// Checkpoints returns, for each input, the place from which another Converter
// would hand out every trace that this one has not. An input is listed until
// its Checkpoint has been returned as Done. No Write may be under way.
func (c *Converter) Checkpoints() map[*Input]Checkpoint { return nil }

// Close closes every input and hands out all that is left. Spans that are still
// open are marked incomplete, so a caller that will resume must not call it.
func (c *Converter) Close() error { return nil }

// Stats returns the counts so far.
func (c *Converter) Stats() Stats { return Stats{} }

// An Input is one file or stream of log text, in any wrapper, not compressed.
type Input struct{}

// Write takes the next bytes, cut anywhere.
func (in *Input) Write(p []byte) (int, error) { return len(p), nil }

// WriteRecord takes one whole record: a line, or a block of several. If not
// zero, at is the time that the record's wrapper gave it.
func (in *Input) WriteRecord(text []byte, at time.Time) error { return nil }

// CaughtUp says that the input has no more to give for now, so that Flush need
// not wait for it. The next Write undoes it.
func (in *Input) CaughtUp() {}

// Backlog returns the bytes of memory taken by lines that wait for Flush.
func (in *Input) Backlog() int { return 0 }

// Recognised reports whether any line so far was a klog, audit or etcd line.
func (in *Input) Recognised() bool { return false }

// Close ends the input.
func (in *Input) Close() error { return nil }
