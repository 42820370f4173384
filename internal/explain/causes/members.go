package causes

import (
	"cmp"
	"net"
	"slices"
	"time"

	"github.com/klogspan/klogspan/internal/explain/facts"
	"github.com/klogspan/klogspan/internal/explain/internal/limit"
	"github.com/klogspan/klogspan/internal/explain/internal/list"
	"github.com/klogspan/klogspan/internal/explain/internal/period"
	"github.com/klogspan/klogspan/internal/explain/rules"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
)

// members ties the IDs of etcd's members to their logs, nodes and addresses.
type members struct {
	// logged are those whose logs are among the inputs.
	logged []facts.Program
	byID   map[string]facts.Program
	// names holds the best name of each ID, and hosts its address without a port.
	names, hosts map[string]string
}

func findMembers(s *rules.Scene) members {
	m := members{byID: map[string]facts.Program{}, names: map[string]string{}, hosts: map[string]string{}}
	m.logged = list.Distinct(s.Processes, func(p *facts.Process) facts.Program {
		if p.Program.Service != k8s.ServiceEtcd {
			return facts.Program{}
		}
		return p.Program
	})
	own := func(id string, p *facts.Process) {
		if id != "" {
			m.byID[id], m.names[id] = p.Program, cmp.Or(p.Node, m.names[id])
		}
	}
	for _, op := range s.Store.Items {
		own(op.Member, op.Process)
	}
	for _, e := range s.Events.Items {
		own(e.Fields.Get("member"), e.Process)
		peer := e.Fields.Get("peer")
		if peer != "" {
			m.names[peer] = cmp.Or(m.names[peer], e.Fields.Get("name"))
			m.hosts[peer] = cmp.Or(m.hosts[peer], hostOf(e.Fields.Get("address")))
		}
	}
	// An apiserver often goes by its address, which its node's member shares.
	for id, host := range m.hosts {
		for _, p := range s.Processes {
			if host != "" && p.Instance == host {
				m.names[id] = cmp.Or(m.names[id], p.Node)
			}
		}
	}
	return m
}

func hostOf(address string) string {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return address
	}
	return host
}

// name returns a member's node, or its address, or its ID.
func (m members) name(id string) string { return cmp.Or(m.names[id], m.hosts[id], id) }

// memberName names the member that a log is of. A lone one with no known node needs no name.
func (q *inquiry) memberName(p *facts.Process) string {
	if p.Node == "" && len(q.members.logged) < 2 {
		return ""
	}
	return cmp.Or(p.Node, p.Program.Place)
}

// leaderAt returns the member that led at a time, if the logs show which and hold its log.
func (q *inquiry) leaderAt(at period.Period) (leader facts.Program, known bool) {
	// Only a leader sends heartbeats.
	for _, op := range q.Store.During(at) {
		if op.Name == model.EtcdHeartbeat {
			return op.Program(), true
		}
	}
	leader, known = q.members.byID[q.leaderID(at.From)]
	return leader, known
}

// leaderID returns the winner of the last election before a time, or else the loser of the next.
func (q *inquiry) leaderID(at time.Duration) string {
	var id string
	for _, op := range q.Store.Items {
		switch {
		case op.Election == nil:
		case op.To <= at:
			id = cmp.Or(op.Election.Leader, id)
		default:
			return cmp.Or(id, op.Election.LostLeader)
		}
	}
	return id
}

// hasLeadersLog reports whether the leader's log must be among the inputs, so that its silence counts.
func (q *inquiry) hasLeadersLog(at period.Period) bool {
	const usualSize = 3
	_, known := q.leaderAt(at)
	return known || len(q.members.logged) >= max(usualSize, len(q.members.hosts))
}

// covers reports whether a program's log was being kept at a time. A quiet log
// has no line near it, so its first may come a little later, unless that is its start.
func (q *inquiry) covers(p facts.Program, at period.Period) bool {
	startedLater := slices.ContainsFunc(q.Lives, func(l *rules.Life) bool { return l.Program == p && l.Began != nil && l.From > at.To })
	latest := at.To + limit.Usual
	if startedLater {
		latest = at.To
	}
	// An empty log says that its program was quiet, but not beside one that begins later.
	empty, written := list.Split(q.LogsOf(p), func(log *facts.Process) bool { return log.Covered.IsZero() })
	if len(written) == 0 {
		return len(empty) > 0
	}
	return slices.ContainsFunc(written, func(log *facts.Process) bool { return log.Covered.From <= latest })
}

// storeOps returns the datastore's spans of one name in a period.
func (q *inquiry) storeOps(name string, at period.Period) []*facts.StoreOp {
	return list.Where(q.Store.During(at), func(op *facts.StoreOp) bool { return op.Name == name })
}

// signed returns the events of one sign in a period.
func (q *inquiry) signed(at period.Period, id string) []*facts.Event {
	return list.Where(q.Events.During(at), func(e *facts.Event) bool { return e.Sign.ID == id })
}

func evidenceOf(op *facts.StoreOp) rules.Evidence {
	return rules.EvidenceOf(&op.Source, rules.Described(op.Name, op.Period))
}
