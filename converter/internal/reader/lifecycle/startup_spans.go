package lifecycle

import (
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/klogspan/klogspan/converter/internal/ids"
	"github.com/klogspan/klogspan/converter/internal/record"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/spans"
)

func (s *startup) identity() []string { return []string{model.Startup, s.printed} }

func (s *startup) ids() (trace.TraceID, trace.SpanID) { return ids.FromText(s.identity()...) }

// pieces builds the startup's trace, given that it was closed at the time now,
// and another if lines were gathered after it turned out to have ended. It
// changes nothing in s.
func (s *startup) pieces(now time.Time) []*record.Piece {
	if !s.stopped.IsZero() {
		now = s.stopped
	}
	p := s.piece(now)
	events := slices.Concat(s.warnings.List(), s.failedChecks.List(), s.notes.List())
	slices.SortStableFunc(events, func(a, b spans.Event) int { return a.Time.Compare(b.Time) })
	inside := slices.IndexFunc(events, func(e spans.Event) bool { return e.Time.After(p.Root.End) })
	if inside < 0 {
		p.Root.Events = events
		return []*record.Piece{p}
	}
	p.Root.Events = events[:inside:inside]
	return []*record.Piece{p, s.afterwards(p, events[inside:])}
}

// afterwards holds the events that came while a restart, which need not say that
// it is ready, was still thought to be going on.
func (s *startup) afterwards(startup *record.Piece, events []spans.Event) *record.Piece {
	root := &spans.Span{
		Kind: spans.KindIncident, Name: model.AfterStartup, Start: events[0].Time, End: events[len(events)-1].Time,
		Events: events, Origin: s.first.Origin(), Links: []spans.Link{linkToStartup(startup.ID, startup.Root.ID)},
	}
	p := record.NewPiece(root, &s.first, model.AfterStartup, s.printed)
	p.Service, p.CutTop = startup.Service, startup.CutTop
	if startup.Alias != 0 {
		p.Alias = ids.Alias(model.AfterStartup, s.serving.String())
	}
	return p
}

func (s *startup) piece(now time.Time) *record.Piece {
	finished := s.finished(now)
	root := &spans.Span{
		Kind: spans.KindStartup, Name: model.Startup, Start: s.first.Time,
		// No line announces readiness, so the end is always an estimate.
		End: record.Later(s.progress, s.failing), Inferred: spans.InferredEnd,
		Incomplete: s.cutTop || s.resumed || !finished, Origin: s.origin(),
	}
	if s.cutTop {
		root.Inferred |= spans.InferredStart
	}
	if s.verbose {
		record.AddValue(root, model.KeyVerbose.Bool(true))
	}
	if !finished {
		root.End = record.Later(s.last, s.stopped)
	} else if s.reset.IsZero() {
		root.End = s.lastSign()
	}
	root.Children = s.mainPhases(root.End)
	current := root.Children[len(root.Children)-1]
	for _, w := range s.sidePhases(root.End) {
		if current.Name == model.BecomeReady && !w.Start.Before(current.Start) {
			current.Children = append(current.Children, w)
		} else {
			root.Children = append(root.Children, w)
		}
	}
	if !finished {
		s.markStuck(root, current)
	}
	for span := range root.All() {
		slices.SortStableFunc(span.Children, func(a, b *spans.Span) int { return a.Start.Compare(b.Start) })
	}
	p := record.NewPiece(root, &s.first, s.identity()...)
	p.CutTop = s.cutTop
	if !s.serving.IsZero() {
		p.Alias = ids.Alias(model.Startup, s.serving.String())
	}
	if s.confirmed {
		p.Service = k8s.ServiceAPIServer
	}
	return p
}

// mainPhases returns the phases that follow one another, as far as they were reached.
func (s *startup) mainPhases(end time.Time) []*spans.Span {
	installing := s.reconciler
	if installing.IsZero() && len(s.groups) > 0 {
		installing = s.first.Time
	}
	var phases []*spans.Span
	for _, p := range []*spans.Span{
		phase(model.Configure, s.first.Time, end), phase(model.InstallAPIs, installing, end), phase(model.BecomeReady, s.serving, end),
	} {
		if p.Start.IsZero() {
			continue
		}
		last := len(phases) - 1
		switch {
		case last < 0:
		case p.Start.After(phases[last].Start):
			phases[last].End = p.Start
		default:
			phases = phases[:last] // the log begins with p
		}
		if p.Name == model.InstallAPIs {
			p.Children = copies(s.groups...)
		}
		phases = append(phases, p)
	}
	phases[len(phases)-1].Inferred |= spans.InferredEnd
	return phases
}

// sidePhases returns the waits and the bootstrap work.
func (s *startup) sidePhases(end time.Time) []*spans.Span {
	phases := copies(s.waits...)
	for _, w := range phases {
		if cache, ok := strings.CutPrefix(w.Name, model.SyncCaches); ok {
			record.Add(w, model.KeyCache, cache)
		}
		if w.End.IsZero() {
			w.End, w.Incomplete, w.Inferred = end, true, spans.InferredEnd
		}
	}
	if s.roles != nil {
		phases = append(phases, copies(s.roles)...)
	}
	// Post-start hooks all begin once the server listens, and print only their end.
	for _, hook := range []*spans.Span{
		phase(model.Bootstrap+"priority classes", s.serving, s.priorityClasses),
		phase(model.Bootstrap+"kubernetes service", s.serving, s.reset),
	} {
		if !hook.Start.IsZero() && hook.End.After(hook.Start) {
			hook.Inferred = spans.InferredStart
			phases = append(phases, hook)
		}
	}
	return phases
}

func (s *startup) markStuck(root, current *spans.Span) {
	current.Incomplete = true
	record.Add(root, model.KeyStuckIn, current.Name)
	if len(s.checks) > 0 {
		record.AddValue(root, model.KeyChecks.StringSlice(s.checks))
	}
	if len(s.obstacles.resources) > 0 {
		record.AddValue(root, model.KeyStuckResources.StringSlice(s.obstacles.resources))
	}
	if !s.stopped.IsZero() {
		record.AddValue(root, model.KeyStopped.Bool(true))
	}
	if s.died != "" {
		record.Fail(root, s.died)
		record.Fail(current, s.died)
		record.Add(root, model.KeyFailedHook, s.failedHook)
	}
}

func copies(phases ...*spans.Span) []*spans.Span {
	made := make([]*spans.Span, len(phases))
	for i, p := range phases {
		made[i] = phase(p.Name, p.Start, p.End)
		made[i].Inferred = p.Inferred
	}
	return made
}
