package join

import (
	"slices"

	"github.com/klogspan/klogspan/converter/internal/record"
	"github.com/klogspan/klogspan/spans"
)

// LongWaiting returns copies of the pieces that wait for longer than PartnerWait,
// as they would go out if nothing more came. A request that timed out waits a
// minute for its block, and a live diagnosis cannot wait that long for it.
func (j *Joiner) LongWaiting() (traces []*spans.Trace) {
	for _, g := range slices.Clone(j.waiting).sorted() {
		if g.wait <= PartnerWait || g.startup.IsValid() {
			continue
		}
		for _, p := range g.roots() {
			t := p.Trace
			t.Root = cloneSpan(t.Root)
			traces = append(traces, &t)
		}
	}
	return traces
}

// roots returns the pieces that would each be a trace: the request, if there is one.
func (g *group) roots() []*record.Piece {
	if request := g.request(); request != nil {
		return []*record.Piece{request}
	}
	host := g.troubleHost()
	return slices.DeleteFunc(slices.Clone(g.pieces), func(p *record.Piece) bool { return p.Role == record.RequestTrouble && p != host })
}

func cloneSpan(s *spans.Span) *spans.Span {
	c := *s
	c.Attributes, c.Events, c.Links = slices.Clone(s.Attributes), slices.Clone(s.Events), slices.Clone(s.Links)
	c.Children = nil
	for _, child := range s.Children {
		c.Children = append(c.Children, cloneSpan(child))
	}
	return &c
}
