package explain

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/klogspan/klogspan/internal/explain/facts"
	"github.com/klogspan/klogspan/internal/explain/internal/limit"
	"github.com/klogspan/klogspan/internal/explain/internal/list"
	"github.com/klogspan/klogspan/internal/explain/internal/say"
	"github.com/klogspan/klogspan/internal/explain/rules"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/internal/term"
	"github.com/klogspan/klogspan/spans"
)

// notes says what the input cannot show, and what was left out.
func notes(r *Result, set *facts.Set, scenes []*rules.Scene) []string {
	var out []string
	if set.WhyEmpty != "" && !slices.ContainsFunc(scenes, hasSomethingToJudge) {
		out = append(out, set.WhyEmpty)
	}
	n := len(set.Unseen)
	if n > 0 {
		names := list.Map(set.Unseen, func(u model.Unseen) string { return facts.Plain(u.Name) })
		out = append(out, fmt.Sprintf("%s could not be read in full (%s); this covers only the rest.", term.Count(n, "input"), say.Some(names, 3)))
	}
	// Timings are beside the point where something is broken and nothing was slow.
	broken := r.Status == StatusFailing && r.Time.Requests == 0
	for _, s := range scenes {
		if r.Healthy && s.HasServerLog && !countsRequests(s) {
			out = append(out, "Only the audit log would show requests that were queued or turned away, or a server that was paused.")
		}
		if hidesBlocks(s) && !s.Platform.Managed() && !broken {
			out = append(out, "From 1.31 the apiserver's log times slow requests only at `-v=2`, and this one times none.")
		}
		n := s.SeparateClusters()
		if n > 1 {
			out = append(out, fmt.Sprintf("These logs may be of %d separate clusters: their apiservers never ran at the same time. Explain each by itself.", n))
		}
	}
	dropped := set.Dropped()
	if dropped > 0 {
		out = append(out, fmt.Sprintf("The %s were left out to bound memory, so counts are too low. Narrow the time with `--since` and `--until`.", term.Count(dropped, "shortest trace")))
	}
	return slices.Compact(out)
}

// sourcesOf lists the logs of each place. Places that have the same logs share an entry.
func sourcesOf(s *rules.Scene) []string {
	type source struct{ place, logs string }
	sources := list.Map(list.GroupBy(s.Processes, func(p *facts.Process) string { return p.Program.Place }), func(same []*facts.Process) source {
		names := list.Distinct(same, func(p *facts.Process) string {
			return cmp.Or(say.If(p.Kind == spans.LogAudit, "the audit log"), p.Program.Who())
		})
		slices.Sort(names)
		return source{same[0].Program.Place, say.Some(names, limit.Many)}
	})
	return list.Map(list.GroupBy(sources, func(s source) string { return s.logs }), func(same []source) string {
		places := list.Distinct(same, func(s source) string { return s.place })
		return say.If(len(places) > 0, say.Some(places, limit.Few)+": ") + same[0].logs
	})
}
