package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/klogspan/klogspan/internal/term"
)

// otherBlockRule reports the blocks that serve no API request: informers, the scheduler and the like.
var otherBlockRule = rule{name: "other-block", find: findOtherBlocks, sum: sumOtherBlocks}

type otherBlock struct{ prefix, title, did, next string }

const checkOwnCPU = "Check this program's CPU limit and throttling: the time is spent in it, not in the apiserver."

// otherBlocks is searched by the prefix of a block's name. The last row takes any.
var otherBlocks = []otherBlock{
	{"Reflector ", "Slow informer load", "waited for the apiserver", "Check that this pod can reach the apiserver (the `kubernetes` Service, kube-proxy, the CNI), then explain the apiserver's own log for the same time."},
	{"DeltaFIFO ", "Slow informer handlers", "was slow to handle events", checkOwnCPU},
	{"RealFIFO ", "Slow informer handlers", "was slow to handle events", checkOwnCPU},
	{"Scheduling", "Slow scheduling", "was slow to choose nodes", "Check `scheduler_framework_extension_point_duration_seconds` and any extenders."},
	{"Call Audit Events", "Slow audit webhook", "waited for its audit webhook", "Check the audit back end. With `--audit-webhook-mode=blocking`, requests wait for it."},
	{"Proxy via ", "Slow egress proxy", "waited for its egress proxy", "Check the Konnectivity server and its agents."},
	{"", "Slow operation", "was slow", "See its steps with `klogspan show`."},
}

func kindOfBlock(op *operation) otherBlock {
	return otherBlocks[slices.IndexFunc(otherBlocks, func(kind otherBlock) bool { return strings.HasPrefix(op.name, kind.prefix) })]
}

func findOtherBlocks(s *scene) []*episode {
	ops := where(s.slow, func(op *operation) bool { return op.role == roleOther && !op.reported })
	topic := func(w wait) string { return w.op.service + " " + kindOfBlock(w.op).title }
	return perRun(wholly(ops), topic, sameOutage, func(waits []wait) *episode {
		kind := kindOfBlock(waits[0].op)
		e := ofWaits(CauseUnknown, kind.title, waits)
		e.brief, e.Summary, e.Next = strings.ToLower(kind.title), sumOtherBlocks([]*episode{e}), kind.next
		if err := e.worst().op.err; err != "" {
			e.say("It ended in %s.", quote(rootCause(err)))
		}
		return e
	})
}

func sumOtherBlocks(episodes []*episode) string {
	waits := allWaits(episodes)
	op := greatest(waits, lostTime).op
	return fmt.Sprintf("%s %s: %s took %s.", op.who(), kindOfBlock(op).did, term.Count(len(waits), "“"+op.what()+"” block"), upTo(waits))
}
