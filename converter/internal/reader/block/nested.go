package block

import (
	"net/http"
	"slices"
	"time"

	"github.com/klogspan/klogspan/converter/internal/record"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/spans"
)

// leastPrinted is a little under the threshold of the apiserver's nested
// traces. Below -v=4, one that was printed lasted at least that long.
const leastPrinted = k8s.BlockThreshold - 10*time.Millisecond

// endNested works out when the traces nested in parent really ended. Each
// starts out with its printed length, which runs to the moment of printing and
// so is only an upper bound.
func endNested(parent *spans.Span, verbose bool) {
	for i, s := range parent.Children {
		if s.Kind != spans.KindNested {
			continue
		}
		endNested(s, verbose)
		earliest, finished := earliestEnd(s, verbose)
		if finished && !retried(parent.Children[i+1:], earliest) {
			s.End = earliest
			continue
		}
		for _, bound := range laterEvents(parent, i) {
			// A bound below the earliest end belongs to a hidden item, not to s.
			if !bound.Before(earliest.Add(-record.Slack)) {
				s.End = record.Earlier(s.End, bound)
			}
		}
		s.End = record.Later(s.End, earliest)
	}
}

// earliestEnd returns the least that s can have lasted, and whether its last
// step shows that it had no work left by then.
func earliestEnd(s *spans.Span, verbose bool) (end time.Time, finished bool) {
	end = s.Start
	for _, child := range s.Children {
		childEnd := child.End
		if child.Kind == spans.KindNested {
			childEnd, _ = earliestEnd(child, verbose)
		}
		end = record.Later(end, childEnd)
	}
	if n := len(s.Children); n > 0 {
		finished = model.Of(s, s.Children[n-1]).Final
	}
	least := s.Start.Add(leastPrinted)
	if !verbose && end.Before(least) && least.Before(s.End) {
		return least, false
	}
	return end, finished
}

// retried reports whether a patch was applied again after the write that ended
// at the given time. That write met a conflict, and a quick one followed it.
func retried(later []*spans.Span, written time.Time) bool {
	return slices.ContainsFunc(later, func(s *spans.Span) bool {
		return model.Printed(s) == k8s.StepFetchToPatch && !s.End.Before(written.Add(-record.Slack))
	})
}

// laterEvents lists printed times by which parent's child i may have ended.
func laterEvents(parent *spans.Span, i int) []time.Time {
	siblings, s := parent.Children, parent.Children[i]
	// A Patch records its own steps while its storage call runs.
	aroundSteps := model.TraceOf(parent).Verb == http.MethodPatch && s.Class == spans.ClassStorage
	var times []time.Time
	for _, next := range siblings[i+1:] {
		switch {
		case next.Kind == spans.KindNested && mayOverlap(s, next):
		case aroundSteps && next.Class == spans.ClassMixed:
			times = append(times, next.End)
		case !aroundSteps || next.Class == spans.ClassResponse:
			times = append(times, next.Start) // a step counts from the true end of the item before it
		}
	}
	if s.Class != spans.ClassAdmission {
		return times
	}
	// A webhook that ran inside a storage call ended by the end of that call's step.
	for _, before := range siblings[:i] {
		for _, step := range before.Children {
			if step.Class == spans.ClassAdmission && before.Class == spans.ClassStorage && !step.Start.After(s.Start.Add(record.Slack)) {
				times = append(times, step.End)
			}
		}
	}
	return times
}

// mayOverlap reports whether next, which prints beside s, can start before s ends.
func mayOverlap(s, next *spans.Span) bool {
	first := model.TraceOf(s)
	if first.Access == k8s.AccessUpdate { // webhooks run inside it
		return next.Class != spans.ClassResponse
	}
	// Validating webhooks are called side by side.
	return first.Role == k8s.RoleValidatingWebhook && model.TraceOf(next).Role == k8s.RoleValidatingWebhook
}
