package collector

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/klogspan/klogspan/converter"
	"github.com/klogspan/klogspan/internal/run/live"
	"github.com/klogspan/klogspan/spans"
)

const (
	tickEvery = 200 * time.Millisecond
	// gatherFor lets a new cluster's streams all turn up before any is converted:
	// a block waits for its audit event only if there is known to be an audit log.
	gatherFor = 2 * time.Second
	// replacedTimeout is the idle timeout of a container that has restarted since.
	replacedTimeout = 10 * time.Second
	// mostUnrecognised bounds the bytes kept of a stream that may be no control-plane log.
	mostUnrecognised = 256 << 10
)

// A cluster has a Converter, an Input for each of its streams, and a lock of its own.
type cluster struct {
	fleet  *fleet
	name   string
	logger *zap.Logger
	// senders counts the batches that have been routed here. The fleet's lock guards it.
	senders int
	active  atomic.Pointer[[]live.Labels]

	// turn is a lock on what follows, which a caller can give up waiting for.
	turn chan struct{}
	// now is not the time of day: it stands still while logs are held back.
	now     time.Time
	streams map[origin]*stream
	// converter and watcher are nil while there are no streams.
	converter *converter.Converter
	watcher   *live.Watcher
	opened    time.Time
	counted   converter.Stats
	outbox    *outbox
	text      []byte
	shutDown  bool
}

type stream struct {
	origin      origin
	description description
	cluster     *cluster
	input       *converter.Input
	timeout     time.Duration
	// heard is when it last had records, by its cluster's clock.
	heard time.Time
	// digests holds those of its latest shares.
	digests [8]uint64

	// The fleet uses these two without the cluster's lock.
	lastWrite atomic.Int64
	evicted   atomic.Bool
}

func newCluster(f *fleet, name string) *cluster {
	logger := f.logger
	if name != "" {
		logger = logger.With(zap.String("cluster", name))
	}
	c := &cluster{
		fleet: f, name: name, logger: logger,
		turn: make(chan struct{}, 1), now: time.Now(), streams: map[origin]*stream{},
		outbox: &outbox{next: f.next, metrics: f.metrics, logger: logger},
	}
	c.active.Store(new([]live.Labels))
	return c
}

