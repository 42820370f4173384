package converter

import (
	"cmp"
	"errors"
	"sync"
	"time"

	"github.com/klogspan/klogspan/converter/internal/backlog"
	"github.com/klogspan/klogspan/converter/internal/join"
	"github.com/klogspan/klogspan/converter/internal/once"
	"github.com/klogspan/klogspan/converter/internal/reader/request"
	"github.com/klogspan/klogspan/spans"
)

// memoryBudget is how many bytes of lines may wait in memory, in all inputs
// together. It is also how far a lone log is read ahead to learn its year.
const memoryBudget = 16 << 20

// A Converter is fed the inputs of one cluster and hands out finished traces.
// It does no I/O of its own. Its methods, and those of different Inputs, may be
// called from different goroutines.
type Converter struct {
	opts   Options
	filter request.Filter
	emit   func(*spans.Trace) error
	store  backlog.Store

	// mu is shared by Inputs while they sift, and held alone while converting.
	mu        sync.RWMutex
	err       error
	inputs    []*Input // those with lines to come or to convert
	logs      map[string]*log
	lanes     []*lane
	directory directory
	joiner    join.Joiner
	serial    int
	// window holds the latest requests while they are counted. batch is room to decode them in.
	window once.Window
	batch  request.Batch
	// offset is the zone of the latest kube-apiserver line, for local Bounds.
	offset time.Duration

	// notes guards what follows, and calls to opts.Notify.
	notes sync.Mutex
	stats Stats
}

var errClosed = errors.New("converter: already closed")

// New returns a Converter that passes each trace to emit, which may keep it but
// must not call the Converter. Calls to emit never overlap, and a slow emit
// slows the reader. Once emit returns an error, Write, Flush and Close all
// return that error.
func New(opts Options, emit func(*spans.Trace) error) *Converter {
	c := &Converter{opts: opts, filter: request.Filter{Slow: cmp.Or(opts.Slow, DefaultSlow)}, emit: emit, logs: map[string]*log{}}
	c.joiner.Emit, c.window.Emit = c.deliver, opts.Traffic
	if opts.Spill != nil {
		c.store.NewScratch = func() (backlog.Scratch, error) { return opts.Spill() }
	}
	return c
}

// Flush is for live logs. It converts what has been written, merged by time,
// for as long as every input has lines waiting, has caught up or is closed.
// Then it hands out the traces that have waited long enough by the clock now.
// A log ends at the first Flush that finds all of its inputs closed.
func (c *Converter) Flush(now time.Time) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err == nil && c.convert(untilStarved) {
		c.idle(now)
	}
	return c.err
}

// Close closes every input and hands out all that is left. Spans that are still
// open are marked incomplete, so a caller that will resume must not call it.
func (c *Converter) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if errors.Is(c.err, errClosed) {
		return nil
	}
	for _, in := range c.inputs {
		in.close()
	}
	if c.err == nil {
		c.convert(untilStarved)
		c.window.Close()
		c.joiner.Close()
	}
	err := cmp.Or(c.err, c.store.Close())
	c.err = cmp.Or(err, errClosed)
	return err
}

// Unfinished returns copies of the traces that are still open in live logs, such
// as a run of errors that goes on, or a request that timed out and waits for its
// block. Each has the IDs that it will be handed out with.
func (c *Converter) Unfinished() []*spans.Trace {
	c.mu.Lock()
	defer c.mu.Unlock()
	var open []*spans.Trace
	for _, l := range c.lanes {
		open = append(open, l.process.Unfinished()...)
	}
	return append(open, c.joiner.LongWaiting()...)
}

// Stats returns the counts so far.
func (c *Converter) Stats() Stats {
	c.mu.RLock()
	defer c.mu.RUnlock()
	c.notes.Lock()
	defer c.notes.Unlock()
	stats, counts := c.stats, c.joiner.Counts
	stats.Duplicates, stats.Unjoined, stats.Overflowed = counts.Duplicates, counts.Unjoined, counts.Overflowed
	return stats
}

func (c *Converter) count(change func(*Stats)) {
	c.notes.Lock()
	defer c.notes.Unlock()
	change(&c.stats)
}

func (c *Converter) deliver(t *spans.Trace) {
	root := t.Root
	since, until := c.instant(c.opts.Since), c.instant(c.opts.Until)
	isLate := !until.IsZero() && root.Start.After(until)
	switch {
	case c.err != nil:
	case !isExportable(root.Start) || !isExportable(root.End):
		c.count(func(s *Stats) { s.Unreadable++ })
	case root.End.Before(since) || isLate:
		c.count(func(s *Stats) { s.OutOfRange++ })
	default:
		c.err = c.emit(t)
	}
}

func (c *Converter) instant(b Bound) time.Time {
	if !b.Local || b.Time.IsZero() {
		return b.Time
	}
	zone := c.opts.Zone
	if zone == nil {
		zone = time.FixedZone("", int(c.offset/time.Second))
	}
	t := b.Time
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), zone)
}
