package causes

import (
	"slices"

	"github.com/klogspan/klogspan/internal/explain/facts"
	"github.com/klogspan/klogspan/internal/explain/internal/limit"
	"github.com/klogspan/klogspan/internal/explain/internal/list"
	"github.com/klogspan/klogspan/internal/explain/internal/period"
	"github.com/klogspan/klogspan/internal/explain/rules"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/term"
)

// confinedSlowness reasons from which requests were slow, where the log has no
// timings inside them. Storage would have held every kind, and all writes.
func confinedSlowness(q *inquiry) {
	untimed := q.find(func(f *finding) bool { return isGenerallySlow(f) && len(f.Waits) > 0 })
	for _, spell := range period.Runs(untimed, limit.SameSpell) {
		at := period.Hull(spell)
		if at.Length() < limit.ClockSkew || slices.ContainsFunc(q.Store.During(at), rules.ShowsStall) {
			continue
		}
		quick := q.quickWrites(at, spell)
		if quick >= limit.Many {
			q.blameWhatTheyShare(spell, "Meanwhile "+term.Count(quick, "other write")+" were quick.")
		}
	}
}

func (q *inquiry) blameWhatTheyShare(spell []*finding, meanwhile string) {
	victims := rules.Victims(spell)
	if len(victims) < limit.Crowd {
		return
	}
	first := victims[0].Op
	nearlyAll := func(test func(*rules.Op) bool) bool {
		n := list.Count(victims, func(w rules.Wait) bool { return test(w.Op) })
		return float64(n) >= limit.MainShare*float64(len(victims))
	}
	// Behind a custom group there may be a webhook or another server, which would be slow for any reader.
	oneReader := first.User != "" && nearlyAll(func(op *rules.Op) bool {
		return op.Verb == "LIST" && op.User == first.User && !op.HasBlock() && !k8s.IsCustomGroup(op.Group)
	})
	// An audit event that times its layers would have timed an admission webhook.
	onlyWrites := !slices.ContainsFunc(victims, func(w rules.Wait) bool { return !w.Op.IsWrite() || w.Op.HasBlock() || w.Op.Annotated })
	oneGroup := k8s.IsCustomGroup(first.Group) && nearlyAll(func(op *rules.Op) bool { return op.Group == first.Group })
	oneResource := oneGroup && nearlyAll(func(op *rules.Op) bool { return op.Resource == first.Resource })
	// The apiserver times what it serves itself, and nobody stores objects in a group that is only read.
	mayBeRelayed := oneGroup && nearlyAll(func(op *rules.Op) bool { return !op.HasBlock() && !op.Annotated }) && !q.isWritten(first.Group)

	var d *draft
	switch {
	case oneReader:
		d = q.open(k8s.SlowClient, first.User, spell...)
		d.Alternatives = []k8s.RootCause{k8s.Storage}
		d.says("probably slow responses to "+first.User, "%s probably read its lists slowly, or asked for very large ones", first.User)
		d.quotes(spell[0], "Only its lists were slow. "+meanwhile)
		d.Next = "Check that client's CPU and network. Have it page (`limit=500`), use selectors, or watch through an informer."
	case mayBeRelayed:
		d = q.open(k8s.AggregatedAPI, first.Group, spell...)
		d.Alternatives = []k8s.RootCause{k8s.ConversionWebhook}
		d.says("probably a slow aggregated API ("+first.Group+")", "the API group %s was slow, probably in another server that answers it", first.Group)
		d.quotes(spell[0], "Only that group was slow, and nothing writes to it as to a custom resource. "+meanwhile)
		d.Next, d.Command = "See whether a Service answers that group, and check its pods. If it is Local, check the conversion webhook of its CRD.", showAPIServices
	case len(victims) < limit.Few:
		return
	case onlyWrites:
		d = q.open(k8s.AdmissionWebhook, "", spell...)
		d.Alternatives = []k8s.RootCause{k8s.ConversionWebhook}
		d.says("probably a slow webhook", "an admission webhook was probably slow")
		d.quotes(spell[0], "Only writes were slow, and admission sees only writes. "+meanwhile)
		d.Next, d.Command = "See which webhooks match those resources. "+q.MoreTimings(), showWebhooks
	case oneResource:
		crd := first.Resource + "." + first.Group
		d = q.open(k8s.ConversionWebhook, crd, spell...)
		d.Alternatives = []k8s.RootCause{k8s.AggregatedAPI}
		d.says("probably a slow conversion webhook ("+crd+")", "the conversion webhook of %s was probably slow", crd)
		d.quotes(spell[0], "Only that resource was slow. "+meanwhile)
		adviseOnConversion(d, crd)
	default:
		return
	}
	d.Basis = rules.Inferred
}

// quickWrites counts the writes that took a small part of what is called slow,
// on the servers that were slow: another server has a way of its own to storage.
func (q *inquiry) quickWrites(at period.Period, spell []*finding) int64 {
	servers := list.Distinct(list.Gather(spell, func(f *finding) []facts.Program { return f.Programs }), func(p facts.Program) facts.Program { return p })
	var n int64
	for c := range q.Cells(at) {
		if c.IsWrite() && c.Max < limit.Quick && slices.Contains(servers, c.Log.Program) {
			n += c.Timed
		}
	}
	return n
}

// isWritten reports whether any request wrote to an API group.
func (q *inquiry) isWritten(group string) bool {
	for c := range q.Cells(rules.Always) {
		if c.Group == group && c.IsWrite() {
			return true
		}
	}
	return false
}
