// Package waterfall draws traces in a terminal.
package waterfall

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/klogspan/klogspan/internal/meaning"
	"github.com/klogspan/klogspan/spans"
)

// DefaultLimit fills about two screens.
const DefaultLimit = 5

// Traces of different sorts are ranked apart: any startup outlasts most slow requests.
const (
	sortRequests = iota
	sortLifecycle
	sortIncidents
	sortEtcd
	sorts
)

var sortTitles = [sorts]string{"Requests and blocks", "Startups and shutdowns", "Incidents", "etcd operations"}

func sortOf(root *spans.Span) int {
	switch root.Kind {
	case spans.KindRequest, spans.KindBlock:
		return sortRequests
	case spans.KindStartup, spans.KindShutdown:
		return sortLifecycle
	case spans.KindEtcd:
		return sortEtcd
	}
	return sortIncidents
}

// A Gallery keeps the slowest traces of each sort, and draws them.
type Gallery struct {
	// Limit is how many of each sort are kept. Zero keeps all.
	Limit int
	// ID, if set, keeps only the traces that it names, to be drawn in full: an
	// audit ID, a block ID, or a trace ID or its first digits.
	ID string

	shelves [sorts]shelf
}

type shelf struct {
	traces []*spans.Trace
	seen   int
}

// Add offers a trace. The Gallery holds at most twice its Limit of each sort.
func (g *Gallery) Add(t *spans.Trace) {
	if g.ID != "" && !names(g.ID, t) {
		return
	}
	s := &g.shelves[sortOf(t.Root)]
	s.traces = append(s.traces, t)
	s.seen++
	if g.Limit > 0 && len(s.traces)/2 >= g.Limit {
		s.rank(g.Limit)
	}
}

// Empty reports whether there is nothing to draw.
func (g *Gallery) Empty() bool {
	return !slices.ContainsFunc(g.shelves[:], func(s shelf) bool { return s.seen > 0 })
}

func (s *shelf) rank(limit int) {
	slices.SortFunc(s.traces, func(a, b *spans.Trace) int {
		return cmp.Or(
			cmp.Compare(slowness(b.Root), slowness(a.Root)),
			a.Root.Start.Compare(b.Root.Start),
			bytes.Compare(a.Root.ID[:], b.Root.ID[:]))
	})
	if limit > 0 && len(s.traces) > limit {
		s.traces = slices.Delete(s.traces, limit, len(s.traces))
	}
}

// slowness puts watches last: their length is their client's choice.
func slowness(root *spans.Span) time.Duration {
	if root.Value(meaning.KeyLongRunning).AsBool() {
		return 0
	}
	return root.Duration()
}

// shortID is how many digits of a trace ID are shown in lists, and are enough for Gallery.ID.
const shortID = 8

func names(id string, t *spans.Trace) bool {
	id = strings.TrimSpace(id)
	digits := strings.ToLower(strings.ReplaceAll(id, "-", ""))
	if len(digits) >= shortID && strings.HasPrefix(t.ID.String(), digits) {
		return true
	}
	block := strings.Trim(strings.TrimPrefix(id, "Trace"), "[]:")
	for s := range t.Root.All() {
		if block != "" && (s.Value(spans.KeyBlockID).AsString() == block || s.Value(spans.KeyAuditID).AsString() == id) {
			return true
		}
	}
	return false
}
