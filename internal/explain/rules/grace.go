package rules

import (
	"slices"

	"github.com/klogspan/klogspan/internal/explain/internal/limit"
	"github.com/klogspan/klogspan/internal/explain/internal/period"
	"github.com/klogspan/klogspan/internal/k8s"
)

// A graceJudge judges the runs of errors that are no longer than those of healthy
// clusters. Such a run is harmless only if it came with a start or is seen to end.
type graceJudge struct {
	*Scene
	// starting holds the times at which the errors of a start begin.
	starting period.Index[period.Period]
	// isExcerpt is true of a few pasted lines: they time no request, and are too
	// short to show that a run of errors ended.
	isExcerpt bool
	// endsInErrors is true if there are errors up to the last line.
	endsInErrors bool
}

func (s *Scene) newGraceJudge() graceJudge {
	var starting []period.Period
	for _, l := range s.Lives {
		if l.Began != nil {
			starting = append(starting, period.Of(l.From, max(l.From, l.ReadyAt())+limit.SettleLead))
		}
	}
	// A kubelet calls the apiserver before it has started the apiserver's pod.
	for _, e := range s.Events.Items {
		if e.Sign.ID == k8s.SignKubeletStarted {
			starting = append(starting, e.Widen(limit.SameStart, limit.SettleLead))
		}
	}
	lastMoment := period.At(s.Covered.To).Widen(limit.Noticeable, 0)
	return graceJudge{
		Scene: s, starting: period.NewIndex(starting),
		isExcerpt:    !s.Live && s.Covered.Length() < limit.SameOutage && len(s.Ops)+len(s.Lives) == 0,
		endsInErrors: slices.ContainsFunc(s.Events.During(lastMoment), IsError),
	}
}

func (g graceJudge) severityOf(f *Finding) k8s.Harm {
	reachesEnd := !g.Live && f.To >= f.Events[0].Process.Covered.To-limit.Noticeable
	goesOn := reachesEnd && f.Lines > limit.Few && f.Length() >= limit.Silence
	endsAStall := f.Lines > limit.Many && (f.Sign.Shows == k8s.APISlow || f.Sign.Shows == k8s.StoreSlow)
	mayBeBeginning := reachesEnd && f.To >= g.Covered.To-limit.Noticeable
	provesFault := f.Sign.Role == k8s.Proof && (f.Length() > limit.SameSpell || mayBeBeginning)
	afterStart := g.starting.Any(period.At(f.From))
	// Every start of the scheduler brings these, and a paste often lacks the start's own line.
	pasted := g.isExcerpt && f.Sign.ID != k8s.SignForbidden
	mayRetry := f.To >= g.Covered.To-limit.SettleLead

	switch {
	case !afterStart && (goesOn || pasted && g.endsInErrors && mayRetry):
		return min(f.Sign.Harm, k8s.Degraded)
	case goesOn, endsAStall, !afterStart && (provesFault || pasted):
		return min(f.Sign.Harm, k8s.Minor)
	}
	return k8s.Harmless
}
