package rules

import (
	"cmp"
	"fmt"

	"github.com/klogspan/klogspan/internal/explain/internal/limit"
	"github.com/klogspan/klogspan/internal/explain/internal/list"
	"github.com/klogspan/klogspan/internal/explain/internal/say"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/term"
)

type otherBlock struct{ title, did, next string }

var otherBlocks = map[k8s.TraceRole]otherBlock{
	k8s.RoleInformerLoad: {"Slow informer load", "waited for the apiserver",
		"Check that this pod can reach the apiserver (the `kubernetes` Service, kube-proxy, the CNI), then explain the apiserver's own log for the same time."},
	k8s.RoleInformerHandler: {"Slow informer handlers", "was slow to handle events",
		"Check this program's CPU limit and throttling: the time is spent in it, not in the apiserver."},
	k8s.RoleScheduling: {"Slow scheduling", "was slow to choose nodes",
		"Check `scheduler_framework_extension_point_duration_seconds` and any extenders."},
	k8s.RoleAuditWebhook: {"Slow audit webhook", "waited for its audit webhook",
		"Check the audit back end. With `--audit-webhook-mode=blocking`, requests wait for it."},
	k8s.RoleEgress: {"Slow egress proxy", "waited for its egress proxy", "Check the Konnectivity server and its agents."},
	k8s.RoleIPTables: {"Slow iptables", "waited for iptables",
		"Check the node's CPU and memory, and what else holds the iptables lock."},
}

func kindOfBlock(op *Op) otherBlock {
	return cmp.Or(otherBlocks[op.Role], otherBlock{"Slow operation", "was slow", "See its steps with `klogspan show`."})
}

// findOtherBlocks reports the blocks that serve no API request: informers, the scheduler and the like.
func findOtherBlocks(s *Scene, ops []*Op) []*Finding {
	others := list.Where(ops, func(op *Op) bool { return !op.servesRequest() })
	var out []*Finding
	for _, same := range list.GroupBy(others, (*Op).Program) {
		topic := func(w Wait) string { return string(w.Op.Role) }
		out = append(out, perRun(Wholly(same), topic, limit.SameOutage, s.otherBlock)...)
	}
	return out
}

func (s *Scene) otherBlock(waits []Wait) *Finding {
	kind := kindOfBlock(waits[0].Op)
	f := ofWaits(OtherBlock, CauseUnknown, kind.title, waits)
	f.Summary, f.Next = s.Capital(SumOtherBlocks(waits))+".", kind.next
	op := f.worst().Op
	switch {
	case f.worst().Lost < limit.Noticeable:
		f.Severity = k8s.Harmless // these print from 100 ms
	case op.Role == k8s.RoleInformerLoad && op.Error == "":
		f.Severity = k8s.Minor // a large cluster's objects take long to list
	}
	if op.Error != "" {
		f.say("It ended in %s.", say.Quote(op.Error))
	}
	if op.Sign != nil {
		f.Sign, f.Culprit = op.Sign, op.Culprit
	}
	return f
}

// SumOtherBlocks words one program's blocks of one kind.
func SumOtherBlocks(waits []Wait) string {
	op := list.Greatest(waits, Lost).Op
	noun := say.If(op.Name != "", "“"+op.Name+"” ") + "block"
	return fmt.Sprintf("%s %s: %s took %s", op.Program().Who(), kindOfBlock(op).did, term.Count(len(waits), noun), UpTo(waits))
}
