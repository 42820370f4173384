package explain

import (
	"slices"
	"strings"
	"time"

	"github.com/klogspan/klogspan/internal/term"
)

// limits are the time limits whose round numbers show up as durations.
var limits = map[time.Duration]string{
	5 * time.Second:  "probably the client's",
	10 * time.Second: "probably the client's",
	30 * time.Second: "probably the client's",
	34 * time.Second: "the apiserver's limit on a write",
	60 * time.Second: "the default `--request-timeout`",
}

// remarkFailures says how many victims failed, and names round durations as timeouts.
func remarkFailures(s *scene, e *episode) {
	if len(e.waits) == 0 {
		return
	}
	for _, ev := range named(s.events.during(e.widen(0, noticeable)), requestTrouble...) {
		ev.reported = true // a symptom of this episode
	}
	atLimit := where(e.waits, func(w wait) bool { return limitOf(w, e.Cause) > 0 })
	if len(atLimit) > 0 && e.Cause != CauseStartup {
		limit, whose := limitOf(atLimit[0], e.Cause), "its `timeoutSeconds`"
		if e.Cause != CauseWebhook { // which may fail open
			whose = limits[limit]
			for _, w := range atLimit {
				w.op.failed = true
			}
		}
		e.say("The round %ds is a timeout (%s), not the length of the work.", limit/time.Second, whose)
	}

	failed := len(where(e.waits, func(w wait) bool {
		return w.op.failed && (!w.op.probe || e.Cause != CauseUnknown && !s.inLifecycle(w.op.interval)) // a starting server fails its health checks
	}))
	if failed == 0 {
		return
	}
	e.atLeast(Failing)
	// The others have already said what became of their requests.
	if !slices.Contains([]Cause{CauseWebhook, CauseQueue, CauseStartup}, e.Cause) && e.worst().op.role != roleOther {
		e.Summary = strings.TrimSuffix(e.Summary, ".") + "; " + plural(len(e.waits), "it", term.Number(failed)) + " failed."
	}
}

// limitOf returns the well-known limit at which a wait ended, or 0.
func limitOf(w wait, cause Cause) time.Duration {
	if w.op.answered && cause != CauseWebhook {
		return 0 // the round number is chance
	}
	for _, d := range []time.Duration{w.lost, w.op.length()} {
		if limit := d.Round(time.Second); limits[limit] != "" && isWholeSeconds(d) {
			return limit
		}
	}
	return 0
}
