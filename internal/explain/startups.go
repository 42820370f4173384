package explain

import (
	"cmp"
	"slices"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/klogspan/klogspan/internal/explain/facts"
	"github.com/klogspan/klogspan/internal/explain/internal/list"
	"github.com/klogspan/klogspan/internal/explain/internal/period"
	"github.com/klogspan/klogspan/internal/explain/rules"
	"github.com/klogspan/klogspan/internal/k8s"
)

// A StartupTable sets the apiservers' startups side by side.
type StartupTable struct {
	// Phases names the columns.
	Phases []string
	// Rows are in order of time.
	Rows []Startup
}

// A Startup is one start of one apiserver.
type Startup struct {
	Trace           trace.TraceID
	Server, Version string
	// Place is its node where that is known, and else Server.
	Place string
	Start time.Time
	Total Cell
	// Phases has a cell for each of the table's Phases.
	Phases []Cell
	// Slowest names the longest phase.
	Slowest string
	// Outcome is "ready", "died" or "unfinished".
	Outcome string
}

// A Cell is the length of a phase.
type Cell struct {
	// Duration is zero if the log does not show the phase.
	Duration time.Duration
	// Unfinished makes Duration a lower bound.
	Unfinished bool
	// Outlier marks a length far above that of the other startups.
	Outlier bool
}

func startupTable(scenes []*rules.Scene) StartupTable {
	table := StartupTable{Phases: slices.Clone(facts.Phases[:])}
	for _, up := range period.Sorted(list.Gather(scenes, func(s *rules.Scene) []*facts.Startup { return s.Startups })) {
		table.Rows = append(table.Rows, Startup{
			Trace: up.Trace, Server: up.Instance, Place: cmp.Or(up.Process.Node, up.Instance), Version: up.Version,
			Start: period.Clock(up.From), Slowest: up.Slowest, Outcome: string(up.Outcome),
			Total:  Cell{Duration: up.Length(), Unfinished: up.Outcome != facts.Ready || up.CutTop},
			Phases: list.Map(up.Phases[:], func(p facts.Phase) Cell { return Cell{Duration: p.Length, Unfinished: p.Unfinished} }),
		})
	}
	markOutliers(table.Rows, func(up *Startup) *Cell { return &up.Total })
	for i := range table.Phases {
		markOutliers(table.Rows, func(up *Startup) *Cell { return &up.Phases[i] })
	}
	return table
}

func markOutliers(rows []Startup, cell func(*Startup) *Cell) {
	var finished []time.Duration
	for i := range rows {
		c := cell(&rows[i])
		if c.Duration > 0 && !c.Unfinished {
			finished = append(finished, c.Duration)
		}
	}
	usual := rules.UsualLength(finished)
	for i := range rows {
		c := cell(&rows[i])
		c.Outlier = rules.IsOutlier(c.Duration, usual)
	}
}

// An Attempt is one start of any program, or a run that began before its log and died.
type Attempt struct {
	// Name is such as "etcd on cp-1".
	Name       string
	Start, End time.Time
	// Outcome is "ready", "died", "stopped" (before it was ready) or "unfinished".
	Outcome string
	// StoppedIn is the phase that an apiserver's start did not finish.
	StoppedIn string
	// Began points at its start. Error is its most telling error, or "".
	Began Evidence
	Error string
}

func attemptsOf(s *rules.Scene) []Attempt {
	lives := list.Where(s.Lives, func(l *rules.Life) bool { return l.Began != nil || l.Died() })
	return list.Map(period.Sorted(lives), func(l *rules.Life) Attempt {
		from := l.Began
		if from == nil {
			from = &l.Exit.Source
		}
		a := Attempt{
			Name: s.NameOf(l.Program), Began: rules.EvidenceOf(from, "start"),
			Start: period.Clock(l.From), End: period.Clock(l.To), Outcome: "unfinished",
		}
		switch {
		case l.ReadyAt() > 0:
			a.Outcome, a.End = "ready", period.Clock(l.ReadyAt())
			return a
		case l.Died():
			a.Outcome = "died"
		case l.Told != nil:
			a.Outcome = "stopped"
		}
		if l.Startup != nil {
			a.StoppedIn = l.Startup.StuckIn
		}
		a.Error = mostTellingError(s, l)
		return a
	})
}

// mostTellingError prefers an error that names a cause to the fatal line, which rarely does.
func mostTellingError(s *rules.Scene, l *rules.Life) string {
	errors := list.Where(s.Events.During(l.Period), func(e *facts.Event) bool {
		return e.Program() == l.Program && rules.IsError(e) && (l.Told == nil || e.From < l.Told.From)
	})
	if len(errors) == 0 {
		return ""
	}
	return list.Greatest(errors, func(e *facts.Event) int {
		switch {
		case e.Sign.Role == k8s.Proof && !e.Sign.Vague:
			return 3
		case e.Sign.Cause != "" && e.Sign.Harm == k8s.Failing && !e.Exits:
			return 2
		case e.Exits:
			return 1
		}
		return 0
	}).Error
}
