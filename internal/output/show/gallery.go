// Package show draws traces in a terminal.
package show

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/klogspan/klogspan/internal/model"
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
	// alike counts incidents by their likeness, where one stands for all.
	alike map[string]int
}

// maxLikenesses bounds shelf.alike. Further incidents each stand for themselves.
const maxLikenesses = 1000

// likeness is the same for incidents that tell the same story, so that a hundred
// failures of one webhook do not push a panic out of the list.
func likeness(t *spans.Trace) string { return t.Root.Name + "\n" + subject(t.Root) }

// Add offers a trace. The Gallery holds at most twice its Limit of each sort.
func (g *Gallery) Add(t *spans.Trace) {
	if g.ID != "" && !names(g.ID, t) {
		return
	}
	s := &g.shelves[sortOf(t.Root)]
	s.traces = append(s.traces, t)
	s.seen++
	if sortOf(t.Root) == sortIncidents && g.Limit > 0 && g.ID == "" {
		if s.alike == nil {
			s.alike = map[string]int{}
		}
		if key := likeness(t); len(s.alike) < maxLikenesses || s.alike[key] > 0 {
			s.alike[key]++
		}
	}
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
			cmp.Compare(gravity(b.Root), gravity(a.Root)),
			cmp.Compare(b.Root.Duration(), a.Root.Duration()),
			a.Root.Start.Compare(b.Root.Start),
			bytes.Compare(a.Root.ID[:], b.Root.ID[:]))
	})
	if s.alike != nil {
		shown := map[string]bool{}
		s.traces = slices.DeleteFunc(s.traces, func(t *spans.Trace) bool {
			key := likeness(t)
			repeat := shown[key]
			shown[key] = s.alike[key] > 0
			return repeat
		})
	}
	if limit > 0 && len(s.traces) > limit {
		s.traces = slices.Delete(s.traces, limit, len(s.traces))
	}
}

// gravity ranks the traces whose length says little: that of a watch is its
// client's choice, and the worst incidents have none.
func gravity(root *spans.Span) int {
	switch {
	case root.Value(model.KeyLongRunning).AsBool():
		return -1
	case root.Kind != spans.KindIncident:
		return 0
	case root.Name == model.Fatal || root.Name == model.Panic || root.Name == model.LeaderElectionLost:
		return 2
	case root.Error != "":
		return 1
	}
	return 0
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
