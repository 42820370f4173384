package explain

import (
	"fmt"

	"github.com/klogspan/klogspan/internal/term"
)

// slowStartRule reports a startup that was long, far longer than the others, or kept waiting by etcd.
var slowStartRule = rule{name: "slow-start", find: findSlowStarts, sum: sumSlowStarts}

func findSlowStarts(s *scene) []*episode {
	var out []*episode
	for _, up := range s.startups {
		if up.outcome != outcomeReady || up.length() < longStart && !up.total.Outlier && up.etcdFaults == 0 {
			continue
		}
		e := ofStartup("Slow start", Minor, up)
		if up.length() >= longStart {
			e.Severity = Degraded
		}
		e.brief = "a slow start"
		e.Summary = fmt.Sprintf("%s took %s to start, %s of it in “%s”.", up.who(), term.Duration(up.length()), term.Duration(up.slowestLength), up.slowest)
		e.Next = "Check the host's CPU and etcd's latency at that time; `klogspan show` draws every phase."
		if up.etcdFaults > 0 {
			e.reason = "etcd could not be reached at first"
			e.say("It could not reach etcd at first (%s, %s).", up.etcdFault, times(up.etcdFaults))
			e.Next = "See why etcd was late. This is normal when both start together, as after a reboot."
		}
		out = append(out, e)
	}
	return out
}

func sumSlowStarts(episodes []*episode) string {
	return fmt.Sprintf("%s were slow; the longest took %s.", term.Count(len(episodes), "start"), term.Duration(longest(episodes).length()))
}
