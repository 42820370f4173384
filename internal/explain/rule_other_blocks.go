package explain

import (
	"fmt"
	"strings"

	"github.com/klogspan/klogspan/internal/meaning"
	"github.com/klogspan/klogspan/internal/term"
)

// otherBlockRule reports the blocks that serve no API request: informers, the scheduler and the like.
var otherBlockRule = rule{name: "other-block", find: findOtherBlocks, sum: sumOtherBlocks}

// otherBlocks is searched by the prefix of a block's name.
var otherBlocks = []struct{ prefix, title, next string }{
	{"Reflector ", "Slow informer load", "Check that this pod can reach the apiserver (the `kubernetes` Service, kube-proxy, the CNI), then explain the apiserver's own log for the same time."},
	{"DeltaFIFO ", "Slow informer handlers", "Check this program's CPU limit and throttling: the time is spent in it, not in the apiserver."},
	{"RealFIFO ", "Slow informer handlers", "Check this program's CPU limit and throttling: the time is spent in it, not in the apiserver."},
	{"Scheduling", "Slow scheduling", "Check `scheduler_framework_extension_point_duration_seconds` and any extenders."},
	{"Call Audit Events", "Slow audit webhook", "Check the audit back end. With `--audit-webhook-mode=blocking`, requests wait for it."},
	{"Proxy via ", "Slow egress proxy", "Check the Konnectivity server and its agents."},
	{"", "Slow operation", "See its steps with `klogspan show`."},
}

func otherBlockKind(op *operation) (title, next string) {
	for _, kind := range otherBlocks {
		if strings.HasPrefix(op.name, kind.prefix) {
			return kind.title, kind.next
		}
	}
	return "", ""
}

func findOtherBlocks(s *scene) []*episode {
	ops := where(s.slow, func(op *operation) bool { return op.role == roleOther && !op.reported })
	topic := func(w wait) string {
		title, _ := otherBlockKind(w.op)
		return w.op.service + " " + title
	}
	return perRun(wholly(ops), topic, sameOutage, func(waits []wait) *episode {
		title, next := otherBlockKind(waits[0].op)
		e := ofWaits(CauseUnknown, title, waits)
		e.brief, e.Summary, e.Next = strings.ToLower(title), sumOtherBlocks([]*episode{e}), next
		if spent := meaning.OfTrace(e.worst().op.name).Spent; spent != "" {
			e.say("That time went to %s.", spent)
		}
		if err := e.worst().op.err; err != "" {
			e.say("It ended in %s.", quote(rootCause(err)))
		}
		return e
	})
}

func sumOtherBlocks(episodes []*episode) string {
	waits := allWaits(episodes)
	op := greatest(waits, lostTime).op
	where := ""
	if op.service != "" {
		where = " in " + op.service
	}
	return fmt.Sprintf("%s%s: %s took %s.", episodes[0].Title, where, term.Count(len(waits), quote(op.what())+" block"), upTo(waits))
}
