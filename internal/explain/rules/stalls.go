package rules

import (
	"fmt"
	"slices"

	"github.com/klogspan/klogspan/internal/explain/internal/limit"
	"github.com/klogspan/klogspan/internal/explain/internal/list"
	"github.com/klogspan/klogspan/internal/explain/internal/period"
	"github.com/klogspan/klogspan/internal/explain/internal/say"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/internal/term"
)

// findStalls reports each time that storage was slow, with all who waited for it.
func findStalls(s *Scene, ops []*Op) []*Finding {
	held := map[period.Period][]Wait{}
	var apart []Wait
	for _, w := range waitsFor(ops, CauseStorage) {
		if stall, ok := s.stallOf(w); ok {
			held[stall] = append(held[stall], w)
		} else {
			apart = append(apart, w)
		}
	}
	lists := period.NewIndex(list.Where(s.Ops, func(op *Op) bool { return op.IsList() && IsLarge(op.Items, op.Size) }))
	var out []*Finding
	for _, at := range s.Stalls.Items {
		if len(held[at]) > 0 || slices.ContainsFunc(s.Store.During(at), ShowsStall) {
			f := s.stall(at, held[at])
			s.noteSuspects(f, lists)
			out = append(out, f)
		}
	}
	return append(out, perRun(apart, func(Wait) string { return TopicLists }, limit.SameStall, s.slowLists)...)
}

func (s *Scene) stall(at period.Period, waits []Wait) *Finding {
	f := ofWaits(Stall, CauseStorage, "Storage stall", waits)
	f.Period, f.Store = at, s.Store.During(at)
	own := list.Where(f.Store, ShowsStall)
	if len(own) > 0 {
		worst := period.Longest(own)
		f.Basis = Measured
		f.cite(&worst.Source, Described(worst.Name, worst.Period))
		// One slow operation with no victim may be that operation's own doing, unless etcd would have given up on it.
		widespread := len(waits) > 0 || len(own) >= limit.Crowd || worst.Name == model.EtcdFdatasync || worst.Length() >= limit.StoreTimeout
		if worst.Length() >= limit.Noticeable && widespread {
			f.atLeast(k8s.Degraded)
		}
	}
	store, length := s.StoreName(), term.Duration(at.Length())
	switch {
	case len(waits) == 0:
		f.Summary = fmt.Sprintf("%s stalled for %s; its own log shows %s.", say.Capital(store), length, term.Count(len(own), "slow operation"))
	case len(waits) == 1 && len(own) == 0:
		f.Title = "Slow storage call"
		f.Summary = fmt.Sprintf("A call to %s %skept %s waiting for %s.", store, f.Basis.Probably(), CountVictims(waits), UpTo(waits))
	case !f.HeldThroughout():
		f.Summary = fmt.Sprintf("Calls to %s were %sslow for %s, and held %s for %s.", store, f.Basis.Probably(), length, CountVictims(waits), UpTo(waits))
	default:
		f.Summary = fmt.Sprintf("Calls to %s %sstalled for %s and held %s.", store, f.Basis.Probably(), length, CountVictims(waits))
	}

	guessed := list.Count(waits, func(w Wait) bool { return w.Inferred })
	switch {
	case guessed == 0:
	case f.Basis == Measured:
		f.say("For %s, the log does not time storage alone, so the cause is inferred.", term.Count(guessed, "request"))
	case f.worst().Op.HasBlock():
		f.say("No step times storage alone here, so it is blamed by elimination.")
	default:
		f.say("The log has no timings inside these requests. They are unrelated and waited together, which points to storage, but queueing or slow auth can look the same.")
	}
	return f
}

// HeldThroughout reports whether some request waited for most of a stall. If none did, storage kept answering, but late.
func (f *Finding) HeldThroughout() bool { return f.worst().Lost >= f.Length()*2/3 }

// slowLists reports lists that were slow in storage while nothing else was.
func (s *Scene) slowLists(waits []Wait) *Finding {
	f := ofWaits(Stall, CauseStorage, "Slow list from storage", waits)
	f.Summary = f.delayed("Reading lists from storage")
	op := f.worst().Op
	size := say.Bulk(op.Items, op.Size)
	if size != "" {
		f.say("The slowest, %s, returned %s.", op.Describe(), size)
	}
	if !s.Stalls.Any(f.Period) {
		f.say("No other kind of request is seen waiting then, so it may be the size of the list rather than a stall.")
	}
	f.Next = "Count the objects of that resource. If they are many, have the client page (`limit=500`) or use an informer; if not, check the health of " + s.StoreName() + "."
	return f
}

// noteSuspects names what came just before a stall. Nothing in a log proves that it was the cause.
func (s *Scene) noteSuspects(f *Finding, largeLists period.Index[*Op]) {
	before := period.At(f.From).Widen(limit.Noticeable, 0)

	lists := list.Where(largeLists.During(before), func(op *Op) bool {
		isVictim := slices.ContainsFunc(f.Waits, func(w Wait) bool { return w.Op == op })
		return op.From >= f.From-limit.SuspectLead && !isVictim
	})
	if len(lists) > 0 {
		op := list.Greatest(lists, func(op *Op) int64 { return op.Size + op.Items })
		f.say("Suspect: %s (%s) began %s before.", op.Describe(), say.Bulk(op.Items, op.Size), term.Duration(f.From-op.From))
	}
	for _, op := range lists {
		f.Suspects = append(f.Suspects, op.Trace)
	}

	for _, read := range f.Store {
		if IsLarge(read.Items, read.Size) && read.From <= f.From+limit.SameStall {
			f.say("Suspect: etcd was serving a large read of %s (%s), which took %s.", read.StorageKey, say.Bulk(read.Items, read.Size), term.Duration(read.Length()))
			f.Suspects = append(f.Suspects, read.Trace)
			break
		}
	}

	for _, e := range s.Events.During(before) {
		if e.Name == model.RegisterAPIs {
			f.say("Suspect: new APIs were being registered just before, as when a chart installs its CRDs.")
			f.Suspects = append(f.Suspects, e.Trace)
			break
		}
	}
}
