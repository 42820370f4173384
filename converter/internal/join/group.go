package join

import (
	"cmp"
	"slices"
	"time"

	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"

	"github.com/klogspan/klogspan/converter/internal/record"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/spans"
)

// A group holds the pieces of one request, or one piece of another kind.
type group struct {
	auditID string
	pieces  []*record.Piece
	room    [2]*record.Piece
	// A request has at most one of each of these.
	audit, http, block *record.Piece

	// search is for the request of a piece that has no audit ID, and parts holds
	// the pieces of that kind which were linked to this request.
	search search
	parts  []*record.Piece

	// logged is when the latest piece was, and arrived the same on the clock.
	logged, arrived time.Time
	wait            time.Duration
	due             time.Time
	serial          int64
	index           int // in the heap; negative once released
}

// mostPieces bounds a request that retries its storage call without end.
const mostPieces = 256

func (g *group) slot(role record.Role) **record.Piece {
	switch role {
	case record.AuditRequest:
		return &g.audit
	case record.HTTPRequest:
		return &g.http
	case record.RequestBlock:
		return &g.block
	}
	return nil
}

func (g *group) add(p *record.Piece) {
	g.pieces = append(g.pieces, p)
	g.logged = record.Later(g.logged, p.Logged)
	if slot := g.slot(p.Role); slot != nil {
		*slot = p
	}
}

func (g *group) released() bool { return g.index < 0 }

func (g *group) request() *record.Piece { return cmp.Or(g.audit, g.http) }

func (g *group) has(role record.Role) bool {
	return slices.ContainsFunc(g.pieces, func(p *record.Piece) bool { return p.Role == role })
}

// timedOut reports whether the handler may still be running after its answer.
func (g *group) timedOut() bool {
	return slices.ContainsFunc(g.pieces, func(p *record.Piece) bool {
		return p.Root.Value(semconv.ErrorTypeKey).AsString() == k8s.ErrorTimeout
	})
}

// Times within one process agree well, but a line can be written late.
const sameTime, nearTime = 50 * time.Millisecond, time.Second

// distance says how far p is from the group's request, or false if it cannot be
// part of it. Clients may send their own audit ID, and reuse it.
func (g *group) distance(p *record.Piece) (time.Duration, bool) {
	if slot := g.slot(p.Role); slot != nil && *slot != nil || len(g.pieces) == mostPieces || p.Logged.After(g.due) {
		return 0, false
	}
	least, overlaps := time.Duration(1<<63-1), false
	for _, q := range g.pieces {
		// An aggregated apiserver logs the same ID, for its own share of the work.
		if p.Role != record.AuditRequest && q.Role != record.AuditRequest && p.Stream() != q.Stream() && !p.Resource.Equals(&q.Resource) {
			return 0, false
		}
		a, b := p.Root, q.Root
		d := a.Start.Sub(b.Start).Abs() + a.End.Sub(b.End).Abs()
		if pathA, pathB := pathOf(a), pathOf(b); pathA != pathB && pathA != "" && pathB != "" && d > sameTime {
			return 0, false
		}
		margin := record.Slack
		switch {
		case p.Role == record.RequestTrouble || q.Role == record.RequestTrouble:
			margin = nearTime
		case p.Role == record.InnerBlock && q.Role == record.InnerBlock:
			margin = requestWait // one request's calls follow each other
		case p.Role == record.HTTPRequest || q.Role == record.HTTPRequest:
			margin = sameTime // httplog's times are those of its line
		}
		overlaps = overlaps || a.Start.Before(b.End.Add(margin)) && b.Start.Before(a.End.Add(margin))
		least = min(least, d)
	}
	return least, overlaps
}

func pathOf(s *spans.Span) string { return s.Value(semconv.URLPathKey).AsString() }

// groupHeap has the group that is due first on top.
type groupHeap []*group

func byDue(a, b *group) int { return cmp.Or(a.due.Compare(b.due), cmp.Compare(a.serial, b.serial)) }

func (h groupHeap) sorted() []*group {
	slices.SortFunc(h, byDue)
	return h
}

func (h groupHeap) Len() int           { return len(h) }
func (h groupHeap) Less(i, j int) bool { return byDue(h[i], h[j]) < 0 }

func (h groupHeap) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].index, h[j].index = i, j
}

func (h *groupHeap) Push(x any) {
	g := x.(*group)
	g.index, *h = len(*h), append(*h, g)
}

func (h *groupHeap) Pop() any {
	last := len(*h) - 1
	g := (*h)[last]
	(*h)[last], *h, g.index = nil, (*h)[:last], -1
	return g
}
