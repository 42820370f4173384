package explain

import (
	"fmt"
	"time"

	"github.com/klogspan/klogspan/internal/term"
)

// crashLoopRule reports a server that starts over and over.
var crashLoopRule = rule{name: "crash-loop", find: findCrashLoops, sum: sumCrashLoops}

const (
	leastLoop = 3
	// loopGap is the kubelet's longest back-off, five minutes, and a short life.
	loopGap = 8 * time.Minute
)

func findCrashLoops(s *scene) []*episode {
	var out []*episode
	for _, same := range groupBy(s.startups, (*startup).serverKey) {
		for _, run := range runs(same, loopGap) {
			if len(run) >= leastLoop {
				out = append(out, crashLoop(run))
			}
		}
	}
	return out
}

func crashLoop(run []*startup) *episode {
	last := run[len(run)-1]
	e := ofStartup("Crash loop", Failing, last)
	e.interval, e.topic, e.brief, e.Next = hull(run), last.server, "a crash loop", checkKilled
	e.lines = int(e.length()/(100*time.Millisecond)) + 1 // ahead of the failed starts in it
	often := fmt.Sprintf("started %s in %s", times(len(run)), term.Duration(e.length()))

	failed := where(run, (*startup).failed)
	if len(failed) < leastLoop-1 {
		e.Title, e.brief, e.Severity = "Repeated restarts", "repeated restarts", Degraded
		e.Summary = fmt.Sprintf("%s %s: a crash loop, unless someone restarted it.", last.who(), often)
		return e
	}
	obstacle, basis, next := failed[len(failed)-1].obstacle()
	e.Basis, e.Next = basis, next
	e.Summary = fmt.Sprintf("%s was in a crash loop: %s.", last.who(), obstacle)
	e.say("It %s, and %d of those starts failed.", often, len(failed))
	if last.outcome == outcomeReady {
		e.say("The last one succeeded.")
	}
	return e
}

func sumCrashLoops(episodes []*episode) string {
	return fmt.Sprintf("%s restarted over and over%s.", episodes[0].subject, inEpisodes(episodes))
}
