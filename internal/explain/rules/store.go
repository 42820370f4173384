package rules

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/klogspan/klogspan/internal/explain/facts"
	"github.com/klogspan/klogspan/internal/explain/internal/limit"
	"github.com/klogspan/klogspan/internal/explain/internal/list"
	"github.com/klogspan/klogspan/internal/explain/internal/period"
	"github.com/klogspan/klogspan/internal/explain/internal/say"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/internal/term"
)

// findStoreWarnings reports what the datastore's own log shows beside the
// stalls: elections, defragmentations, and delays too short to hold a request.
func findStoreWarnings(s *Scene, slow []*Finding) []*Finding {
	stalls := period.NewIndex(list.Where(slow, func(f *Finding) bool { return f.Rule == Stall && f.Topic != TopicLists }))
	elections := list.Where(s.Store.Items, IsReelection)
	delays := list.Where(s.Store.Items, func(op *facts.StoreOp) bool { return op.Election == nil && !stalls.Any(op.Period) })

	// Each member logs the same election.
	out := perRun(elections, func(*facts.StoreOp) string { return TopicElections }, limit.StoreTimeout, s.election)
	for _, same := range list.GroupBy(delays, (*facts.StoreOp).Program) {
		out = append(out, s.storeDelays(same))
	}
	return append(out, s.defragmentations()...)
}

// IsReelection is true of every election but the one with which a member starts.
func IsReelection(op *facts.StoreOp) bool { return op.Election != nil && !op.Election.AtStart }

func ofStore(cause Cause, title string, ops []*facts.StoreOp) *Finding {
	f := newFinding(EtcdWarnings, cause, title, period.Hull(ops))
	f.Store = ops
	for _, op := range ops {
		f.cite(&op.Source, Described(op.Name, op.Period))
	}
	return f
}

func (s *Scene) election(views []*facts.StoreOp) *Finding {
	f := ofStore(CauseStorage, "etcd election", views)
	won := f.Winner()
	if won == nil {
		f.Summary = fmt.Sprintf("etcd tried%s to elect a leader, and its log shows no outcome.", say.If(f.Length() >= limit.Noticeable, " for "+term.Duration(f.Length())))
		if f.Length() > limit.StoreTimeout {
			f.Severity = k8s.Failing
		}
		return f
	}
	terms := TermsWon(views)
	leader := won.Election.Leader
	i := slices.IndexFunc(s.Store.Items, func(op *facts.StoreOp) bool { return op.Member == leader })
	if i >= 0 {
		leader = cmp.Or(s.Store.Items[i].Process.Node, leader)
	}
	f.Summary = fmt.Sprintf("etcd elected %s as its leader%s.", leader, say.If(len(terms) > 1, ", after "+term.Count(len(terms), "election")))
	f.say("It commits nothing while it has none.")
	return f
}

// Winner returns the last view of an election that shows its outcome, or nil.
func (f *Finding) Winner() *facts.StoreOp {
	for _, op := range slices.Backward(f.Store) {
		if op.Election != nil && op.Election.Leader != "" {
			return op
		}
	}
	return nil
}

// TermsWon returns the terms in which some members' views of elections show a winner.
func TermsWon(views []*facts.StoreOp) []int64 {
	won := list.Where(views, func(op *facts.StoreOp) bool { return op.Election.Leader != "" })
	return list.Distinct(won, func(op *facts.StoreOp) int64 { return op.Election.Term })
}

func (s *Scene) storeDelays(ops []*facts.StoreOp) *Finding {
	ops = period.LongestFirst(ops)
	worst := ops[0]
	f := ofStore(CauseBenign, "Brief delays in "+s.StoreName(), ops)
	f.Severity = k8s.Harmless
	f.Summary = fmt.Sprintf("%s logged %s outside any stall, of %s.", s.NameOf(worst.Program()),
		term.Count(len(ops), "slow operation"), say.UpTo(len(ops), worst.Length()))
	// One hitch makes every operation of its moment slow, so moments are counted.
	hours := int(1 + f.Length()/time.Hour)
	heartbeats := list.Where(ops, func(op *facts.StoreOp) bool { return op.Name == model.EtcdHeartbeat })
	often := len(period.Runs(ops, 0)) > limit.FewStoreDelays*hours || len(period.Runs(heartbeats, limit.PrintSlack)) >= limit.LateHeartbeats*hours
	if often || worst.Length() >= limit.Noticeable {
		f.Cause, f.Title, f.Severity = CauseStorage, "Delays in "+s.StoreName(), k8s.Minor
	}
	if IsLarge(worst.Items, worst.Size) {
		f.say("The slowest was a large read of %s (%s).", worst.StorageKey, say.Bulk(worst.Items, worst.Size))
	}
	return f
}

// defragmentations pairs each start with its member's next end.
func (s *Scene) defragmentations() []*Finding {
	var out []*Finding
	notes := list.Where(s.Events.Items, func(e *facts.Event) bool {
		return e.Sign.ID == k8s.SignDefragStarted || e.Sign.ID == k8s.SignDefragFinished
	})
	for _, same := range list.GroupBy(notes, (*facts.Event).Program) {
		for i, e := range same {
			if e.Sign.ID != k8s.SignDefragStarted {
				continue
			}
			finished := i+1 < len(same) && same[i+1].Sign.ID == k8s.SignDefragFinished
			at := period.Of(e.From, min(e.Process.Covered.To, e.From+limit.Aftermath))
			if finished {
				at.To = same[i+1].To
			}
			f := newFinding(EtcdWarnings, CauseStorage, "Defragmentation", at)
			f.Topic = TopicDefrag
			f.Summary = fmt.Sprintf("%s was defragmented for %s%s, and answers nothing meanwhile.",
				s.NameOf(e.Program()), term.Duration(at.Length()), say.If(!finished, " or more"))
			if at.Length() < limit.Noticeable {
				f.Severity = k8s.Harmless
			}
			f.cite(&e.Source, "defragmenting")
			out = append(out, f)
		}
	}
	return out
}
