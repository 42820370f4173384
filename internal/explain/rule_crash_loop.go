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
	last, failed := run[len(run)-1], where(run, (*startup).failed)
	often := fmt.Sprintf("started %s in %s", times(len(run)), term.Duration(hull(run).length()))
	var e *episode
	if len(failed) < leastLoop-1 {
		e = ofStartup("Repeated restarts", Degraded, last)
		e.brief, e.Next = "repeated restarts", checkKilled
		e.Summary = fmt.Sprintf("%s %s: a crash loop, unless someone restarted it.", last.who(), often)
	} else {
		up := failed[len(failed)-1]
		e = ofStartup("Crash loop", Failing, up)
		e.brief = "a crash loop"
		recovery := ""
		if last.outcome == outcomeReady {
			recovery = "; the last one succeeded"
		}
		e.say("It %s, and %d of those starts failed%s.", often, len(failed), recovery)
		e.Summary = fmt.Sprintf("%s was in a crash loop: %s.", last.who(), e.describeFailure("The latest to fail", up))
		for _, up := range failed {
			up.inLoop = true
		}
	}
	e.interval, e.topic = hull(run), last.server
	return e
}

func sumCrashLoops(episodes []*episode) string {
	return fmt.Sprintf("%s restarted over and over%s.", episodes[0].subject, inEpisodes(episodes))
}
