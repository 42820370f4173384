package explain

import (
	"slices"

	"github.com/klogspan/klogspan/internal/explain/facts"
	"github.com/klogspan/klogspan/internal/explain/internal/limit"
	"github.com/klogspan/klogspan/internal/explain/internal/list"
	"github.com/klogspan/klogspan/internal/explain/internal/say"
	"github.com/klogspan/klogspan/internal/explain/rules"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
)

// verdict gives the first diagnosis in a sentence, and names the others in a second.
func verdict(r *Result, scenes []*rules.Scene, set *facts.Set) (Status, []string) {
	problems := r.Problems()
	if len(problems) == 0 {
		return calmVerdict(r, scenes, set)
	}
	worst := problems[0]
	headline := worst.Summary
	if len(scenes) > 1 && worst.Cluster != "" {
		headline = "In cluster " + worst.Cluster + ": " + headline
	}
	var sentences []string
	seesAll := len(set.Unseen) == 0 && !slices.ContainsFunc(scenes, hidesSlowness)
	hasControlPlane := slices.ContainsFunc(scenes, func(s *rules.Scene) bool { return s.HasControlPlane })
	switch {
	case worst.Severity > k8s.Minor || !seesAll:
	case worst.Bystander && hasControlPlane:
		sentences = append(sentences, "The control plane shows no fault; what follows is outside it.")
	case worst.RootCause == k8s.Unknown && worst.Impact.Victims == 0:
		sentences = append(sentences, "No fault that klogspan knows shows here, but there are errors that it cannot explain.")
	case slices.ContainsFunc(scenes, isMoreThanAnExcerpt):
		sentences = append(sentences, "Nothing serious.")
	}
	sentences = append(sentences, headline)
	also := others(problems)
	if len(also) > 0 {
		sentences = append(sentences, "Also: "+say.Some(also, 3)+".")
	}
	return Status(worst.Severity.String()), sentences
}

// others names the further problems that deserve a place beside the first.
func others(problems []*Diagnosis) []string {
	worst := problems[0]
	notable := list.Where(problems[1:], func(d *Diagnosis) bool {
		isNoise := d.Severity == k8s.Minor && (worst.Severity > k8s.Minor || d.Bystander || d.RootCause == k8s.Unknown)
		isOutage := slices.ContainsFunc(d.Findings, func(f *Finding) bool { return f.Rule == rules.Downtime && f.Severity > k8s.Harmless })
		return (!isNoise || isOutage) && d.Title != worst.Title
	})
	return list.Map(list.GroupBy(notable, func(d *Diagnosis) string { return d.Title }), func(same []*Diagnosis) string { return same[0].Title })
}

// calmVerdict never takes silence for health.
func calmVerdict(r *Result, scenes []*rules.Scene, set *facts.Set) (Status, []string) {
	status, sentence := StatusUnknown, ""
	switch {
	case len(r.Findings) > 0 && !slices.ContainsFunc(scenes, hasSomethingToJudge):
		sentence = "No fault shows here, but these lines are too few to judge a control plane by."
	case !slices.ContainsFunc(scenes, hasSomethingToJudge):
		return status, []string{"Nothing to explain: no request, start or error was found."}
	case len(set.Unseen) > 0:
		sentence = "No fault shows in the part that could be read."
	case slices.ContainsFunc(scenes, hidesSlowness):
		sentence = "No failure shows here, but this log cannot show slow requests."
	case slices.ContainsFunc(scenes, endsWhileStarting):
		sentence = "No failure shows here, but the log ends before the server is ready."
	case slices.ContainsFunc(r.Findings, hasLateHeartbeat) && !slices.ContainsFunc(scenes, isMoreThanAnExcerpt):
		sentence = "etcd's leader sent heartbeats late, and these lines are too few to show whether that is usual."
	case slices.ContainsFunc(r.Findings, isAboutWorkloads):
		status, sentence = StatusOK, "Nothing is wrong with the control plane. Some pods had errors of their own."
	case len(scenes) == 1 && len(list.Distinct(scenes[0].Processes, func(p *facts.Process) string { return p.File })) < 2:
		status, sentence = StatusOK, "Nothing is wrong in this log."
	default:
		status, sentence = StatusOK, "Nothing is wrong in these logs."
	}
	sentences := []string{sentence}
	for _, d := range r.Diagnoses {
		if d.RootCause == k8s.Restart {
			return status, append(sentences, d.Summary)
		}
	}
	return status, sentences
}

// hasLateHeartbeat is true of a finding that is harmless only if it is rare.
func hasLateHeartbeat(f *Finding) bool {
	return slices.ContainsFunc(f.Store, func(op *facts.StoreOp) bool { return op.Name == model.EtcdHeartbeat })
}

// isAboutWorkloads is true of the errors that the table of signs exports but holds no fault of the control plane's.
func isAboutWorkloads(f *Finding) bool {
	return f.Sign.Role == k8s.Symptom && f.Sign.Harm == k8s.Harmless && f.Sign.Shows == k8s.OtherTrouble && f.Lines > limit.Few
}

func hasSomethingToJudge(s *rules.Scene) bool {
	timed := len(s.Ops) + len(s.Streams) + len(s.Store.Items)
	return timed > 0 || len(s.Lives) > 0 || countsRequests(s)
}

// isMoreThanAnExcerpt is false of a few pasted lines, which cannot show that the rest was well.
func isMoreThanAnExcerpt(s *rules.Scene) bool {
	return s.Covered.Length() >= limit.SameOutage || len(s.Startups)+len(s.Ops) > 0 || countsRequests(s)
}

func countsRequests(s *rules.Scene) bool { return s.Count(rules.Always).Requests > 0 }

func endsWhileStarting(s *rules.Scene) bool {
	return slices.ContainsFunc(s.Lives, func(l *rules.Life) bool { return l.NeverReady() && l.Next == nil })
}

// hidesSlowness reports whether no log of a cluster would have shown a slow request.
func hidesSlowness(s *rules.Scene) bool {
	return hidesBlocks(s) && len(s.Ops) == 0 && !countsRequests(s) && !s.HasStoreLog
}

// hidesBlocks reports whether a cluster's apiserver is of a version that prints no blocks by default, and printed none.
func hidesBlocks(s *rules.Scene) bool {
	recent := slices.ContainsFunc(s.Startups, func(up *facts.Startup) bool {
		return k8s.HidesBlocks(up.Version) && up.Outcome == facts.Ready && !up.Verbose
	})
	return recent && !slices.ContainsFunc(s.Ops, (*rules.Op).HasBlock) && !slices.ContainsFunc(s.Streams, (*rules.Op).HasBlock)
}
