package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/internal/term"
)

// strayErrorRule reports timeouts and failed health checks that fall in no other
// finding. On a server that prints no blocks, they are the only sign of trouble.
var strayErrorRule = rule{name: "errors", find: findStrayErrors, sum: sumStrayErrors}

var requestTrouble = []string{model.RequestTimedOut, model.RequestErrors, model.HealthCheckFailed}

func findStrayErrors(s *scene) []*episode {
	stray := where(s.unreported(requestTrouble...), func(e *event) bool { return !s.inLifecycle(e.interval) })
	return perRun(stray, together, sameOutage, func(run []*event) *episode {
		e := ofEvents(CauseUnknown, "Request errors", Minor, run)
		e.brief, e.Next = "timeouts and errors that the log does not explain", enableBlocks
		timeouts, probes := named(run, model.RequestTimedOut), named(run, model.HealthCheckFailed)
		if len(timeouts) > fewFailures || len(probes) > 0 {
			e.Severity = Degraded
		}
		var seen []string
		if len(timeouts) > 0 {
			seen = append(seen, term.Count(len(timeouts), "request")+" that timed out or "+plural(len(timeouts), "was", "were")+" given up")
		}
		if errs := named(run, model.RequestErrors); len(errs) > 0 {
			seen = append(seen, term.Count(total(errs, lineCount), "error line"))
			e.say("One error reads %s.", quote(errs[0].err))
		}
		if len(probes) > 0 {
			seen = append(seen, "failing health checks ("+some(probes[0].checks, 2)+")")
		}
		blame := "but not why"
		if slices.ContainsFunc(run, blamesEtcd) {
			e.Cause, e.Title, e.brief, e.Next, blame = CauseStorage, "Errors from etcd", "errors from etcd", checkEtcdReach, "and names etcd"
		}
		e.Summary = fmt.Sprintf("The log shows %s, %s.", some(seen, 3), blame)
		return e
	})
}

func blamesEtcd(e *event) bool {
	return strings.Contains(e.err, "etcdserver: ") || slices.ContainsFunc(e.checks, func(check string) bool { return strings.HasPrefix(check, "etcd") })
}

func sumStrayErrors(episodes []*episode) string {
	return fmt.Sprintf("The log has %s about timeouts and failures%s.", term.Count(allLines(episodes), "line"), inEpisodes(episodes))
}
