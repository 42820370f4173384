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

type webhookWait struct {
	Wait
	webhook string
}

// findSlowWebhooks reports each admission webhook that kept requests waiting.
func findSlowWebhooks(s *Scene, ops []*Op) []*Finding {
	var waits []webhookWait
	for _, op := range ops {
		if len(op.Calls) == 0 {
			continue
		}
		// A mutating webhook is called again if the object changed meanwhile.
		for _, calls := range list.GroupBy(op.Calls, func(c facts.Call) string { return c.Webhook }) {
			w := Wait{Period: period.Hull(calls), Op: op, Lost: list.Total(calls, facts.Call.Length), Cause: CauseWebhook, Inferred: calls[0].Inferred}
			if w.hurts() {
				waits = append(waits, webhookWait{w, calls[0].Webhook})
			}
		}
	}
	return perRun(waits, func(w webhookWait) string { return w.webhook }, limit.Noticeable, s.slowWebhook)
}

func (s *Scene) slowWebhook(run []webhookWait) *Finding {
	name := run[0].webhook
	f := ofWaits(SlowWebhook, CauseWebhook, "Slow webhook", list.Map(run, func(w webhookWait) Wait { return w.Wait }))
	f.Webhook, f.Culprit, f.Calls = name, name, list.Map(f.Waits, Lost)
	subject := "Webhook " + name
	if name == "" {
		subject = "An admission webhook"
		f.say("The audit log times webhooks but does not say which was slow; the apiserver's own log at `-v=2` does.")
	}
	f.Summary = f.delayed(subject)

	failures := list.Where(s.Events.During(f.Widen(0, limit.SameStall)), func(e *facts.Event) bool {
		return e.Name == model.WebhookFailed && webhookOf(e) == name
	})
	open := slices.ContainsFunc(failures, failsOpen) ||
		slices.ContainsFunc(f.Waits, func(w Wait) bool { return slices.Contains(w.Op.FailedOpen, name) })
	closed := slices.ContainsFunc(failures, failsClosed) ||
		slices.ContainsFunc(f.Waits, func(w Wait) bool { return name != "" && w.Op.refusedBy() == name })
	if !open && !closed {
		return f
	}
	how := "gave an error"
	f.Title = "Failing webhook"
	if isWholeSeconds(f.worst().Lost) || len(failures) > 0 && failures[0].ErrorType == k8s.ErrorTimeout {
		f.Title, how = "Webhook timeout", "timed out"
	}
	if closed {
		f.atLeast(k8s.Failing)
	}
	f.Summary = fmt.Sprintf("%s %sheld %s for %s; it %s and failed %s.", subject, f.Basis.Probably(), CountVictims(f.Waits), UpTo(f.Waits), how, policy(!closed))
	return f
}

func webhookOf(e *facts.Event) string { return cmp.Or(e.Fields.Get("webhook"), e.Culprit) }

func failsOpen(e *facts.Event) bool { return e.Fields.Get("policy") == "open" }

func failsClosed(e *facts.Event) bool { return e.Fields.Get("policy") == "closed" }

// policy finishes "it failed …" with what that did to the requests.
func policy(open bool) string {
	if open {
		return "open (requests passed without it)"
	}
	return "closed (requests were refused)"
}

// findSlowConversions reports each custom resource whose conversion webhook was
// slow. Its blocks print from about 50 ms, and the short ones are no fault.
func findSlowConversions(_ *Scene, ops []*Op) []*Finding {
	waits := list.Where(waitsFor(ops, CauseConversion), func(w Wait) bool { return w.Op.Length() >= limit.Slow })
	return perRun(waits, func(w Wait) string { return w.Op.crd() }, limit.SameSpell, func(waits []Wait) *Finding {
		f := ofWaits(SlowConversion, CauseConversion, "Slow conversion webhook", waits)
		f.Culprit = waits[0].Op.crd()
		f.Summary = f.delayed("The conversion webhook of " + f.Culprit)
		f.Calls = list.Gather(waits, func(w Wait) []time.Duration { return w.Op.conversionCalls() })
		n := len(f.Calls)
		if n > 0 {
			f.say("%s to it took %s. A request can make several, and its own block shows them as storage.",
				term.Count(n, "call"), say.UpTo(n, slices.Max(f.Calls)))
		}
		return f
	})
}

func (op *Op) conversionCalls() []time.Duration {
	if op.Role == k8s.RoleConversion {
		return []time.Duration{op.Length()}
	}
	return op.Conversions
}
