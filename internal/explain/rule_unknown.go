package explain

import (
	"fmt"
	"slices"

	"github.com/klogspan/klogspan/spans"
)

// unknownRule reports the slow requests that no other rule explained, with what would explain them.
var unknownRule = rule{name: "unexplained", find: findUnexplained, sum: sumUnexplained}

const enableBlocks = "Get the apiserver's log with timings: from 1.31 they need `--vmodule=trace=2`, and `-v=3` adds queueing and auth."

// A gap is a way in which a log fails to explain a request.
type gap struct{ detail, next string }

var gaps = map[string]gap{
	"untimed": {"The log gives the length, but no timing that accounts for most of it.", enableBlocks},
	"spread":  {"The log times some of it, but no one cause took most.", "See its parts with `klogspan show`."},
	"outside": {
		"The time passed before the request's block began, which leaves authentication, queueing and authorization.",
		"Run the apiserver with `-v=3`, whose HTTP lines time each of the three, or check `apiserver_flowcontrol_request_wait_duration_seconds`.",
	},
	string(spans.ClassMixed): {
		"The slow step covers both admission and the write to etcd, and nothing else in the log tells them apart.",
		"Add etcd's log, or compare `etcd_request_duration_seconds` with `apiserver_admission_controller_admission_duration_seconds`.",
	},
	string(spans.ClassAdmission): {
		"The time went to applying the change (patching, admission and validation), but no one webhook was slow enough to be named.",
		"Check `apiserver_admission_webhook_admission_duration_seconds`, and the apiserver's CPU.",
	},
	"": {
		"No printed step accounts for most of the time: short steps are left out of a block, and so are steps that never ended.",
		"Check the apiserver's CPU and memory. `--vmodule=trace=4` prints every step.",
	},
}

func gapOf(w wait) string {
	op := w.op
	switch {
	case op.wait("").lost < op.length()*3/4 && op.length() < noticeable:
		return "spread"
	case !op.hasBlock():
		return "untimed"
	}
	if op.unexplainedInHandler().lost < op.length()/2 && op.handler.start-op.start > op.length()/2 {
		return "outside"
	}
	if open := where(op.timeline, unexplained); len(open) > 0 {
		if class := string(longest(open).class); gaps[class] != (gap{}) {
			return class
		}
	}
	return ""
}

func findUnexplained(s *scene) []*episode {
	ops := where(s.slow, func(op *operation) bool {
		return !op.reported || !op.benign && op.role != roleOther && op.mainCause() == CauseUnknown
	})
	episodes := perRun(wholly(ops), gapOf, sameEpisode, func(waits []wait) *episode {
		e := ofWaits(CauseUnknown, "Unexplained", waits)
		gap := gaps[gapOf(waits[0])]
		e.brief, e.Summary, e.Next = "slow requests that the log does not explain", sumUnexplained([]*episode{e}), gap.next
		e.say("%s", gap.detail)

		op := e.worst().op
		switch {
		case op.aggregated:
			e.say("%s is answered by an aggregated API server, not by this one.", op.what())
			e.Next = "Check that server: `kubectl get apiservices` names its Service."
		case len(op.mutators) > 0 && !op.hasBlock() && !slices.ContainsFunc(waits, func(w wait) bool { return w.op.isRead() }):
			e.say("Suspect: the slowest called the webhook %s.", some(op.mutators, 3))
		case s.inLifecycle(e.interval):
			e.say("A server was starting or stopping then.")
		}
		return e
	})
	for _, e := range episodes {
		e.topic = "" // one group, whatever the gap
	}
	return episodes
}

func sumUnexplained(episodes []*episode) string {
	waits := allWaits(episodes)
	return fmt.Sprintf("%s took %s, and the log does not show why.", whom(waits), upTo(waits))
}
