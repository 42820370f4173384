package lifecycle

import (
	"slices"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/klogspan/klogspan/converter/internal/ids"
	"github.com/klogspan/klogspan/converter/internal/record"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/spans"
)

func (s *startup) identity() []string { return []string{model.Startup, s.first.PrintedTime()} }

func (s *startup) ids() (trace.TraceID, trace.SpanID) { return ids.FromText(s.identity()...) }

// piece builds the startup's trace, given that it was closed at the time now.
func (s *startup) piece(now time.Time) *record.Piece {
	finished := s.finished(now)
	root := &spans.Span{
		Kind: spans.KindStartup, Name: model.Startup, Start: s.first.Time,
		// No line announces readiness, so the end is always an estimate.
		End: record.Later(s.progress, s.failing), Inferred: spans.InferredEnd,
		Incomplete: s.cutTop || !finished, Events: s.events.List(), Origin: s.first.Origin(),
	}
	if s.cutTop {
		root.Inferred |= spans.InferredStart
	}
	if !finished {
		root.End = s.last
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
	if p.CutTop = s.cutTop; !s.serving.IsZero() {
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
		if n := len(phases); n > 0 && !p.Start.After(phases[n-1].Start) {
			phases = phases[:n-1] // the log begins with p
		} else if n > 0 {
			phases[n-1].End = p.Start
		}
		if p.Name == model.InstallAPIs {
			p.Children = s.groups
		}
		phases = append(phases, p)
	}
	phases[len(phases)-1].Inferred |= spans.InferredEnd
	return phases
}

// sidePhases returns the waits and the bootstrap work.
func (s *startup) sidePhases(end time.Time) []*spans.Span {
	phases := s.waits
	for _, w := range phases {
		if w.End.IsZero() {
			w.End, w.Incomplete, w.Inferred = end, true, spans.InferredEnd
		}
	}
	if s.roles != nil {
		phases = append(phases, s.roles)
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
	if s.died != "" {
		record.Fail(root, s.died)
		record.Fail(current, s.died)
	}
}
