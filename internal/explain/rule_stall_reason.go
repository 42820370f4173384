package explain

import (
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/internal/term"
)

const (
	checkDisk  = "Check etcd's disk: p99 of `etcd_disk_wal_fsync_duration_seconds` should be under 10ms. Look for other writers on the device with `iostat -x 1`."
	checkPeers = "Check `etcd_server_leader_changes_seen_total`, `etcd_network_peer_round_trip_time_seconds` and the old leader's disk and CPU."
)

// The reasons that mean that etcd was away rather than slow.
const (
	reasonRestart = "etcd was restarting"
	reasonErrors  = "calls to etcd failed"
)

// diagnose says why storage stalled, as far as the datastore's own log tells.
func (s *scene) diagnose(e *episode) {
	during := s.etcd.during(e.interval)
	syncs, queries := named(during, model.EtcdFdatasync), named(during, model.KineSlowSQL)
	elections := where(s.etcd.during(e.widen(noticeable, 0)), isReelection)
	starts := where(during, func(ev *event) bool { return ev.atStart })
	reads := where(during, func(ev *event) bool { return isLarge(ev.items, ev.size) && ev.start <= e.start+sameEpisode })
	faults := where(named(s.events.during(e.interval), model.EtcdErrors), isEtcdOutage)
	outages := where(faults, func(ev *event) bool { return k8s.ErrorType(ev.err) != k8s.ErrorTimeout })
	slow, heartbeats := where(during, showsStall), named(during, model.EtcdHeartbeat)

	switch {
	case len(syncs) > 0:
		e.reason, e.Next = "etcd's log shows a slow disk", checkDisk
		e.say("It was the disk: etcd's log shows an fdatasync of %s.", term.Duration(longest(syncs).length()))
		e.cite(longest(syncs))
		if len(elections) > 0 {
			e.say("etcd also held a leader election then.")
			e.cite(elections[0])
		}
	case len(elections) > 0:
		e.reason, e.Next = "etcd's log shows a leader election", checkPeers
		e.say("etcd's log shows a leader election then; it commits nothing while it has no leader.")
		e.cite(elections[0])
	case len(starts) > 0:
		e.reason, e.Next = reasonRestart, "Find why etcd stopped: the end of its previous log, or `crictl ps -a` for an OOM kill or a failed probe."
		e.say("etcd's log shows that it was starting then.")
		e.cite(starts[0])
	case len(reads) > 0:
		read := longest(reads)
		e.reason = "etcd's log shows a large read"
		e.say("Suspect: etcd was serving a large read of %s (%s), which took %s.", read.subject, bulk(read.items, read.size), term.Duration(read.length()))
		e.Next = "Find who lists that resource in the audit log, and have it page (`limit=500`) or use an informer."
		e.Suspects = append(e.Suspects, read.trace)
		e.cite(read)
	case len(queries) > 0:
		e.reason = "kine's log shows slow SQL"
		e.say("It was the SQL database behind kine: a statement took %s.", term.Duration(longest(queries).length()))
		e.Next = "Check the database's disk (`iostat -x 1`), and its size: a kine table that keeps growing means that compaction is failing."
		e.cite(longest(queries))
	case len(heartbeats) > 0:
		e.reason, e.Next = "etcd's leader sent heartbeats late", checkDisk
		e.say("etcd's leader sent heartbeats late, which points to its disk or a lack of CPU.")
		e.cite(heartbeats[0])
	case len(outages) > 0:
		e.reason, e.Next = reasonErrors, checkEtcdReach
		e.say("The apiserver's calls to etcd failed with %s.", quote(outages[0].err))
		e.cite(outages[0])
	case len(slow) > 0:
		e.reason, e.Next = "etcd's log shows slow operations, but not why", checkDisk
		e.say("The delay was inside etcd: its own log shows operations of up to %s, but not why.", term.Duration(longest(slow).length()))
		e.cite(longest(slow))
	case s.etcdLog:
		e.reason = "etcd's log shows no delay"
		e.say("etcd's log shows no such delay, which fits a paused etcd, a slow network, or a log of another member or time.")
		e.Next = "Check both hosts for CPU throttling, swapping or a VM pause, and the network between them: run `etcdctl endpoint health --cluster` on the apiserver's host."
	default:
		e.say("The apiserver cannot tell a slow etcd from a slow network to it.")
		e.Next = "Add etcd's log to this command. The usual cause is its disk: p99 of `etcd_disk_wal_fsync_duration_seconds` should be under 10ms."
	}
	for _, ev := range during {
		ev.reported = true
	}
	for _, ev := range faults {
		// Errors that go on well past the stall are a finding of their own.
		ev.reported = e.widen(sameOutage, sameOutage).contains(ev.interval)
	}
}

func isReelection(e *event) bool { return e.name == model.EtcdElection && !e.atStart }
