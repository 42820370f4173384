package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/spans"
)

// unreadyRule reports a server that had not finished starting, from a log that
// may not hold the start itself.
var unreadyRule = rule{name: "not-ready", find: findUnready, sum: sumUnready}

// inferUnready blames the startup for requests that admission held while its caches loaded.
func inferUnready(s *scene) {
	for _, op := range s.slow {
		if strings.Contains(op.err, "not yet ready to handle request") {
			op.infer(op.interval, spans.ClassAdmission, CauseStartup)
		}
	}
}

func isStartupCheck(check string) bool {
	return strings.HasPrefix(check, "poststarthook/") || check == "informer-sync"
}

func findUnready(s *scene) []*episode {
	const next = "`kubectl get --raw '/readyz?verbose'` lists what is pending. Search the log for `failed to list`, which names a resource that cannot be read."
	probes := func(e *event) bool {
		return e.name == model.HealthCheckFailed && !e.reported && slices.ContainsFunc(e.checks, isStartupCheck)
	}
	out := perRun(s.waits(CauseStartup), together, sameOutage, func(waits []wait) *episode {
		e := ofWaits(CauseStartup, "Not ready", waits)
		e.Basis = Measured // the error says so
		e.Summary = fmt.Sprintf("The apiserver had not finished starting: its caches were still loading, and it refused %s after %s.", whom(waits), upTo(waits))
		if failing := where(s.events.during(e.widen(sameOutage, sameOutage)), probes); len(failing) > 0 {
			e.say("Still pending: %s.", some(failing[0].checks, 3))
			for _, ev := range failing {
				e.cite(ev)
			}
		}
		return e
	})
	stray := where(s.events.items, func(e *event) bool { return probes(e) && !s.inLifecycle(e.interval) })
	out = append(out, perRun(stray, together, sameOutage, func(run []*event) *episode {
		e := ofEvents(CauseStartup, "Not ready", Degraded, run)
		e.Summary = fmt.Sprintf("The apiserver had not finished starting: it was waiting for %s.", some(run[len(run)-1].checks, 3))
		return e
	})...)
	for _, e := range out {
		e.brief, e.Next = "a server that was not ready", next
	}
	return out
}

func sumUnready(episodes []*episode) string {
	return "The apiserver was called before it had finished starting" + inEpisodes(episodes) + "."
}
