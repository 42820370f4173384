package collector

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/collector/consumer"
	"go.uber.org/zap"

	"github.com/klogspan/klogspan/converter"
)

const (
	// longestBackoff is how long, by the Collector's defaults, a sender may wait
	// before it offers refused logs again.
	longestBackoff = 45 * time.Second
	// mostEnded bounds the clusters that have no stream left, but still hold traces.
	mostEnded = 1000
)

var errTooManyClusters = errors.New("too many clusters are waiting for the traces pipeline")

// A fleet knows the clusters, and which of them each stream belongs to. Clusters
// share nothing else, so the fleet's lock is held only to look one up. It may be
// taken while a cluster's is held, and never the other way round.
type fleet struct {
	cfg     *Config
	options converter.Options
	next    consumer.Traces
	metrics *metrics
	logger  *zap.Logger

	// running ends the clusters' tickers.
	running context.Context
	stop    context.CancelFunc
	tickers sync.WaitGroup
	// refused is when a sender was last turned away, or gave up waiting. One sender
	// may carry many clusters, so it counts for them all.
	refused atomic.Pointer[time.Time]
	// writes numbers the shares, to tell which stream has been silent longest.
	writes atomic.Int64

	mu       sync.Mutex
	clusters map[string]*cluster
	streams  map[origin]*stream
}

func newFleet(cfg *Config, options converter.Options, next consumer.Traces, m *metrics, logger *zap.Logger) *fleet {
	f := &fleet{
		cfg: cfg, options: options, next: next, metrics: m, logger: logger,
		clusters: map[string]*cluster{}, streams: map[origin]*stream{},
	}
	f.running, f.stop = context.WithCancel(context.Background())
	return f
}

// route sorts a batch's shares by cluster. The clusters come in the order of
// their names, and stay in the fleet until they are released.
func (f *fleet) route(all []*share) ([]*cluster, map[*cluster][]*share, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.running.Err() != nil {
		return nil, nil, errShutDown
	}
	if len(f.clusters) > f.cfg.MaxStreams+mostEnded {
		f.noteRefusal()
		return nil, nil, errTooManyClusters
	}
	shares := map[*cluster][]*share{}
	for _, s := range all {
		c := f.clusterOf(s)
		shares[c] = append(shares[c], s)
	}
	clusters := slices.SortedFunc(maps.Keys(shares), func(a, b *cluster) int { return cmp.Compare(a.name, b.name) })
	for _, c := range clusters {
		c.senders++
	}
	return clusters, shares, nil
}

func (f *fleet) clusterOf(s *share) *cluster {
	if known := f.streams[s.origin]; known != nil {
		return known.cluster
	}
	name := describe(s.resource, s.origin.marks).cluster
	c := f.clusters[name]
	if c == nil {
		c = newCluster(f, name)
		f.clusters[name] = c
		f.tickers.Go(func() { c.run(f.running) })
	}
	return c
}

func (f *fleet) release(clusters []*cluster) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, c := range clusters {
		c.senders--
	}
}

// retire forgets a cluster that holds nothing, unless logs for it are on their way.
func (f *fleet) retire(c *cluster) (retired bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if c.senders > 0 {
		return false
	}
	delete(f.clusters, c.name)
	return true
}

// addStream counts s against max_streams. It may mark another stream as
// evicted, which that stream's cluster will then end.
func (f *fleet) addStream(s *stream) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.streams) >= f.cfg.MaxStreams {
		oldest := slices.MinFunc(slices.Collect(maps.Values(f.streams)), func(a, b *stream) int {
			return cmp.Compare(a.lastWrite.Load(), b.lastWrite.Load())
		})
		f.logger.Warn("Ended the longest silent stream to make room; raise max_streams", zap.String("stream", oldest.description.Name))
		f.metrics.add(evictedStreams, 1)
		oldest.evicted.Store(true)
		delete(f.streams, oldest.origin)
	}
	f.streams[s.origin] = s
}

func (f *fleet) removeStream(s *stream) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.streams, s.origin)
}

func (f *fleet) noteRefusal() { f.refused.Store(new(time.Now())) }

// sendersMayBeBackingOff reports whether logs could be late because we refused some.
func (f *fleet) sendersMayBeBackingOff() bool {
	refused := f.refused.Load()
	return refused != nil && time.Since(*refused) <= longestBackoff
}

// shutDown turns further logs away, stops the tickers, and returns the clusters.
func (f *fleet) shutDown() []*cluster {
	f.mu.Lock()
	f.stop()
	f.mu.Unlock()
	f.tickers.Wait()
	return f.allClusters()
}

func (f *fleet) allClusters() []*cluster {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Collect(maps.Values(f.clusters))
}
