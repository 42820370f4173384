package report

import (
	"cmp"
	"slices"

	"github.com/klogspan/klogspan/internal/explain"
	"github.com/klogspan/klogspan/internal/explain/rules"
	"github.com/klogspan/klogspan/spans"
)

// findingPlaces has the place in index.Findings of each finding's ID.
type findingPlaces map[string]int

// addFindings copies the worst findings, in explain's order.
func (data *index) addFindings(result *explain.Result, rows rowPlaces) findingPlaces {
	data.Findings = []finding{}
	places := findingPlaces{}
	for _, f := range result.Findings[:min(len(result.Findings), maxFindings)] {
		places[f.ID] = len(data.Findings)
		out := newFinding(f, rows)
		data.Findings = append(data.Findings, out)
		for _, place := range out.Rows {
			row := data.Rows[place]
			row.Severity = cmp.Or(row.Severity, out.Severity) // the worst finding comes first
		}
	}
	return places
}

func newFinding(f *explain.Finding, rows rowPlaces) finding {
	out := finding{
		period: periodOf(f.Start, f.End),
		Cause:  f.Cause.String(), Basis: f.Basis, Severity: f.Severity.String(),
		Title: f.Title, Summary: f.Summary, Details: f.Details, Next: f.Next,
		Rows: []int{}, Suspects: rows.ofTraces(f.Suspects...),
	}
	for _, w := range rules.Counted(f.Waits) {
		if w.Op.IsRequest() {
			out.Held++
		}
	}
	for _, key := range f.Spans() {
		if place := rows.of(key); place != nil {
			out.Rows = append(out.Rows, *place)
		} else {
			out.LeftOut++
		}
	}
	out.Rows = append(out.Rows, out.Suspects...)
	slices.Sort(out.Rows)
	out.Rows = slices.Compact(out.Rows)
	for _, e := range f.Evidence {
		out.Evidence = append(out.Evidence, newEvidence(e.What, e, rows))
	}
	return out
}

func newEvidence(what string, at explain.Evidence, rows rowPlaces) evidence {
	return evidence{What: what, File: at.File, Line: at.Line, Row: rows.of(at.Key)}
}

// addStartups copies the table, without the startups whose traces were left out.
func (data *index) addStartups(table explain.StartupTable, rows rowPlaces) {
	data.Startups.Phases = table.Phases
	for _, s := range table.Rows {
		places := rows.ofTraces(s.Trace)
		at := slices.IndexFunc(places, func(place int) bool { return data.Rows[place].Kind == spans.KindStartup })
		if at < 0 {
			continue
		}
		out := startup{Row: places[at], Version: s.Version, Outcome: s.Outcome, Slowest: s.Slowest, Total: newCell(s.Total), Phases: []cell{}}
		for _, phase := range s.Phases {
			out.Phases = append(out.Phases, newCell(phase))
		}
		data.Startups.Rows = append(data.Startups.Rows, out)
	}
}

func newCell(c explain.Cell) cell { return cell{millis(c.Duration), c.Unfinished, c.Outlier} }
