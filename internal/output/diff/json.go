package diff

import (
	"encoding/json"
	"io"
	"time"

	"github.com/klogspan/klogspan/internal/compare"
	"github.com/klogspan/klogspan/internal/output/top"
)

// The names of fields here are read by users' scripts.

type document struct {
	Comparable  bool     `json:"comparable"`
	Regressions int      `json:"regressions"`
	Before      side     `json:"before"`
	After       side     `json:"after"`
	Changes     []change `json:"changes"`
	New         []string `json:"new_clients"`
	Gone        []string `json:"gone_clients"`
	Requests    []pair   `json:"by_request"`
	Clients     []pair   `json:"by_client"`
	Notes       []string `json:"notes"`
}

type side struct {
	Start time.Time `json:"start,omitzero"`
	End   time.Time `json:"end,omitzero"`
	top.Figures
}

type change struct {
	Verdict compare.Verdict `json:"verdict"`
	Of      compare.Subject `json:"of"`
	Name    string          `json:"name"`
	Measure compare.Measure `json:"measure"`
	// These are numbers, or the names of severities.
	Before  any    `json:"before"`
	After   any    `json:"after"`
	Culprit string `json:"culprit,omitempty"`
	Summary string `json:"summary,omitempty"`
}

type pair struct {
	Name   string      `json:"name"`
	Before top.Figures `json:"before"`
	After  top.Figures `json:"after"`
}

func writeJSON(w io.Writer, v View) error {
	d := document{
		Comparable: v.Comparable, Regressions: v.Count(compare.Regression),
		Before:  side{v.Before.Start, v.Before.End, top.FiguresOf(v.Before.Row)},
		After:   side{v.After.Start, v.After.End, top.FiguresOf(v.After.Row)},
		Changes: each(v.Changes, changeOf), New: each(v.New(), nameOf), Gone: each(v.Gone(), nameOf),
		Requests: each(v.Requests, pairOf), Clients: each(v.Clients, pairOf), Notes: append([]string{}, v.Notes...),
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(d)
}

// each never returns nil, which JSON would write as null.
func each[From, To any](list []From, convert func(From) To) []To {
	converted := make([]To, len(list))
	for i, item := range list {
		converted[i] = convert(item)
	}
	return converted
}

func changeOf(c compare.Change) change {
	out := change{Verdict: c.Verdict, Of: c.Of, Name: c.Name, Measure: c.Measure, Before: top.Rounded(c.Before), After: top.Rounded(c.After)}
	if c.Diagnosis != nil {
		out.Before, out.After = value(c.Measure, c.Before), value(c.Measure, c.After)
		out.Culprit, out.Summary = c.Diagnosis.Culprit, c.Diagnosis.Summary
	}
	return out
}

func nameOf(p compare.Pair) string { return p.Name }

func pairOf(p compare.Pair) pair {
	return pair{p.Name, top.FiguresOf(p.Before), top.FiguresOf(p.After)}
}
