package report

import (
	"slices"

	"github.com/klogspan/klogspan/internal/explain"
	"github.com/klogspan/klogspan/spans"
)

// addFindings copies the worst findings and their groups, in explain's order.
func (data *index) addFindings(result *explain.Result, rows rowsByTrace) {
	data.Findings, data.Groups = []finding{}, []group{}
	places := map[*explain.Finding]int{}
	for i, f := range result.Findings[:min(len(result.Findings), maxFindings)] {
		places[f] = i
		out := finding{
			Cause: f.Cause, Basis: f.Basis, Severity: f.Severity.String(),
			Title: f.Title, Summary: f.Summary, Details: f.Details, Next: f.Next,
			Start: instant(f.Start), End: instant(f.End),
			Held: len(f.Victims), Victims: rows.of(f.Victims...), Suspects: rows.of(f.Suspects...),
		}
		for _, e := range f.Evidence {
			out.Evidence = append(out.Evidence, evidence{e.What, e.File, e.Line, rows.of(e.Trace)})
		}
		data.Findings = append(data.Findings, out)
	}
	for _, g := range result.Groups {
		out := group{Summary: g.Summary, Details: g.Details}
		for _, f := range g.Findings {
			if place, kept := places[f]; kept {
				out.Findings = append(out.Findings, place)
			}
		}
		if len(out.Findings) > 0 {
			data.Groups = append(data.Groups, out)
		}
	}
}

// addStartups copies the table, without the startups whose traces were left out.
func (data *index) addStartups(table explain.StartupTable, rows rowsByTrace) {
	data.Startups.Phases = table.Phases
	for _, s := range table.Rows {
		places := rows.of(s.Trace)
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
