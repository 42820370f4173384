package facts

import (
	"slices"
	"time"

	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"

	"github.com/klogspan/klogspan/internal/explain/internal/limit"
	"github.com/klogspan/klogspan/internal/explain/internal/list"
	"github.com/klogspan/klogspan/internal/explain/internal/period"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/spans"
)

// Phases names the phases of a startup that follow one another.
var Phases = [...]string{model.Configure, model.InstallAPIs, model.BecomeReady}

// An Outcome says how a startup ended. Scripts depend on the spelling.
type Outcome string

// The outcomes.
const (
	Ready      Outcome = "ready"
	Died       Outcome = "died"
	Unfinished Outcome = "unfinished"
)

// A Startup is one start of an apiserver.
type Startup struct {
	period.Period
	Source
	Instance, Version string
	Outcome           Outcome
	// CutTop is true if the log begins in the middle of it.
	CutTop bool
	Phases [len(Phases)]Phase
	// Slowest is the longest phase, with the part of it that took most of it.
	Slowest       string
	SlowestLength time.Duration

	StuckIn string
	// Checks were failing, and Caches had not synced, at the end.
	Checks, Caches []string
	// Verbose is true if the log has lines that need -v=2.
	Verbose bool
}

// A Phase is a part of a startup. Its Length is zero if the log does not show it.
type Phase struct {
	Length     time.Duration
	Unfinished bool
}

func (up *Startup) worth() time.Duration { return up.Length() }

// Listened reports whether the server got as far as opening its port.
func (up *Startup) Listened() bool { return up.Phases[len(Phases)-1].Length > 0 }

func (s *Set) newStartup(from Source, t *spans.Trace) *Startup {
	root := t.Root
	up := &Startup{
		Period: period.Between(root.Start, root.End), Source: from, Outcome: Ready,
		Instance: s.resource(t.Resource, semconv.ServiceInstanceIDKey), Version: s.resource(t.Resource, semconv.ServiceVersionKey),
		CutTop:  root.Inferred&spans.InferredStart != 0,
		StuckIn: s.field(root, model.KeyStuckIn), Checks: s.list(root, model.KeyChecks),
		Verbose: root.Value(model.KeyVerbose).AsBool(),
	}
	switch {
	case up.StuckIn != "" && root.Error != "":
		up.Outcome = Died
	case up.StuckIn != "":
		up.Outcome = Unfinished
	}
	for span := range root.All() {
		i := slices.Index(Phases[:], span.Name)
		if i >= 0 {
			up.Phases[i] = Phase{span.Duration(), span.Incomplete}
		}
		cache := s.field(span, model.KeyCache)
		if cache != "" && span.Incomplete {
			up.Caches = append(up.Caches, cache)
		}
	}
	s.findSlowest(up, root)
	return up
}

// findSlowest looks only at the phases that follow one another. The waits for
// caches that span several of them are long because those are.
func (s *Set) findSlowest(up *Startup, root *spans.Span) {
	phases := list.Where(root.Children, func(s *spans.Span) bool { return slices.Contains(Phases[:], s.Name) })
	if len(phases) == 0 {
		return
	}
	phase := list.Greatest(phases, (*spans.Span).Duration)
	up.Slowest, up.SlowestLength = s.text(phase.Name), phase.Duration()
	if len(phase.Children) == 0 {
		return
	}
	part := list.Greatest(phase.Children, (*spans.Span).Duration)
	if part.Duration() > max(phase.Duration()*2/3, limit.LongPhase) {
		up.Slowest = s.text(phase.Name + " (" + part.Name + ")")
	}
}
