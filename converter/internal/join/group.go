package join

import (
	"cmp"
	"math"
	"slices"
	"time"

	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"
	"go.opentelemetry.io/otel/trace"

	"github.com/klogspan/klogspan/converter/internal/record"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/spans"
)

// A group holds the pieces of one request, or one piece of another kind.
type group struct {
	auditID string
	// earlier and later are the waiting groups of the same audit ID.
	earlier, later *group
	pieces         []*record.Piece
	room           [2]*record.Piece
	// A request has at most one of each of these.
	audit, http, block *record.Piece

	// search is for the request of a piece that has no audit ID, and parts holds
	// the pieces of that kind which were linked to this request.
	search search
	parts  []*record.Piece
	// outlasted is true if its blocks are those of a request that has gone out with a timeout.
	outlasted bool
	// startup is set on a failed health check that waits to become an event on it.
	startup trace.SpanID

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

// expectsNoRequest reports whether a block's request has gone out already, or will
// not end until long after it.
func (g *group) expectsNoRequest() bool {
	return g.block != nil && (g.outlasted || model.IsStreamingList(g.block.Root))
}

func (g *group) request() *record.Piece { return cmp.Or(g.audit, g.http) }

func (g *group) has(role record.Role) bool {
	return slices.ContainsFunc(g.pieces, func(p *record.Piece) bool { return p.Role == role })
}

func (g *group) failed() bool {
	return slices.ContainsFunc(g.pieces, func(p *record.Piece) bool { return p.Root.Error != "" })
}

// timedOut reports whether the handler may still be running after its answer.
func (g *group) timedOut() bool {
	return slices.ContainsFunc(g.pieces, func(p *record.Piece) bool {
		return p.Root.Error != "" && p.Root.Value(semconv.ErrorTypeKey).AsString() == k8s.ErrorTimeout
	})
}

// Times within one process agree well, but a line can be written late.
const sameTime, nearTime = 50 * time.Millisecond, time.Second

// distance says how far p is from the group's request, or false if it cannot be
// part of it. Clients may send their own audit ID, and reuse it.
func (g *group) distance(p *record.Piece) (time.Duration, bool) {
	slot := g.slot(p.Role)
	isTaken := slot != nil && *slot != nil
	if isTaken || len(g.pieces) == mostPieces || p.Logged.After(g.due) {
		return 0, false
	}
	// A failed health check that is to be an event takes only its own other line.
	if g.startup.IsValid() && p.Root.Kind != spans.KindRequest {
		return 0, false
	}
	least, overlaps := time.Duration(math.MaxInt64), false
	for _, q := range g.pieces {
		a, b := p.Root, q.Root
		d := a.Start.Sub(b.Start).Abs() + a.End.Sub(b.End).Abs()
		if fromTwoServers(p, q) || d > sameTime && haveTwoPaths(a, b) {
			return 0, false
		}
		margin := marginBetween(p.Role, q.Role)
		overlaps = overlaps || a.Start.Before(b.End.Add(margin)) && b.Start.Before(a.End.Add(margin))
		least = min(least, d)
	}
	return least, overlaps
}

// fromTwoServers is true of an aggregated apiserver's lines, which have the same
// ID for its own share of the work.
func fromTwoServers(p, q *record.Piece) bool {
	hasAuditEvent := p.Role == record.AuditRequest || q.Role == record.AuditRequest
	return !hasAuditEvent && p.Lane() != q.Lane() && !p.Resource.Equals(&q.Resource)
}

func haveTwoPaths(a, b *spans.Span) bool {
	pathA, pathB := pathOf(a), pathOf(b)
	return pathA != pathB && pathA != "" && pathB != ""
}

// marginBetween says how far apart two pieces of one request can lie.
func marginBetween(a, b record.Role) time.Duration {
	switch {
	case a == record.RequestTrouble || b == record.RequestTrouble:
		return nearTime
	case a == record.InnerBlock && b == record.InnerBlock:
		return requestWait // one request's calls follow each other
	case a == record.HTTPRequest || b == record.HTTPRequest:
		return sameTime // httplog's times are those of its line
	}
	return record.Slack
}

func pathOf(s *spans.Span) string { return s.Value(semconv.URLPathKey).AsString() }

// groupHeap has the group that is due first on top.
type groupHeap []*group

func byDue(a, b *group) int {
	if order := a.due.Compare(b.due); order != 0 {
		return order
	}
	return cmp.Compare(a.serial, b.serial)
}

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
