package rules

import (
	"cmp"
	"strings"
	"time"

	"github.com/klogspan/klogspan/internal/explain/internal/list"
	"github.com/klogspan/klogspan/internal/explain/internal/say"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/term"
)

// timeLimits are those whose round numbers show up as durations.
var timeLimits = map[time.Duration]string{
	5 * time.Second:  "probably the client's",
	10 * time.Second: "probably the client's",
	30 * time.Second: "probably the client's",
	34 * time.Second: "the apiserver's limit on a write",
	60 * time.Second: "the default `--request-timeout`",
}

// noteFailures says how many victims failed, and names round durations as timeouts.
func noteFailures(s *Scene, f *Finding) {
	if f.Rule == OtherBlock {
		return
	}
	noteTimeouts(f)
	f.Hit = Counted(f.Waits) // again, now that timeouts are marked
	f.Failed = list.Count(f.Hit, func(w Wait) bool {
		// A server that is starting fails its health checks.
		expected := w.Op.Probe && (f.Cause == CauseUnknown || s.Unsettled(w.Op.Program(), w.Op.Period))
		return w.Failed() && !expected
	})
	if f.Failed == 0 || f.Cause == CauseQueue {
		return
	}
	f.atLeast(k8s.Failing)
	// These two have already said what became of their requests.
	if f.Cause != CauseWebhook && f.Cause != CauseStartup {
		f.Summary = strings.TrimSuffix(f.Summary, ".") + "; " + say.Plural(len(f.Hit), "it", term.Number(f.Failed)) + " failed."
	}
}

func noteTimeouts(f *Finding) {
	var first time.Duration
	for i, w := range f.Waits {
		reached := timeLimitOf(w, f.Cause)
		first = cmp.Or(first, reached)
		f.Waits[i].TimedOut = reached > 0 && f.Cause != CauseWebhook // a webhook may fail open
	}
	if first == 0 || f.Cause == CauseStartup {
		return
	}
	owner := timeLimits[first]
	if f.Cause == CauseWebhook {
		owner = "its `timeoutSeconds`"
	}
	f.say("The round %ds is a timeout (%s), not the length of the work.", first/time.Second, owner)
}

// timeLimitOf returns the well-known limit at which a wait ended, or 0.
func timeLimitOf(w Wait, cause Cause) time.Duration {
	if cause != CauseWebhook && w.Op.Answered {
		return 0 // the round number is chance
	}
	for _, d := range []time.Duration{w.Lost, w.Op.Length()} {
		if isWholeSeconds(d) && timeLimits[d.Round(time.Second)] != "" {
			return d.Round(time.Second)
		}
	}
	return 0
}
