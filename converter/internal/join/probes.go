package join

import (
	"slices"
	"strconv"
	"time"

	"go.opentelemetry.io/otel/attribute"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"
	"go.opentelemetry.io/otel/trace"

	"github.com/klogspan/klogspan/converter/internal/record"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/spans"
)

const (
	// startupWait outlasts the longest startup, and its wait for a whole copy.
	startupWait = 2 * wholeCopyWait
	// mostProbes leaves room for other pieces to wait. Further probes are traces.
	mostProbes = mostWaiting / 4
	// mostStartups is how many finished startups are remembered.
	mostStartups = 1024
)

// probes holds the health checks that failed during a startup, as they must until
// it is ready. They become events on it, rather than a trace each.
type probes struct {
	byStartup map[trace.SpanID][]*group
	count     int
	// finished lists the startups that have gone out.
	finished []trace.SpanID
}

// hold keeps a new group for its startup if it is a quick, failed health check.
func (ps *probes) hold(g *group, slow time.Duration) {
	root := g.pieces[0].Root
	isQuickFailure := root.Kind == spans.KindRequest && root.Error != "" && root.Duration() < slow
	if !isQuickFailure || len(root.Links) == 0 || ps.count >= mostProbes || !model.IsProbe(root) {
		return
	}
	link := &root.Links[0]
	if link.Value(model.KeyRelation).AsString() != model.RelationStartup || slices.Contains(ps.finished, link.Span) {
		return
	}
	if ps.byStartup == nil {
		ps.byStartup = map[trace.SpanID][]*group{}
	}
	ps.byStartup[link.Span] = append(ps.byStartup[link.Span], g)
	ps.count++
	g.startup = link.Span
}

// take returns the groups that wait for a startup which is going out.
func (ps *probes) take(startup trace.SpanID) []*group {
	ps.finished = append(ps.finished[max(0, len(ps.finished)-mostStartups):], startup)
	groups := ps.byStartup[startup]
	delete(ps.byStartup, startup)
	ps.count -= len(groups)
	return groups
}

// forget lets go of a group that has waited in vain.
func (ps *probes) forget(g *group) {
	groups := ps.byStartup[g.startup]
	rest := slices.DeleteFunc(groups, func(other *group) bool { return other == g })
	ps.count -= len(groups) - len(rest)
	ps.byStartup[g.startup] = rest
	if len(rest) == 0 {
		delete(ps.byStartup, g.startup)
	}
}

// probeEvents makes one event of the probes that share a path, a status and a client.
func probeEvents(groups []*group) []spans.Event {
	type likeness struct {
		path, client string
		status       int64
	}
	slices.SortStableFunc(groups, func(a, b *group) int { return a.request().Root.Start.Compare(b.request().Root.Start) })
	var order []likeness
	alike := map[likeness][]*spans.Span{}
	for _, g := range groups {
		s := g.request().Root
		key := likeness{pathOf(s), s.Value(semconv.UserAgentOriginalKey).AsString(), s.Value(semconv.HTTPResponseStatusCodeKey).AsInt64()}
		if alike[key] == nil {
			order = append(order, key)
		}
		alike[key] = append(alike[key], s)
	}
	events := make([]spans.Event, len(order))
	for i, key := range order {
		first, last := alike[key][0], alike[key][len(alike[key])-1]
		name := model.ProbeFailed + key.path + " gave " + strconv.FormatInt(key.status, 10)
		events[i] = spans.Event{Time: first.Start, Name: name, Attributes: []attribute.KeyValue{
			model.KeySeverity.String(record.SeverityName('W')),
			semconv.URLPath(key.path), semconv.HTTPResponseStatusCode(int(key.status)), semconv.UserAgentOriginal(key.client),
			spans.KeyCount.Int(len(alike[key])), model.KeyRepeatedFor.Float64(model.Milliseconds(last.Start.Sub(first.Start))),
		}}
	}
	return events
}
