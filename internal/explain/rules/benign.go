package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/klogspan/klogspan/internal/explain/internal/limit"
	"github.com/klogspan/klogspan/internal/explain/internal/list"
	"github.com/klogspan/klogspan/internal/explain/internal/period"
	"github.com/klogspan/klogspan/internal/explain/internal/say"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/term"
)

// perProgram clears each program's operations in a finding of its own.
func perProgram(rule Rule, title string, ops []*Op, sum func([]Wait) string) []*Finding {
	return list.Map(list.GroupBy(ops, (*Op).Program), func(same []*Op) *Finding {
		f := ofWaits(rule, CauseBenign, title, Wholly(same))
		f.Severity, f.Summary = k8s.Harmless, sum(f.Waits)
		return f
	})
}

// reportStreams clears watches, followed logs, exec sessions and proxies.
func reportStreams(ops []*Op) []*Finding {
	return perProgram(Stream, "Streams", ops, func(waits []Wait) string {
		return fmt.Sprintf("%s (%s) stayed open for %s: a stream lasts as long as its client wants.", term.Count(len(waits), "stream"), kindsOf(waits), UpTo(waits))
	})
}

// isWarmUp is true of a starting server's own loading of its caches, and of the
// health checks that it cannot pass yet.
func (s *Scene) isWarmUp(op *Op) bool {
	ownWork := op.Probe || op.Access == k8s.AccessList && !s.Stalls.Any(op.Period)
	return ownWork && op.Length() < limit.WarmUp && s.Unsettled(op.Program(), op.Period)
}

func reportWarmUps(ops []*Op) []*Finding {
	return perProgram(WarmUp, "Warm-up", ops, func(waits []Wait) string {
		n := len(waits)
		return fmt.Sprintf("While a server was starting, %s or health %s took %s.", term.Count(n, "cache load"), say.Plural(n, "check", "checks"), UpTo(waits))
	})
}

// isFirstCreate knows the pause that the apiserver makes on purpose before it creates the first objects of a new CRD.
func isFirstCreate(op *Op) bool {
	pause := op.Wait(CauseUnknown).Lost - limit.NewCRDDelay
	isPause := pause > -limit.PrintSlack && op.Length() < limit.NewCRDDelay+limit.SameStall
	mayBeCustom := op.Subresource == "" && strings.Contains(op.Group, ".")
	return op.Verb == "POST" && mayBeCustom && isPause && !op.Failed
}

func reportFirstCreates(ops []*Op) []*Finding {
	return perProgram(WarmUp, "New CRD", ops, func(waits []Wait) string {
		return fmt.Sprintf("%s waited 2s, probably the apiserver's own pause for a CRD that is new.", CountVictims(waits))
	})
}

// splitBlips takes out the few lone blocks of under a second that every server
// prints, and the quick calls to conversion webhooks.
func (s *Scene) splitBlips(ops []*Op) (blips, rest []*Op) {
	isQuickCall := func(op *Op) bool { return op.Role == k8s.RoleConversion && op.Length() < limit.Slow }
	isBlip := map[*Op]bool{}
	others := list.Where(ops, func(op *Op) bool { return !isQuickCall(op) })
	for _, same := range list.GroupBy(others, (*Op).Program) {
		var lone []*Op
		for _, run := range period.Runs(same, 0) {
			if len(run) == 1 && s.mayBeBlip(run[0]) {
				lone = append(lone, run[0])
			}
		}
		if len(lone) <= limit.Few+int(period.Hull(lone).Length()/limit.BlipEvery) {
			for _, op := range lone {
				isBlip[op] = true
			}
		}
	}
	return list.Split(ops, func(op *Op) bool { return isBlip[op] || isQuickCall(op) })
}

func (s *Scene) mayBeBlip(op *Op) bool {
	if op.Length() >= limit.Noticeable || op.Failed || len(op.Calls) > 0 {
		return false
	}
	// The stalls that touch it must hold nothing else.
	stalls := s.Stalls.During(op.Period)
	alone := len(stalls) == 0 || op.Around(limit.SameStall).Contains(period.Hull(stalls))
	return alone && !slices.ContainsFunc(s.Store.During(op.Period), ShowsStall)
}

func reportBlips(ops []*Op) []*Finding {
	return perProgram(Blip, "Brief delays", ops, func(waits []Wait) string {
		return fmt.Sprintf("%s took %s with nothing else waiting, as happens in healthy clusters.", CountVictims(waits), UpTo(waits))
	})
}
