package explain

import (
	"fmt"
)

// stuckCacheRule reports a cache that kept failing to load in a start that shows
// no other fault. Below -v=2, a server that never turns ready prints nothing else.
var stuckCacheRule = rule{name: "stuck-cache", find: findStuckCaches, sum: sumStuckCaches}

func findStuckCaches(s *scene) []*episode {
	var out []*episode
	for _, up := range s.startups {
		if up.failed() || up.cacheFaults <= fewFailures {
			continue
		}
		e := ofStartup("Cache that did not load", Degraded, up)
		e.topic, e.brief, e.Next = up.badCache, "a cache that did not load", checkCache
		e.Summary = fmt.Sprintf("%s could not load its cache of %s as it started.", up.who(), up.badCache)
		e.say("Listing them failed %s with %s.", times(up.cacheFaults), quote(up.cacheFault))
		e.say("If that is a built-in resource, the server cannot turn ready without it.")
		out = append(out, e)
	}
	return out
}

func sumStuckCaches(episodes []*episode) string {
	return fmt.Sprintf("%s could not load its cache of %s%s.", episodes[0].subject, episodes[0].topic, inEpisodes(episodes))
}
