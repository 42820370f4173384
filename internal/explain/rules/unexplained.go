package rules

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/klogspan/klogspan/internal/explain/internal/limit"
	"github.com/klogspan/klogspan/internal/explain/internal/list"
	"github.com/klogspan/klogspan/internal/explain/internal/period"
	"github.com/klogspan/klogspan/internal/explain/internal/say"
	"github.com/klogspan/klogspan/spans"
)

// A gap is a way in which a log fails to explain a request. An empty next asks for more timings.
type gap struct{ detail, next string }

var (
	gapUntimed = &gap{"The log gives the length, but no timing that accounts for most of it.", ""}
	gapSpread  = &gap{"The log times some of it, but no one cause took most.", "See its parts with `klogspan show`."}
	gapOutside = &gap{
		"The time passed before the request's block began, which leaves authentication, queueing and authorization.",
		"Check `apiserver_flowcontrol_request_wait_duration_seconds`. At `-v=3` the apiserver's HTTP lines time each of the three.",
	}
	gapMixed = &gap{
		"The slow step covers both admission and the write to storage, and nothing else in the log tells them apart.",
		"Compare `etcd_request_duration_seconds` with `apiserver_admission_controller_admission_duration_seconds`.",
	}
	gapAdmission = &gap{
		"The time went to applying the change (patching, admission and validation), but no one webhook was slow enough to be named.",
		"Check `apiserver_admission_webhook_admission_duration_seconds`, and the apiserver's CPU.",
	}
	gapNoStep = &gap{
		"No printed step accounts for most of the time: short steps are left out of a block, and so are steps that never ended.",
		"Check the apiserver's CPU and memory. At `-v=4` it prints every step.",
	}
)

func gapOf(w Wait) *gap {
	op := w.Op
	beforeHandler := op.Handler.From - op.From
	switch {
	case op.Wait(CauseUnknown).Lost < op.Length()*3/4 && op.Length() < limit.Noticeable:
		return gapSpread
	case !op.HasBlock():
		return gapUntimed
	case op.unexplainedInHandler().Lost < op.Length()/2 && beforeHandler > op.Length()/2:
		return gapOutside
	}
	open := list.Where(op.Timeline, unexplained)
	if len(open) == 0 {
		return gapSpread
	}
	switch period.Longest(open).Class.Name() {
	case spans.ClassMixed:
		return gapMixed
	case spans.ClassAdmission:
		return gapAdmission
	}
	return gapNoStep
}

// findUnexplained reports the slow requests that the other findings do not
// account for, with what would explain them.
func findUnexplained(s *Scene, ops []*Op, others []*Finding) []*Finding {
	listed := make([]bool, len(s.Slow)+len(s.Failures))
	for _, f := range others {
		for _, w := range f.Waits {
			listed[w.Op.rank] = true
		}
	}
	left := list.Where(ops, func(op *Op) bool {
		return !listed[op.rank] || op.servesRequest() && op.MainCause() == CauseUnknown && !isRejected(op)
	})
	var out []*Finding
	for _, same := range list.GroupBy(Wholly(left), gapOf) {
		for _, run := range period.Runs(same, limit.SameStall) {
			out = append(out, s.unexplained(run))
		}
	}
	return out
}

func (s *Scene) unexplained(waits []Wait) *Finding {
	f := ofWaits(Unexplained, CauseUnknown, "Unexplained", waits)
	f.Summary = fmt.Sprintf("%s took %s, and the log does not show why.", CountVictims(waits), UpTo(waits))
	gap := gapOf(waits[0])
	f.say("%s", gap.detail)
	f.Next = cmp.Or(gap.next, s.MoreTimings())
	op := f.worst().Op
	onlyWrites := !slices.ContainsFunc(waits, func(w Wait) bool { return w.Op.IsRead() })
	switch {
	case len(op.Mutators) > 0 && !op.HasBlock() && onlyWrites:
		f.say("Suspect: the slowest called the webhook %s.", say.Some(op.Mutators, 3))
	case s.Unsettled(op.Program(), f.Period):
		f.say("Its server was starting or stopping then.")
	}
	return f
}
