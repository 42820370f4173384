package join

import (
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"

	"github.com/klogspan/klogspan/converter/internal/record"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/spans"
)

// mostTimeouts is the least number of recent timeouts that are remembered.
const mostTimeouts = 20_000

// timeouts remembers the requests that went out with their handlers still
// running. A handler can outlast its 504 by any time, and prints its block only
// as it ends. Its request cannot wait that long, so the block links to it.
type timeouts struct {
	recent, older map[string]timedOut
}

type timedOut struct {
	link       spans.Link
	start, end time.Time
}

func (ts *timeouts) remember(p *record.Piece) {
	if ts.recent == nil || len(ts.recent) == mostTimeouts {
		ts.older, ts.recent = ts.recent, map[string]timedOut{}
	}
	ts.recent[strings.Clone(p.AuditID)] = timedOut{spans.Link{Trace: p.ID, Span: p.Root.ID}, p.Root.Start, p.Root.End}
}

// link points a block at its request, and reports whether that had timed out.
func (ts *timeouts) link(block *record.Piece) bool {
	request, ok := ts.recent[block.AuditID]
	if !ok {
		request, ok = ts.older[block.AuditID]
	}
	// A client can reuse an ID.
	if !ok || block.Root.Start.After(request.end) || block.Root.End.Before(request.start) {
		return false
	}
	link := request.link
	link.Attributes = []attribute.KeyValue{model.KeyRelation.String(model.RelationRequest)}
	block.Root.Links = append(block.Root.Links, link)
	return true
}
