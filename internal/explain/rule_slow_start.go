package explain

import (
	"fmt"
	"time"

	"github.com/klogspan/klogspan/internal/term"
)

// slowStartRule reports a startup that was long, far longer than the others, or kept waiting by etcd.
var slowStartRule = rule{name: "slow-start", find: findSlowStarts, sum: sumSlowStarts}

// longStart is longer than an apiserver in good health takes to start.
const longStart = 30 * time.Second

func findSlowStarts(s *scene) []*episode {
	var out []*episode
	for _, up := range s.startups {
		if up.outcome != outcomeReady || up.length() < longStart && !up.total.Outlier && up.etcdFault == "" {
			continue
		}
		e := ofStartup("Slow start", Minor, up)
		if up.length() >= longStart {
			e.Severity = Degraded
		}
		e.brief = "a slow start"
		e.Summary = fmt.Sprintf("%s took %s to start, %s of it in “%s”.", up.who(), term.Duration(up.length()), term.Duration(up.slowestLength), up.slowest)
		e.Next = "Check the host's CPU and etcd's latency at that time; `klogspan show` draws every phase."
		if up.etcdFault != "" {
			e.reason = "etcd could not be reached at first"
			e.Summary = fmt.Sprintf("%s took %s to start, and could not reach etcd at first.", up.who(), term.Duration(up.length()))
			e.say("Its calls failed (%s) until %s after it began.", up.etcdFault, term.Duration(up.etcdDown.end-up.start))
			e.say("The slowest phase was “%s”, at %s.", up.slowest, term.Duration(up.slowestLength))
			e.Next = "See why etcd was late. This is normal when both start together, as after a reboot."
		}
		out = append(out, e)
	}
	return out
}

func sumSlowStarts(episodes []*episode) string {
	return fmt.Sprintf("%s were slow; the longest took %s.", term.Count(len(episodes), "start"), term.Duration(longest(episodes).length()))
}
