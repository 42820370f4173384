package rules

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/klogspan/klogspan/internal/explain/facts"
	"github.com/klogspan/klogspan/internal/explain/internal/limit"
	"github.com/klogspan/klogspan/internal/explain/internal/list"
	"github.com/klogspan/klogspan/internal/explain/internal/period"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/spans"
)

// inferStalls finds the times when storage was slow, and blames it for the
// unexplained time of the requests that waited through them. Lists never start
// a stall, since one long list would tie unrelated stalls together.
func (s *Scene) inferStalls() {
	measured := waitsFor(s.Ops, CauseStorage)
	var doubtful []Wait
	for _, op := range s.Ops {
		w := op.unexplainedInHandler()
		if w.hurts() && op.usesStorage() {
			doubtful = append(doubtful, w)
		}
	}
	seeds := slices.Concat(period.All(list.Where(s.Store.Items, ShowsStall)), s.crowds(doubtful))
	for _, w := range measured {
		if !w.Op.IsList() {
			seeds = append(seeds, w.Period)
		}
	}
	s.setStalls(seeds)

	for range limit.GrowthRounds {
		known := len(s.Stalls.Items)
		seeds = slices.Clone(s.Stalls.Items)
		for _, waits := range [][]Wait{measured, doubtful} {
			for _, w := range waits {
				stall, held := s.stallOf(w)
				if held && !stall.Contains(w.Period) {
					seeds = append(seeds, w.Period)
				}
			}
		}
		if len(seeds) == known {
			break
		}
		s.setStalls(seeds)
	}
	for _, w := range doubtful {
		if stall, held := s.stallOf(w); held {
			w.Op.infer(period.Of(max(stall.From, w.Op.Handler.From), stall.To), spans.ClassStorage, CauseStorage)
		}
	}
}

func (s *Scene) setStalls(seeds []period.Period) {
	slices.SortFunc(seeds, period.Compare)
	s.Stalls = period.NewIndex(period.Merge(seeds, limit.SameStall))
}

// stallOf returns the stall that covers about half of a wait or more, or whose
// end ended it. A short list that storage held next to a stall is part of it too.
func (s *Scene) stallOf(w Wait) (period.Period, bool) {
	large := IsLarge(w.Op.Items, w.Op.Size)
	for _, stall := range s.Stalls.Near(w.Around(limit.SameStall)) {
		if large && w.From < stall.From {
			continue // a suspect, not a victim
		}
		covered := float64(stall.Shared(w.Period)) >= limit.CoveredShare*float64(w.Length())
		released := (w.To-stall.To).Abs() <= limit.Release && w.Length() <= limit.ReleasedRatio*stall.Length()
		adjoins := w.Cause == CauseStorage && !large && w.Length() <= stall.Length()
		if covered || released || adjoins {
			return stall, true
		}
	}
	return period.Period{}, false
}

func (op *Op) usesStorage() bool {
	if !op.IsRequest() {
		return op.servesRequest()
	}
	// Token and access reviews are answered from memory.
	return op.Probe || op.Resource != "" && !strings.HasSuffix(op.Resource, "reviews")
}

// IsDelay reports whether a span of etcd's is of work that should have been quick.
func IsDelay(op *facts.StoreOp) bool {
	housekeeping := op.Name == model.EtcdCompact || op.Name == model.EtcdDefragment
	return !IsLarge(op.Items, op.Size) && op.Election == nil && !housekeeping
}

// ShowsStall reports whether a span of etcd's shows that etcd as a whole was slow.
func ShowsStall(op *facts.StoreOp) bool { return op.Length() >= limit.Slow && IsDelay(op) }

// crowds finds stalls in requests that have no timings inside them.
func (s *Scene) crowds(waits []Wait) []period.Period {
	printsBlocks := map[facts.Program]bool{}
	for _, op := range s.Ops {
		if len(waits) > 0 && op.HasBlock() {
			printsBlocks[op.Program()] = true
		}
	}
	waits = list.Where(waits, func(w Wait) bool {
		// On a server that prints blocks, a request with none never reached storage in that time.
		mayBeStorage := w.Op.HasBlock() || !printsBlocks[w.Op.Program()]
		return !w.Op.Probe && mayBeStorage
	})
	rejections := period.NewIndex(list.Where(s.Failures, isRejected))
	return list.Where(append(releasedTogether(waits), slowGets(waits)...), func(at period.Period) bool {
		return !rejections.Any(at) // a full queue holds crowds too
	})
}

// releasedTogether finds unrelated requests that began apart and ended at once.
// Webhooks do not see reads, and would have printed blocks of their own.
func releasedTogether(waits []Wait) []period.Period {
	waits = slices.SortedStableFunc(slices.Values(waits), func(a, b Wait) int { return cmp.Compare(a.To, b.To) })
	var out []period.Period
	for len(waits) > 0 {
		n := 1
		for n < len(waits) && waits[n].To-waits[0].To <= limit.Release {
			n++
		}
		crowd := waits[:n]
		if isCrowd(crowd) {
			out = append(out, period.Hull(crowd))
		}
		waits = waits[n:]
	}
	return out
}

func isCrowd(waits []Wait) bool {
	if len(waits) < limit.Crowd {
		return false
	}
	lastStart := list.Greatest(waits, func(w Wait) time.Duration { return w.From }).From
	beganApart := lastStart-period.Hull(waits).From > limit.Release
	unrelated := len(list.Distinct(waits, Client)) > 1 || len(list.Distinct(waits, Resource)) > 1
	noWebhook := slices.ContainsFunc(waits, func(w Wait) bool { return w.Op.IsRead() || w.Op.HasBlock() })
	return beganApart && unrelated && noWebhook
}

// slowGets finds small reads that were slow for several clients at once.
func slowGets(waits []Wait) []period.Period {
	var out []period.Period
	gets := list.Where(waits, func(w Wait) bool { return w.Op.Verb == "GET" })
	for _, run := range period.Runs(gets, limit.SameStall) {
		if len(list.Distinct(run, Client)) >= limit.Crowd {
			out = append(out, period.Hull(run))
		}
	}
	return out
}
