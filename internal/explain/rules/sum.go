package rules

import (
	"fmt"

	"github.com/klogspan/klogspan/internal/explain/facts"
	"github.com/klogspan/klogspan/internal/explain/internal/list"
	"github.com/klogspan/klogspan/internal/explain/internal/period"
	"github.com/klogspan/klogspan/internal/explain/internal/say"
	"github.com/klogspan/klogspan/internal/term"
)

// SumRun says in one short sentence what a run of like findings came to.
func (s *Scene) SumRun(run []*Finding) string {
	first, length := run[0], term.Duration(period.Hull(run).Length())
	waits := list.Gather(run, func(f *Finding) []Wait { return f.Waits })
	events := list.Gather(run, func(f *Finding) []*facts.Event { return f.Events })
	lines := list.Total(run, func(f *Finding) int { return f.Lines })
	switch {
	case len(events) > 0 && IsKnown(first.Sign):
		who := say.Some(list.Distinct(events, func(e *facts.Event) string { return e.Program().Who() }), 2)
		return fmt.Sprintf("%s (%s from %s%s).", first.Title, term.Count(lines, "line"), who, say.If(lines > 1, " in "+length))
	case len(events) > 0:
		return s.Capital(s.SumErrors(events))
	case len(waits) > 0 && first.Rule == Unexplained:
		return fmt.Sprintf("%s took %s%s.", CountVictims(waits), UpTo(waits), say.If(len(run) > 1, ", over "+length))
	case len(run) == 1 || len(waits) == 0:
		return first.Summary
	}
	return fmt.Sprintf("%s, %s in %s: %s waited %s.", first.Title, say.Times(len(run)), length, CountVictims(waits), UpTo(waits))
}