func (c *cluster) lock(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case c.turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (c *cluster) unlock() { <-c.turn }

// run ticks until ctx ends, or until the cluster holds nothing.
func (c *cluster) run(ctx context.Context) {
	ticks := time.Tick(tickEvery)
	for retired := false; !retired; {
		select {
		case <-ticks:
		case <-ctx.Done():
		}
		if c.lock(ctx) != nil {
			return
		}
		c.tick(ctx)
		retired = len(c.streams) == 0 && c.outbox.empty() && c.fleet.retire(c)
		c.unlock()
	}
}

// tick moves the clock on, which ends idle streams and the wait of finished traces.
// It does not while our own refusal may be what keeps the streams silent: an
// outage must not cut blocks short or part them from their requests.
func (c *cluster) tick(ctx context.Context) {
	if c.outbox.empty() && !c.fleet.sendersMayBeBackingOff() {
		c.now = c.now.Add(tickEvery)
		c.flush()
	}
	c.diagnose()
	c.endStreamsThatAreOver()
	_ = c.outbox.deliver(ctx) // it has logged and counted what went wrong
}

func (c *cluster) write(shares []*share) {
	for _, share := range shares {
		s := c.streams[share.origin]
		if s != nil && s.evicted.Load() {
			c.end(s)
			s = nil
		}
		if s == nil {
			s = c.open(share)
		}
		c.writeShare(s, share)
	}
	c.flush()
}

func (c *cluster) writeShare(s *stream, share *share) {
	s.heard = c.now
	s.lastWrite.Store(c.fleet.writes.Add(1))
	// A sender repeats a batch if our answer was lost, or if another exporter failed.
	// Read twice, it would seem to interrupt the block or startup that is open.
	digest := share.digest.Sum64()
	if slices.Contains(s.digests[:], digest) {
		c.fleet.metrics.add(repeatedRecords, int64(len(share.records)))
		return
	}
	copy(s.digests[1:], s.digests[:])
	s.digests[0] = digest

	for _, r := range share.records {
		c.text = append(c.text[:0], r.text...)
		c.check(s.input.WriteRecord(c.text, r.at))
	}
	if !c.fleet.cfg.Archive {
		s.input.CaughtUp()
	}
	if !s.input.Recognised() && s.input.Backlog() > mostUnrecognised {
		c.end(s)
	}
}

func (c *cluster) open(share *share) *stream {
	if c.converter == nil {
		c.startConverting()
	}
	d := describe(share.resource, share.origin.marks)
	input, err := c.converter.Open(d.Source)
	c.check(err)
	s := &stream{origin: share.origin, description: d, cluster: c, input: input, timeout: c.fleet.cfg.IdleTimeout, heard: c.now}
	s.lastWrite.Store(c.fleet.writes.Add(1))
	for _, other := range c.streams {
		s.mayReplace(other)
		other.mayReplace(s)
	}
	c.streams[s.origin] = s
	c.fleet.metrics.add(openStreams, 1)
	c.fleet.addStream(s)
	for _, other := range c.streams {
		if other != s && other.evicted.Load() {
			c.end(other)
		}
	}
	return s
}

func (c *cluster) startConverting() {
	c.watcher = c.newWatcher()
	options := c.fleet.options
	options.Traffic = func(t *spans.Tally) {
		c.fleet.metrics.diagnosis.addTally(t)
		c.watcher.AddTally(t)
	}
	c.converter = converter.New(options, func(t *spans.Trace) error {
		c.watcher.Add(t)
		c.outbox.add(t)
		return nil
	})
	c.opened, c.counted = c.now, converter.Stats{}
	c.fleet.metrics.add(openClusters, 1)
}

func (c *cluster) stopConverting() {
	c.check(c.converter.Close())
	c.count()
	c.watcher.Close(c.converter, time.Now())
	c.noteActive()
	c.converter, c.watcher = nil, nil
	c.fleet.metrics.add(openClusters, -1)
}

// mayReplace hastens the end of an earlier run of the same container, since a
// startup that it never finished goes out only then.
func (s *stream) mayReplace(earlier *stream) {
	a, b := &s.description, &earlier.description
	if a.container == b.container && a.restarts > b.restarts {
		earlier.timeout = min(earlier.timeout, replacedTimeout)
	}
}

// flush leaves an archive to its Converter, which merges the streams by time
// when its memory is full and when it is closed.
func (c *cluster) flush() {
	if c.converter == nil {
		return
	}
	if !c.fleet.cfg.Archive && c.now.Sub(c.opened) >= gatherFor {
		c.check(c.converter.Flush(c.now))
		c.diagnose()
	}
	c.count()
}

func (c *cluster) endStreamsThatAreOver() {
	for _, s := range c.streams {
		if c.now.Sub(s.heard) > s.timeout || s.evicted.Load() {
			c.end(s)
		}
	}
}

func (c *cluster) end(s *stream) {
	c.check(s.input.Close())
	delete(c.streams, s.origin)
	c.fleet.removeStream(s)
	if len(c.streams) == 0 {
		c.stopConverting()
	}
	// This comes last, so that streams and waiting_traces are never both 0 with work left.
	c.fleet.metrics.add(openStreams, -1)
}

// close ends every stream, and delivers until ctx ends.
func (c *cluster) close(ctx context.Context) error {
	c.turn <- struct{}{} // Not lock: even a caller that has no time left is told what is lost.
	defer c.unlock()
	c.shutDown = true
	for _, s := range c.streams {
		c.end(s)
	}
	return c.outbox.drain(ctx)
}

func (c *cluster) count() {
	stats := c.converter.Stats()
	c.fleet.metrics.addChange(c.counted, stats)
	c.counted = stats
}

// check takes a Converter's error. There should be none: emit never fails, and
// there is neither scratch space nor a checkpoint.
func (c *cluster) check(err error) {
	if err != nil {
		c.logger.Error("The converter failed", zap.Error(err))
	}
}
