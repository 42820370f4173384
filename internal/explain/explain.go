// Package explain says what was wrong in some logs, and why.
//
//	traces, traffic ─▶ facts ─▶ rules ─▶ causes ─▶ Result
//	                           findings  diagnoses
//
// Explain is pure: it changes no fact, so a sidecar can call it again and again
// over a window. Every threshold is in internal/limit.
package explain

import (
	"slices"

	"github.com/klogspan/klogspan/internal/explain/causes"
	"github.com/klogspan/klogspan/internal/explain/facts"
	"github.com/klogspan/klogspan/internal/explain/internal/list"
	"github.com/klogspan/klogspan/internal/explain/internal/period"
	"github.com/klogspan/klogspan/internal/explain/rules"
)

// Explain judges the facts. The result shares memory with them, and is not changed by later calls on set.
func Explain(set *facts.Set) *Result {
	r := &Result{}
	scenes := list.Map(set.Clusters(), rules.NewScene)
	var covered period.Period
	for _, s := range scenes {
		diagnoses := causes.Diagnose(s, rules.Find(s))
		r.Diagnoses = append(r.Diagnoses, diagnoses...)
		r.Timeline = append(r.Timeline, timelineOf(s, diagnoses)...)
		r.Attempts = append(r.Attempts, attemptsOf(s)...)
		r.Traffic = r.Traffic.Plus(s.Count(rules.Always))
		if r.Traffic.Failed > 0 {
			r.FailedProbes += s.FailedProbes()
		}
		r.Servers = append(r.Servers, list.Distinct(s.Processes, func(p *facts.Process) string { return p.Instance })...)
		r.Sources = append(r.Sources, sourcesOf(s)...)
		covered = covered.Join(s.Covered)
	}
	slices.SortStableFunc(r.Diagnoses, causes.WorstFirst)
	r.Findings = list.Gather(r.Diagnoses, func(d *Diagnosis) []*Finding { return d.Findings })
	rules.WorstFirst(r.Findings)
	slices.SortStableFunc(r.Timeline, func(a, b Moment) int { return a.Time.Compare(b.Time) })
	slices.Sort(r.Servers)
	r.Servers = slices.Compact(r.Servers)

	r.Start, r.End = period.Clock(covered.From), period.Clock(covered.To)
	r.scenes = scenes
	r.Outages = outagesOf(r.Findings)
	r.Startups = startupTable(scenes)
	r.Time = timeSpent(scenes)
	r.Status, r.Verdict = verdict(r, scenes, set)
	r.Healthy = r.Status == StatusOK
	r.Notes = notes(r, set, scenes)
	return r
}
