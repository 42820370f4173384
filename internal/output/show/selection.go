// Package show draws traces in a terminal.
package show

import (
	"slices"
	"strings"

	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/spans"
)

// DefaultLimit fills about two screens.
const DefaultLimit = 5

var sortTitles = [model.Sorts]string{
	model.SortRequests:  "Requests and blocks",
	model.SortLifecycle: "Startups and shutdowns",
	model.SortIncidents: "Incidents",
	model.SortEtcd:      "etcd operations",
}

// A Selection keeps the worst traces of each sort, and draws them.
type Selection struct {
	// Limit is how many of each sort are kept. Zero keeps all.
	Limit int
	// ID, if set, keeps only the traces that it names, to be drawn in full: an
	// audit ID, a block ID, or a trace ID or its first digits.
	ID string

	sections [model.Sorts]section
}

// A section holds the traces of one sort.
type section struct {
	worst model.Worst[example]
	seen  int
	// alike has the worst incident of each likeness, so that a hundred failures of
	// one webhook do not push a panic out of the list.
	alike map[string]example
}

// An example is a trace, and the number of alike incidents that it stands for.
type example struct {
	trace *spans.Trace
	rank  model.Rank
	count int
}

// mostLikenesses bounds section.alike. Further incidents each stand for themselves.
const mostLikenesses = 1000

// likeness is the same for incidents that tell the same story.
func likeness(t *spans.Trace) string {
	return t.Root.Name + "\n" + subject(t.Root) + "\n" + text(t.Root, model.KeySite)
}

// Add offers a trace.
func (sel *Selection) Add(t *spans.Trace) {
	if sel.ID != "" && !hasID(t, sel.ID) {
		return
	}
	sort, offered := model.SortOf(t.Root), example{t, model.RankOf(t.Root), 1}
	s := &sel.sections[sort]
	s.seen++
	s.worst.Limit = sel.Limit
	foldsAlike := sort == model.SortIncidents && sel.Limit > 0 && sel.ID == ""
	if !foldsAlike || !s.fold(offered) {
		s.worst.Add(offered.rank, offered)
	}
}

// fold counts an incident among those like it, and reports whether there was room to.
func (s *section) fold(offered example) bool {
	key := likeness(offered.trace)
	kept, known := s.alike[key]
	if !known && len(s.alike) == mostLikenesses {
		return false
	}
	count := kept.count + 1
	if !known || offered.rank.Compare(kept.rank) < 0 {
		kept = offered
	}
	kept.count = count
	if s.alike == nil {
		s.alike = map[string]example{}
	}
	s.alike[key] = kept
	return true
}

// examples returns what is to be drawn, the worst first.
func (s *section) examples() []example {
	for _, e := range s.alike {
		s.worst.Add(e.rank, e)
	}
	clear(s.alike)
	return s.worst.Items()
}

// Empty reports whether there is nothing to draw.
func (sel *Selection) Empty() bool {
	return !slices.ContainsFunc(sel.sections[:], func(s section) bool { return s.seen > 0 })
}

// shortID is how many digits of a trace ID are shown in lists, and are enough for Selection.ID.
const shortID = 8

func hasID(t *spans.Trace, id string) bool {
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
