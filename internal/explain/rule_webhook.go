package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/internal/term"
)

// slowWebhookRule reports each webhook that kept requests waiting.
var slowWebhookRule = rule{name: "slow-webhook", find: findSlowWebhooks, sum: sumSlowWebhook}

const checkWebhookPods = "Check its pods (CPU throttling, replicas, their own log), and narrow its rules. The metric is `apiserver_admission_webhook_admission_duration_seconds`."

type webhookWait struct {
	wait
	webhook string
}

func findSlowWebhooks(s *scene) []*episode {
	var waits []webhookWait
	for _, op := range s.slow {
		// A mutating webhook is called again if the object changed meanwhile.
		for _, calls := range groupBy(op.calls, func(c call) string { return c.webhook }) {
			w := wait{interval: hull(calls), op: op, lost: total(calls, call.length), inferred: calls[0].inferred}
			if w.hurts() {
				waits = append(waits, webhookWait{w, calls[0].webhook})
			}
		}
	}
	return perRun(waits, func(w webhookWait) string { return w.webhook }, noticeable, s.slowWebhook)
}

func (s *scene) slowWebhook(run []webhookWait) *episode {
	name := run[0].webhook
	var waits []wait
	for _, w := range run {
		waits = append(waits, w.wait)
	}
	e := ofWaits(CauseWebhook, "Slow webhook", waits)
	e.Webhook = name
	e.Next = checkWebhookPods
	if name == "" {
		e.say("The audit log times webhooks but does not say which was slow; the apiserver's own log at `--vmodule=trace=2` does.")
	}

	failures := where(named(s.events.during(e.widen(0, sameEpisode)), model.WebhookFailed), func(ev *event) bool { return ev.subject == name })
	open := slices.ContainsFunc(failures, func(ev *event) bool { return ev.failsOpen }) ||
		slices.ContainsFunc(waits, func(w wait) bool { return slices.Contains(w.op.failedOpen, name) })
	closed := slices.ContainsFunc(failures, func(ev *event) bool { return !ev.failsOpen }) ||
		slices.ContainsFunc(waits, func(w wait) bool { return name != "" && w.op.refusedBy() == name })
	for _, ev := range failures {
		ev.reported = true
	}
	if open || closed {
		e.Title, e.reason = "Failing webhook", "it gave an error"
		if isWholeSeconds(e.worst().lost) || len(failures) > 0 && failures[0].errType == k8s.ErrorTimeout {
			e.Title, e.reason = "Webhook timeout", "it timed out"
		}
		e.reason += " and failed " + e.applyPolicy(!closed)
	}
	e.Summary, e.brief = sumSlowWebhook([]*episode{e}), webhookBrief(e)
	return e
}

// applyPolicy finishes "it failed …" with what that did to the requests.
func (e *episode) applyPolicy(open bool) string {
	if open {
		return "open (requests passed without it)"
	}
	e.atLeast(Failing)
	return "closed (requests were refused)"
}

func sumSlowWebhook(episodes []*episode) string {
	subject := "An admission webhook"
	if name := episodes[0].Webhook; name != "" {
		subject = "Webhook " + name
	}
	if e := episodes[0]; len(episodes) == 1 && e.reason != "" {
		return fmt.Sprintf("%s %sheld %s for %s; %s.", subject, hedge(e), whom(e.waits), upTo(e.waits), e.reason)
	}
	return delayed(subject)(episodes)
}

// webhookBrief returns "a slow webhook (p.example.com)", or the like.
func webhookBrief(e *episode) string {
	brief := "a " + strings.ToLower(e.Title)
	if e.Title == titleUnreachable {
		brief = "an unreachable webhook"
	}
	if e.Webhook == "" {
		return brief
	}
	return brief + " (" + e.Webhook + ")"
}

const titleUnreachable = "Unreachable webhook"

// failingWebhookRule reports webhook failures that no slow request accounts for.
var failingWebhookRule = rule{name: "failing-webhook", find: findFailingWebhooks, sum: sumFailingWebhook}

// fewFailures is how many calls a webhook may miss while it is installed or restarted.
const fewFailures = 5

func findFailingWebhooks(s *scene) []*episode {
	failures := s.unreported(model.WebhookFailed)
	// Without the apiserver's own log, only the audit events tell.
	for _, op := range s.failures {
		if name := op.refusedBy(); name != "" && len(named(s.events.during(op.widen(0, printSlack)), model.WebhookFailed)) == 0 {
			failures = append(failures, &event{
				interval: op.interval, source: op.source, name: op.describe(), subject: name,
				err: op.err, errType: k8s.ErrorType(op.err), lines: 1,
			})
		}
	}
	return perRun(failures, func(e *event) string { return e.subject }, sameOutage, failingWebhook)
}

func failingWebhook(run []*event) *episode {
	last := run[len(run)-1]
	e := ofEvents(CauseWebhook, "Failing webhook", Minor, run)
	e.Webhook, e.lines = last.subject, len(run)
	e.Next = "Check that its Service has ready endpoints (`kubectl get endpointslices -A`) and a valid certificate. If it was uninstalled, delete its webhook configuration."
	if len(run) > fewFailures || last.errType == k8s.ErrorTimeout {
		e.atLeast(Degraded)
	}
	how := "gave an error"
	switch last.errType {
	case k8s.ErrorUnreachable:
		e.Title, how = titleUnreachable, "could not be reached"
	case k8s.ErrorTimeout:
		e.Title, e.Next, how = "Webhook timeout", checkWebhookPods, "timed out"
	}
	e.reason = fmt.Sprintf("it %s and failed %s", how, e.applyPolicy(last.failsOpen))
	e.Summary, e.brief = sumFailingWebhook([]*episode{e}), webhookBrief(e)
	e.say("The last error was %s.", quote(rootCause(last.err)))
	return e
}

// rootCause drops the webhook's name and URL from the front of its error.
func rootCause(err string) string {
	if i := strings.LastIndex(err, `": `); i >= 0 {
		return err[i+len(`": `):]
	}
	return err
}

func sumFailingWebhook(episodes []*episode) string {
	e := episodes[0]
	return fmt.Sprintf("Webhook %s missed %s%s: %s.", e.Webhook, term.Count(allLines(episodes), "call"), inEpisodes(episodes), e.reason)
}
