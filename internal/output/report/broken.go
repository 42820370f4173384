package report

import (
	"cmp"
	"slices"

	"github.com/klogspan/klogspan/internal/explain"
	"github.com/klogspan/klogspan/internal/explain/facts"
	"github.com/klogspan/klogspan/internal/explain/rules"
	"github.com/klogspan/klogspan/internal/k8s"
)

const maxTellingLines = 8

// isBroken reports whether the worst diagnosis is of a control plane that does
// not work, rather than of one that is slow. Its story is then in the attempts
// to start and in the errors, and not in the waterfalls.
func isBroken(result *explain.Result) bool {
	problems := result.Problems()
	if len(problems) == 0 || problems[0].Severity < k8s.Degraded {
		return false
	}
	worst := problems[0]
	hadOutage := slices.ContainsFunc(worst.Findings, func(f *explain.Finding) bool { return f.Outage.Length() > 0 })
	mostFailed := 2*worst.Impact.Failed > worst.Impact.Victims
	// A flood or a silent server is best seen on the timeline, whatever else it did.
	showsInTraffic := slices.ContainsFunc(worst.Findings, func(f *explain.Finding) bool { return f.Rule == rules.Flood || f.Rule == rules.Silence })
	return hadOutage || !showsInTraffic && (worst.Impact.Slow == 0 || mostFailed)
}

func newBroken(result *explain.Result, rows rowPlaces) *broken {
	lines := tellingLines(result.Diagnoses[0], rows)
	out := &broken{Lines: lines[:min(len(lines), maxTellingLines)], Kinds: len(lines)}
	anyFailed := slices.ContainsFunc(result.Attempts, func(a explain.Attempt) bool { return a.Outcome == "died" || a.StoppedIn != "" })
	if !anyFailed {
		return out
	}
	for _, a := range result.Attempts {
		// Only an apiserver logs that it is ready. Any other program that is still running has nothing to tell.
		isOnlyRunning := a.Outcome != "died" && a.End.Equal(a.Start)
		if isOnlyRunning {
			continue
		}
		out.Attempts = append(out.Attempts, attempt{
			Name: a.Name, Start: instant(a.Start), Length: millis(a.End.Sub(a.Start)), Outcome: a.Outcome,
			StoppedIn: a.StoppedIn, Error: a.Error, Row: rows.of(a.Began.Key),
		})
	}
	return out
}

// tellingLines lists each kind of error behind a diagnosis once for each program.
// Those that name a cause come first, and then the rest in order of time.
func tellingLines(d *explain.Diagnosis, rows rowPlaces) []tellingLine {
	var events []*facts.Event
	for _, f := range d.Findings {
		events = append(events, f.Events...)
	}
	rank := func(e *facts.Event) int {
		if e.Sign.Role == k8s.Proof {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(events, func(a, b *facts.Event) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(a.From, b.From)) })

	type kind struct {
		program          facts.Program
		name, sign, site string
	}
	places := map[kind]int{}
	var lines []tellingLine
	for _, e := range events {
		row := rows.of(e.Key)
		if e.Error == "" || row == nil {
			continue
		}
		k := kind{e.Program(), e.Name, e.Sign.ID, e.Site}
		if _, seen := places[k]; !seen {
			places[k] = len(lines)
			lines = append(lines, tellingLine{evidence: evidence{What: e.Error, File: e.File, Line: e.Line, Row: row}})
		}
		lines[places[k]].Count += max(e.Lines, 1)
	}
	return lines
}
