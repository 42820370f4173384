package explain

import (
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/spans"
)

// authRule reports slow authentication and authorization.
var authRule = rule{name: "slow-auth", find: findSlowAuth, sum: sumAuth}

// authLayer returns "authentication", "impersonation" or "authorization".
func authLayer(w wait) string {
	layers := where(w.op.latencies, func(l model.Latency) bool { return l.Class == spans.ClassAuth })
	if len(layers) == 0 {
		return "auth"
	}
	return greatest(layers, latencyLength).Layer
}

func findSlowAuth(s *scene) []*episode {
	return perRun(s.waits(CauseAuth), authLayer, noticeable, func(waits []wait) *episode {
		layer := authLayer(waits[0])
		e := ofWaits(CauseAuth, "Slow "+layer, waits)
		e.brief, e.Summary = "slow "+layer, sumAuth([]*episode{e})
		if users := distinct(waits, func(w wait) string { return w.op.user }); len(users) > 0 {
			e.say("It affected %s.", some(users, 3))
		}
		e.Next = "Check the authorization webhook (`--authorization-webhook-config-file` or `--authorization-config`) and how long its answers are cached."
		if layer == "authentication" {
			e.Next = "Check the token webhook (`--authentication-token-webhook-config-file`) or the OIDC issuer, and `authentication_duration_seconds`."
		}
		if len(s.stalls.during(e.interval)) > 0 {
			e.say("Storage stalled at the same time, and checking a service account's token can read from it: look at that first.")
		}
		return e
	})
}

func sumAuth(episodes []*episode) string {
	return delayed(capital(authLayer(episodes[0].worst())))(episodes)
}
