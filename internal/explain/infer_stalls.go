package explain

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/spans"
)

const (
	// releaseWindow is the time within which the requests that one stall held all end.
	releaseWindow = 120 * time.Millisecond
	// leastCrowd is the fewest requests whose waiting together shows a stall by itself.
	leastCrowd = 3
	// growthRounds limits how far a stall can spread along overlapping requests.
	growthRounds = 3
)

// inferStalls finds the times when storage was slow, and blames it for the
// unexplained time of the requests that waited through them. Lists never start
// a stall, since one long list would tie unrelated stalls together.
func inferStalls(s *scene) {
	measured := s.waits(CauseStorage)
	var doubtful []wait
	for _, op := range s.slow {
		if w := op.unexplainedInHandler(); w.hurts() && op.usesStorage() {
			doubtful = append(doubtful, w)
		}
	}
	seeds := intervals(where(measured, func(w wait) bool { return !w.op.isList() }))
	seeds = append(seeds, intervals(where(s.etcd.items, showsStall))...)
	seeds = append(seeds, s.crowds(doubtful)...)
	s.setStalls(seeds)

	for range growthRounds {
		seeds = slices.Clone(s.stalls.items)
		for _, w := range slices.Concat(measured, doubtful) {
			if _, held := s.stallOf(w); held {
				seeds = append(seeds, w.interval)
			}
		}
		s.setStalls(seeds)
	}
	for _, w := range doubtful {
		if stall, held := s.stallOf(w); held {
			w.op.infer(interval{max(stall.start, w.op.handler.start), stall.end}, spans.ClassStorage, CauseStorage)
		}
	}
}

func (s *scene) setStalls(seeds []interval) {
	var stalls []interval
	for _, run := range runs(seeds, sameEpisode) {
		stalls = append(stalls, hull(run))
	}
	s.stalls = newIndex(stalls)
}

// stallOf returns the stall that covers about half of a wait or more, or whose
// end ended it. A short list that storage held next to a stall is part of it too.
func (s *scene) stallOf(w wait) (interval, bool) {
	for _, stall := range s.stalls.during(w.widen(sameEpisode, sameEpisode)) {
		large := isLarge(w.op.items, w.op.size)
		if large && w.start < stall.start {
			continue // a suspect, not a victim
		}
		covered := stall.shared(w.interval) >= w.length()*45/100
		released := (w.end-stall.end).Abs() <= releaseWindow && w.length() <= 10*stall.length()
		adjoins := w.cause == CauseStorage && !large && w.length() <= stall.length()
		if covered || released || adjoins {
			return stall, true
		}
	}
	return interval{}, false
}

func (op *operation) usesStorage() bool {
	if op.role != roleRequest {
		return op.role == rolePart
	}
	return op.probe || op.resource != "" && !op.aggregated && !strings.HasSuffix(op.resource, "reviews")
}

// showsStall reports whether a span of etcd's shows that etcd as a whole was slow.
func showsStall(e *event) bool {
	return e.length() >= halfSecond && !isLarge(e.items, e.size) && e.name != model.EtcdElection &&
		!strings.Contains(e.name, "compact") && !strings.Contains(e.name, "defrag")
}

// crowds finds stalls in requests that have no timings inside them.
func (s *scene) crowds(waits []wait) []interval {
	printsBlocks := map[string]bool{}
	for _, op := range where(s.slow, (*operation).hasBlock) {
		printsBlocks[op.server] = true
	}
	// On a server that prints blocks, a request with none never reached storage in that time.
	waits = where(waits, func(w wait) bool { return !w.op.probe && (w.op.hasBlock() || !printsBlocks[w.op.server]) })
	rejections := newIndex(where(s.failures, isRejected))
	return where(append(releasedTogether(waits), slowGets(waits)...), func(at interval) bool {
		return len(rejections.during(at)) == 0 // a full queue holds crowds too
	})
}

// releasedTogether finds unrelated requests that began apart and ended at once.
// Webhooks do not see reads, and would have printed blocks of their own.
func releasedTogether(waits []wait) []interval {
	slices.SortStableFunc(waits, func(a, b wait) int { return cmp.Compare(a.end, b.end) })
	var out []interval
	for from, to := 0, 0; from < len(waits); from = to {
		for to = from; to < len(waits) && waits[to].end-waits[from].end <= releaseWindow; {
			to++
		}
		crowd := waits[from:to]
		beganApart := greatest(crowd, func(w wait) time.Duration { return w.start }).start-hull(crowd).start > releaseWindow
		unrelated := len(distinct(crowd, clientName)) > 1 || len(distinct(crowd, resourceName)) > 1
		noWebhook := slices.ContainsFunc(crowd, func(w wait) bool { return w.op.isRead() || w.op.hasBlock() })
		if len(crowd) >= leastCrowd && beganApart && unrelated && noWebhook {
			out = append(out, hull(crowd))
		}
	}
	return out
}

// slowGets finds small reads that were slow for several clients at once.
func slowGets(waits []wait) []interval {
	var out []interval
	for _, run := range runs(where(waits, func(w wait) bool { return w.op.verb == "GET" }), sameEpisode) {
		if len(distinct(run, clientName)) >= leastCrowd {
			out = append(out, hull(run))
		}
	}
	return out
}
