package collector

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.uber.org/zap"

	"github.com/klogspan/klogspan/converter"
	"github.com/klogspan/klogspan/spans"
)

const (
	// gatherFor lets a new cluster's streams all turn up before any is converted:
	// a block waits for its audit event only if there is known to be an audit log.
	gatherFor = 2 * time.Second
	// replacedTimeout is the idle timeout of a container that has restarted since.
	replacedTimeout = 10 * time.Second
	// mostUnrecognised bounds the bytes kept of a stream that may be no control-plane log.
	mostUnrecognised = 256 << 10
)

// A fleet keeps a Converter for each cluster, and an Input for each of its streams.
type fleet struct {
	cfg     *Config
	options converter.Options
	emit    func(*spans.Trace) error
	metrics *metrics
	logger  *zap.Logger

	// now is not the time of day: it stands still while logs are held back.
	now      time.Time
	clusters map[string]*cluster
	streams  map[origin]*stream
	writes   int64
	text     []byte
}

type cluster struct {
	name      string
	converter *converter.Converter
	opened    time.Time
	streams   int
	counted   converter.Stats
}

type stream struct {
	origin      origin
	description description
	cluster     *cluster
	input       *converter.Input
	timeout     time.Duration
	// heard and write say when it last had records, by the clock and by count.
	heard time.Time
	write int64
	// digests holds those of its latest shares.
	digests [8]uint64
}

func newFleet(cfg *Config, options converter.Options, emit func(*spans.Trace) error, m *metrics, logger *zap.Logger) *fleet {
	return &fleet{
		cfg: cfg, options: options, emit: emit, metrics: m, logger: logger,
		now: time.Now(), clusters: map[string]*cluster{}, streams: map[origin]*stream{},
	}
}

func (f *fleet) write(logs plog.Logs) {
	written := map[string]bool{}
	for _, share := range split(logs) {
		s := f.streams[share.origin]
		if s == nil {
			s = f.open(share)
		}
		f.writeShare(s, share)
		written[s.cluster.name] = true
	}
	for name := range written {
		if c := f.clusters[name]; c != nil {
			f.flush(c)
		}
	}
}

func (f *fleet) writeShare(s *stream, share *share) {
	f.writes++
	s.heard, s.write = f.now, f.writes
	// A sender repeats a batch if our answer was lost, or if another exporter failed.
	// Read twice, it would seem to interrupt the block or startup that is open.
	digest := share.digest.Sum64()
	if slices.Contains(s.digests[:], digest) {
		f.metrics.add(repeatedRecords, int64(len(share.records)))
		return
	}
	copy(s.digests[1:], s.digests[:])
	s.digests[0] = digest

	for _, r := range share.records {
		f.text = append(f.text[:0], r.text...)
		f.check(s.input.WriteRecord(f.text, r.at))
	}
	if !f.cfg.Archive {
		s.input.CaughtUp()
	}
	if !s.input.Recognised() && s.input.Backlog() > mostUnrecognised {
		f.end(s)
	}
}

func (f *fleet) open(share *share) *stream {
	if len(f.streams) >= f.cfg.MaxStreams {
		oldest := slices.MinFunc(slices.Collect(maps.Values(f.streams)), func(a, b *stream) int { return cmp.Compare(a.write, b.write) })
		f.logger.Warn("Ended the longest silent stream to make room; raise max_streams", zap.String("stream", oldest.description.Name))
		f.metrics.add(evictedStreams, 1)
		f.end(oldest)
	}
	d := describe(share.resource, share.origin.marks)
	c := f.clusters[d.cluster]
	if c == nil {
		c = &cluster{name: d.cluster, converter: converter.New(f.options, f.emit), opened: f.now}
		f.clusters[c.name] = c
		f.metrics.add(openClusters, 1)
	}
	input, err := c.converter.Open(d.Source)
	f.check(err)
	s := &stream{origin: share.origin, description: d, cluster: c, input: input, timeout: f.cfg.IdleTimeout}
	for _, other := range f.streams {
		s.mayReplace(other)
		other.mayReplace(s)
	}
	f.streams[s.origin] = s
	c.streams++
	f.metrics.add(openStreams, 1)
	return s
}

// mayReplace hastens the end of an earlier run of the same container, since a
// startup that it never finished goes out only then.
func (s *stream) mayReplace(earlier *stream) {
	if a, b := &s.description, &earlier.description; s.cluster == earlier.cluster && a.container == b.container && a.restarts > b.restarts {
		earlier.timeout = min(earlier.timeout, replacedTimeout)
	}
}

// advance moves the clock on, which ends idle streams and the wait of finished traces.
func (f *fleet) advance(by time.Duration) {
	f.now = f.now.Add(by)
	for _, s := range f.streams {
		if f.now.Sub(s.heard) > s.timeout {
			f.end(s)
		}
	}
	for _, c := range f.clusters {
		f.flush(c)
	}
}

// flush leaves an archive to its Converter, which merges the streams by time
// when its memory is full and when it is closed.
func (f *fleet) flush(c *cluster) {
	if !f.cfg.Archive && f.now.Sub(c.opened) >= gatherFor {
		f.check(c.converter.Flush(f.now))
	}
	f.count(c)
}

func (f *fleet) end(s *stream) {
	f.check(s.input.Close())
	delete(f.streams, s.origin)
	f.metrics.add(openStreams, -1)
	c := s.cluster
	if c.streams--; c.streams == 0 {
		f.check(c.converter.Close())
		f.count(c)
		delete(f.clusters, c.name)
		f.metrics.add(openClusters, -1)
	}
}

func (f *fleet) close() {
	for _, s := range f.streams {
		f.end(s)
	}
}

func (f *fleet) count(c *cluster) {
	stats := c.converter.Stats()
	f.metrics.addChange(c.counted, stats)
	c.counted = stats
}

// check takes a Converter's error. There should be none: emit never fails, and
// there is neither scratch space nor a checkpoint.
func (f *fleet) check(err error) {
	if err != nil {
		f.logger.Error("The converter failed", zap.Error(err))
	}
}
