package join

import (
	"cmp"
	"slices"
	"time"

	"go.opentelemetry.io/otel/attribute"

	"github.com/klogspan/klogspan/converter/internal/record"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/spans"
)

// mostShift is how far a block may move to fit: its start was cut to milliseconds.
const mostShift = time.Millisecond - 1

// build makes as few trees of the group's pieces as their times allow.
func (g *group) build() []*record.Piece {
	request := g.request()
	if g.audit != nil && g.http != nil {
		merge(g.audit.Root, g.http.Root)
	}
	blocks := g.nestBlocks()
	roots := blocks
	if request != nil {
		for _, p := range blocks {
			adopt(request.Root, p.Root)
		}
		// An audit log may not say which server wrote it. The server's own lines do.
		if i := slices.IndexFunc(g.pieces, func(p *record.Piece) bool { return p != g.audit }); i >= 0 {
			request.Resource, request.Process = g.pieces[i].Resource, g.pieces[i].Process
		}
		classify(request.Root)
		roots = []*record.Piece{request}
	}
	return append(roots, g.placeTrouble()...)
}

// classify gives a request the class that took half of it. A conversion webhook
// hides in steps of every class, so it goes first.
func classify(request *spans.Span) {
	request.Class = model.MainClass(request)
	if 2*model.ConversionTime(request) >= request.Duration() {
		request.Class = spans.ClassCall
	}
}

// merge adds what only the httplog line says to the audit event's span.
func merge(audit, http *spans.Span) {
	for _, kv := range http.Attributes {
		record.AddValue(audit, kv)
	}
	audit.Error = cmp.Or(audit.Error, http.Error)
	audit.Origin.Text = append(audit.Origin.Text, http.Origin.Text...)
	if len(audit.Links) == 0 {
		audit.Links = http.Links
	}
}

// nestBlocks puts inner blocks under the request's own, and returns the blocks
// that remain: that one, and any that outlasted it.
func (g *group) nestBlocks() []*record.Piece {
	var top []*record.Piece
	for _, p := range g.pieces {
		switch {
		case p.Role == record.InnerBlock && g.block != nil && shiftInto(g.block.Root, p.Root):
			addChild(g.block.Root, p.Root)
		case p.Root.Kind != spans.KindRequest && p.Role != record.RequestTrouble:
			top = append(top, p)
		}
	}
	if g.block != nil {
		classify(g.block.Root)
	}
	return top
}

// shiftInto moves a block by under a millisecond so that it lies inside parent,
// and reports whether that was enough. If not, the block stays where it is.
func shiftInto(parent, block *spans.Span) bool {
	early, late := parent.Start.Sub(block.Start), block.End.Sub(parent.End)
	if early > mostShift || late > mostShift || block.Duration() > parent.Duration() {
		return false
	}
	shift(block, max(0, early)-max(0, late))
	return true
}

func shift(block *spans.Span, by time.Duration) {
	if by != 0 {
		for s := range block.All() {
			s.Start, s.End = s.Start.Add(by), s.End.Add(by)
		}
	}
}

// adopt makes a block the child of its request. The block keeps its length. A
// handler can outlast a request that timed out, and then the request widens.
func adopt(request, block *spans.Span) {
	if !shiftInto(request, block) {
		if early := request.Start.Sub(block.Start); early > mostShift {
			request.Start, request.Inferred = block.Start, request.Inferred|spans.InferredStart
		} else {
			shift(block, max(0, early))
		}
		if block.End.After(request.End) {
			request.End, request.Inferred = block.End, request.Inferred|spans.InferredEnd
		}
	}
	addChild(request, block)
}

func addChild(parent, child *spans.Span) {
	i := slices.IndexFunc(parent.Children, func(s *spans.Span) bool { return s.Start.After(child.Start) })
	if i < 0 {
		i = len(parent.Children)
	}
	parent.Children = slices.Insert(parent.Children, i, child)
}

// placeTrouble makes the lines about timeouts and panics events on the request.
// With no request span, it returns one of them as an incident that has the others.
func (g *group) placeTrouble() []*record.Piece {
	host := g.troubleHost()
	for _, p := range g.pieces {
		if p.Role != record.RequestTrouble || p == host {
			continue
		}
		attrs := []attribute.KeyValue{model.KeySeverity.String("error"), model.KeyMessage.String(p.Root.Error)}
		if p.AuditID == "" {
			attrs = append(attrs, spans.KeyInferred.StringSlice(spans.InferredParent.Names()))
		}
		host.Root.Events = append(host.Root.Events, spans.Event{Time: p.Root.Start, Name: p.Root.Name, Attributes: attrs})
	}
	if host == nil || host.Role != record.RequestTrouble {
		return nil
	}
	if host.AuditID == "" && g.block != nil {
		addLink(host, g.block, model.RelationRequest)
	}
	return []*record.Piece{host}
}

// troubleHost returns the piece on which lines about trouble are events: the
// request, or else the first of those lines, by preference one with an audit ID.
func (g *group) troubleHost() *record.Piece {
	if request := g.request(); request != nil {
		return request
	}
	if g.outlasted && g.block != nil { // its timeout has been told
		return g.block
	}
	var host *record.Piece
	for _, p := range g.pieces {
		if p.Role == record.RequestTrouble && (host == nil || host.AuditID == "" && p.AuditID != "") {
			host = p
		}
	}
	return host
}

// keepEventsInside moves each event that lies outside the root to its nearer end,
// since back ends hide it otherwise. A handler logs after its request has timed out.
func keepEventsInside(root *spans.Span) {
	for i := range root.Events {
		e := &root.Events[i]
		switch {
		case e.Time.After(root.End):
			e.Attributes = append(e.Attributes, model.KeyLoggedAfter.Float64(model.Milliseconds(e.Time.Sub(root.End))))
			e.Time = root.End
		case e.Time.Before(root.Start):
			e.Attributes = append(e.Attributes, model.KeyLoggedAfter.Float64(model.Milliseconds(e.Time.Sub(root.Start))))
			e.Time = root.Start
		}
	}
}

// addLink records a match that no ID vouches for.
func addLink(from, to *record.Piece, relation string) {
	from.Root.Links = append(from.Root.Links, guessedLink(spans.Link{Trace: to.ID, Span: to.Root.ID}, relation))
}

func guessedLink(l spans.Link, relation string) spans.Link {
	l.Attributes = []attribute.KeyValue{
		model.KeyRelation.String(relation), spans.KeyInferred.StringSlice(spans.InferredParent.Names()),
	}
	return l
}
