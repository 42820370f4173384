package explain

import (
	"regexp"
	"slices"
	"time"

	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/spans"
)

var (
	failedWebhook = regexp.MustCompile(`failed calling webhook "([^"]+)"`)
	// The apiserver puts a webhook's time limit in its URL.
	webhookLimit = regexp.MustCompile(`[?&]timeout=(\d+s)`)
)

// inferWebhookTimeouts blames a write's unexplained time on a webhook that is
// known to have timed out in it, and names the webhook behind an annotation.
func inferWebhookTimeouts(s *scene) {
	for _, op := range s.slow {
		if op.isRead() || op.role == roleOther || slices.ContainsFunc(op.calls, func(c call) bool { return c.webhook != "" }) {
			continue
		}
		w := op.wait(CauseWebhook)
		if len(op.calls) == 0 {
			w = op.unexplainedInHandler()
		}
		if name := s.timedOutWebhook(w); name != "" && w.hurts() {
			op.calls = []call{{interval: w.interval, webhook: name, inferred: len(op.calls) == 0}}
			op.infer(w.interval, spans.ClassAdmission, CauseWebhook)
		}
	}
}

// timedOutWebhook returns the webhook whose time limit explains a wait, or "".
func (s *scene) timedOutWebhook(w wait) string {
	if name := w.op.refusedBy(); name != "" && k8s.ErrorType(w.op.err) == k8s.ErrorTimeout {
		return name
	}
	if !isWholeSeconds(w.lost) {
		return ""
	}
	for _, e := range named(s.events.during(interval{w.end - wholeSecondSlack, w.end + printSlack}), model.WebhookFailed) {
		if m := webhookLimit.FindStringSubmatch(e.err); m != nil && e.errType == k8s.ErrorTimeout {
			if limit, _ := time.ParseDuration(m[1]); limit == w.lost.Round(time.Second) {
				return e.subject
			}
		}
	}
	if len(w.op.failedOpen) == 1 {
		return w.op.failedOpen[0]
	}
	return ""
}

// refusedBy returns the webhook that failed closed on the request, or "".
func (op *operation) refusedBy() string {
	if m := failedWebhook.FindStringSubmatch(op.err); m != nil {
		return m[1]
	}
	return ""
}

// wholeSecondSlack is how far past its deadline a wait may end.
const wholeSecondSlack = 100 * time.Millisecond

// isWholeSeconds reports whether d looks like a time limit rather than like work.
func isWholeSeconds(d time.Duration) bool {
	over := d - d.Round(time.Second)
	return d > halfSecond && over > -printSlack && over < wholeSecondSlack
}
