package explain

import (
	"fmt"
	"slices"

	"github.com/klogspan/klogspan/internal/model"
)

// exitRule reports panics, and running processes that ended without a shutdown.
var exitRule = rule{name: "crash", find: findExits, sum: sumExits}

func findExits(s *scene) []*episode {
	starting := newIndex(where(s.startups, (*startup).failed))
	crashes := where(s.unreported(model.Fatal, model.Panic), func(e *event) bool {
		return len(starting.during(e.widen(printSlack, 0))) == 0
	})
	out := perRun(crashes, func(e *event) string { return e.name }, sameOutage, func(run []*event) *episode {
		first := run[0]
		e := ofEvents(CauseUnknown, "Crash", Failing, run)
		e.subject, e.brief, e.Next = first.who()+" died", "a crash", "Read the lines before that one: they usually say what it was waiting for."
		if first.name == model.Panic {
			e.Title, e.subject, e.brief, e.Next = "Panic", first.who()+" panicked", "a panic", "Read the stack at that line, and search Kubernetes' issues for its top frames."
		}
		e.lines = len(run)
		e.Summary = fmt.Sprintf("%s%s: %s.", e.subject, plural(len(run), "", " "+times(len(run))), quote(first.err))
		return e
	})

	for _, up := range s.startups {
		if up.next == nil || up.outcome != outcomeReady {
			continue
		}
		goodbyes := named(s.events.during(interval{up.end, up.next.start}), model.Shutdown, model.Fatal, model.Panic, model.LeaderElectionLost)
		if slices.ContainsFunc(goodbyes, func(e *event) bool { return e.server == up.server }) {
			continue
		}
		e := ofStartup("Sudden restart", Degraded, up.next)
		e.Basis, e.topic, e.brief, e.Next, e.lines = Inferred, "killed", "a restart with no shutdown", checkKilled, 1
		e.subject = up.who() + " restarted with no shutdown in its log"
		e.Summary = e.subject + ": it was killed, or part of the log is missing."
		out = append(out, e)
	}
	return out
}

func sumExits(episodes []*episode) string {
	return fmt.Sprintf("%s %s.", episodes[0].subject, times(allLines(episodes)))
}
