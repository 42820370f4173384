package explain

import (
	"fmt"

	"github.com/klogspan/klogspan/internal/model"
)

// lostElectionRule reports lease trouble that follows no other finding.
var lostElectionRule = rule{name: "lost-election", find: findLostElections, sum: sumLostElections}

func findLostElections(s *scene) []*episode {
	trouble := s.unreported(model.LeaseRenewalFailed, model.LeaderElectionLost)
	return perRun(trouble, together, sameOutage, func(run []*event) *episode {
		e := ofEvents(CauseUnknown, "Failed lease renewal", Degraded, run)
		e.brief = "failed lease renewals"
		e.Summary = fmt.Sprintf("%s failed to renew a lease %s, and the log does not show why.", run[0].who(), times(len(run)))
		if lost := named(run, model.LeaderElectionLost); len(lost) > 0 {
			e.Title, e.brief, e.Severity = "Lost election", "a lost leader election", Failing
			e.Summary = lost[0].who() + " lost its leader election, and the log does not show why."
		}
		if failed := named(run, model.LeaseRenewalFailed); len(failed) > 0 && failed[0].err != "" {
			e.say("Renewing %s ended in %s.", failed[0].subject, quote(rootCause(failed[0].err)))
		}
		e.Next = "Add the apiserver's and etcd's logs for the minute before. A slow etcd is the usual cause."
		return e
	})
}

func sumLostElections(episodes []*episode) string {
	return fmt.Sprintf("Leases could not be renewed%s, and the log does not show why.", inEpisodes(episodes))
}
