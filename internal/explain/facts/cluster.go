package facts

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"github.com/klogspan/klogspan/internal/explain/internal/list"
	"github.com/klogspan/klogspan/internal/explain/internal/period"
	"github.com/klogspan/klogspan/internal/traffic"
)

// A Cluster holds the facts that share a k8s.cluster.name. Each list is in
// order of time, whatever the order in which the traces came.
type Cluster struct {
	Name      string
	Processes []*Process
	// Covered runs from the first line of any log to the last.
	Covered period.Period
	// Live is as in Set.
	Live bool

	// Slow holds the slow requests and every block, Streams the long-running
	// requests, and Failures the requests that failed quickly.
	Slow, Streams, Failures []*Operation
	Store                   []*StoreOp
	Events                  []*Event
	Startups                []*Startup
	// Traffic may be nil, and may also hold other clusters' requests.
	Traffic *traffic.Store
}

// Clusters sorts the facts by cluster.
func (s *Set) Clusters() []*Cluster {
	processes := slices.SortedFunc(maps.Values(s.processes), func(a, b *Process) int {
		return cmp.Or(a.Program.Compare(b.Program), period.Compare(a.Covered, b.Covered), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.File, b.File))
	})
	var out []*Cluster
	for _, same := range list.GroupBy(processes, func(p *Process) string { return p.Program.Cluster }) {
		name := same[0].Program.Cluster
		c := &Cluster{
			Name: name, Live: s.Live, Processes: same, Traffic: s.Traffic,
			Slow: s.slow.in(name), Streams: s.streams.in(name), Failures: s.failures.in(name),
			Store: s.store.in(name), Events: s.events.in(name), Startups: s.startups.in(name),
		}
		for _, p := range same {
			c.Covered = c.Covered.Join(p.Covered)
		}
		c.Covered.From = min(max(c.Covered.From, s.since), c.Covered.To)
		out = append(out, c)
	}
	return out
}

// in returns one cluster's facts, in order.
func (b *bounded[T]) in(cluster string) []T {
	facts := list.Where(b.items, func(f T) bool { return f.source().Process.Program.Cluster == cluster })
	slices.SortFunc(facts, func(a, b T) int {
		byTime := period.Compare(a, b)
		if byTime != 0 {
			return byTime
		}
		x, y := a.source(), b.source()
		return cmp.Or(bytes.Compare(x.Span[:], y.Span[:]), x.Program().Compare(y.Program()))
	})
	return facts
}
