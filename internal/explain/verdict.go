package explain

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/klogspan/klogspan/internal/term"
)

// manyMinor is how many minor episodes of one kind add up to a problem.
const manyMinor = 10

// A folded is a Group, with what ranks it.
type folded struct {
	Group
	episodes []*episode
	severity Severity
	harm     time.Duration
}

// fold gathers the episodes of each rule and topic, which come worst first.
func fold(episodes []*episode) []folded {
	var out []folded
	for _, same := range groupBy(episodes, func(e *episode) [3]string { return [3]string{e.Cluster, e.Rule, e.topic} }) {
		f := folded{Group: Group{Summary: same[0].Summary}, episodes: same, severity: same[0].Severity, harm: total(same, (*episode).harm)}
		for _, e := range same {
			f.Findings = append(f.Findings, &e.Finding)
		}
		if len(same) > 1 {
			f.Summary, f.Details = same[0].rule.sum(same), reasons(same)
		}
		if f.severity == Minor && len(same) > manyMinor {
			f.severity = Degraded
		}
		out = append(out, f)
	}
	slices.SortStableFunc(out, func(a, b folded) int {
		return cmp.Or(cmp.Compare(b.severity, a.severity), cmp.Compare(b.harm, a.harm))
	})
	return out
}

// reasons says how the other episodes differ from the worst.
func reasons(episodes []*episode) []string {
	var out []string
	for _, same := range groupBy(episodes, func(e *episode) string { return e.reason })[1:] {
		if reason := same[0].reason; reason != "" {
			out = append(out, fmt.Sprintf("In %s of the other episodes, %s.", term.Number(len(same)), reason))
		}
	}
	if e := greatest(episodes, func(e *episode) time.Duration { return e.leaseWait }); e.leaseWait >= episodes[0].leaseWait+halfSecond {
		out = append(out, "In another episode a lease waited "+nearDeadline(e.leaseWait)+".")
	}
	return out
}

// verdict puts the worst problem in a sentence, and the others in a second.
func verdict(folds []folded, scenes []*scene) (sentences []string, healthy bool) {
	problems := where(folds, func(f folded) bool { return f.severity > Harmless })
	timed := slices.ContainsFunc(scenes, func(s *scene) bool { return len(s.slow)+len(s.streams) > 0 })
	if len(problems) == 0 {
		return calmVerdict(folds, scenes, timed)
	}
	worst := problems[0]
	if worst.severity == Minor && (timed || !hidesBlocks(scenes)) {
		sentences = append(sentences, "Nothing serious.")
	}
	headline := worst.Summary
	if cluster := worst.episodes[0].Cluster; len(scenes) > 1 && cluster != "" {
		headline = "In cluster " + cluster + ": " + headline
	}
	sentences = append(sentences, headline)
	if aftermaths := distinct(worst.episodes, func(e *episode) string { return e.aftermath }); len(aftermaths) > 0 {
		sentences = append(sentences, aftermaths[0])
	}
	if also := others(problems); len(also) > 0 {
		sentences = append(sentences, "Also: "+some(also, 4)+".")
	}
	return sentences, false
}

// others names the problems after the first, with all webhooks as one.
func others(problems []folded) []string {
	kind := func(f folded) string {
		if e := f.episodes[0]; e.Cause != CauseWebhook {
			return e.brief
		}
		return string(CauseWebhook)
	}
	worthNaming := func(f folded) bool { return f.severity > Minor || f.episodes[0].Cause != CauseUnknown }
	var out []string
	for _, same := range groupBy(where(problems[1:], worthNaming), kind) {
		e := same[0].episodes[0]
		webhooks := distinct(same, func(f folded) string { return f.episodes[0].Webhook })
		switch {
		case len(webhooks) > 1:
			out = append(out, term.Count(len(webhooks), "slow or failing webhook"))
		case e.brief != problems[0].episodes[0].brief || e.Cluster != problems[0].episodes[0].Cluster:
			out = append(out, e.brief)
		}
	}
	return out
}

func calmVerdict(folds []folded, scenes []*scene, timed bool) (sentences []string, healthy bool) {
	unfinished := slices.ContainsFunc(scenes, func(s *scene) bool {
		return slices.ContainsFunc(s.startups, func(up *startup) bool { return up.outcome != outcomeReady })
	})
	switch {
	case len(scenes) == 0:
		return []string{"Nothing to explain: no slow request, startup or failure was found."}, false
	case !timed && hidesBlocks(scenes):
		return []string{"No failure shows here, but this log cannot show slow requests."}, false
	case !timed && unfinished:
		return []string{"No failure shows here, but the log ends before the server is ready."}, false
	case len(folds) == 0:
		return []string{"Nothing is wrong in this log: it shows no slow request and no failure."}, true
	}
	return []string{"Nothing is wrong in this log.", folds[0].Summary}, true
}
