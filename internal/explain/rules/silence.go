package rules

import (
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/klogspan/klogspan/internal/explain/facts"
	"github.com/klogspan/klogspan/internal/explain/internal/limit"
	"github.com/klogspan/klogspan/internal/explain/internal/list"
	"github.com/klogspan/klogspan/internal/explain/internal/period"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/term"
)

// TopicPaused is a silence in which clients were waiting for the server.
const TopicPaused = "paused"

// findSilences reports the times when a busy server neither took nor answered a
// request. A paused server stamps requests when it wakes, so none looks slow.
func findSilences(s *Scene) []*Finding {
	busy := map[facts.Program][]period.Period{}
	logs := map[facts.Program]*facts.Process{}
	for c := range s.totals(Always) {
		server := c.Log.Program
		n := len(busy[server])
		if n == 0 || busy[server][n-1] != c.Period {
			busy[server], logs[server] = append(busy[server], c.Period), c.Log
		}
	}
	ops := sync.OnceValue(func() period.Index[*Op] { return period.NewIndex(s.Ops) })
	var out []*Finding
	for _, server := range s.APIServers {
		seconds := period.NewIndex(busy[server])
		for i := 1; i < len(seconds.Items); i++ {
			gap := period.Of(seconds.Items[i-1].To, seconds.Items[i].From)
			if gap.Length() < limit.Silence || s.Unsettled(server, gap.Around(limit.Silence)) {
				continue
			}
			waiting := list.Where(ops().During(gap), func(op *Op) bool { return op.Program() == server })
			if s.wasAwake(server, gap, waiting) {
				continue
			}
			f := s.silence(logs[server], gap, seconds, len(waiting) > 0)
			if f != nil {
				out = append(out, f)
			}
		}
	}
	return out
}

// wasAwake tells a stall from a pause. Clients that wait for each answer fall
// silent in both, but a server that is awake takes their requests one after
// another, and it or its neighbour etcd goes on logging.
func (s *Scene) wasAwake(server facts.Program, gap period.Period, waiting []*Op) bool {
	inside := gap.Around(-time.Second)
	edgeInside := func(at period.Period) bool {
		return inside.Has(at.From) || inside.Has(at.To)
	}
	starts := period.Hull(list.Map(waiting, func(op *Op) period.Period { return period.At(op.From) }))

	took := starts.Length() > limit.SameStall || slices.ContainsFunc(waiting, func(op *Op) bool { return edgeInside(op.Period) })
	logged := slices.ContainsFunc(s.Events.During(inside), func(e *facts.Event) bool { return e.Program() == server && edgeInside(e.Period) })
	delays := list.Where(s.Store.During(inside), func(op *facts.StoreOp) bool {
		return op.Program().Place == server.Place && ShowsStall(op) && edgeInside(op.Period)
	})
	storeWorked := len(delays) >= limit.Crowd || 2*period.Hull(delays).Length() >= gap.Length()
	return took || logged || storeWorked
}

// chanceOfSilence says how likely a gap is, given how many of the seconds around it are empty.
func chanceOfSilence(seconds period.Index[period.Period], gap period.Period) float64 {
	around := seconds.During(gap.Around(limit.Aftermath))
	all := period.Hull(around).Length() - gap.Length()
	empty := all - list.Total(around, period.Period.Length)
	// One second more of each sort keeps a short sample from giving certainty.
	share := (empty.Seconds() + 1) / (all.Seconds() + 2)
	return math.Pow(share, gap.Length().Seconds())
}

// tookOver reports whether the other servers got at least half of a silent one's usual load.
func (s *Scene) tookOver(server facts.Program, gap period.Period) bool {
	before := period.Of(max(gap.From-gap.Length(), period.Between(s.Traffic.Range()).From), gap.From)
	own := perSecond(s.Count(before, server).Requests, before.Length())
	others := perSecond(s.Count(before).Requests, before.Length()) - own
	return perSecond(s.Count(gap).Requests, gap.Length()) >= others+own/2
}

func (s *Scene) silence(log *facts.Process, gap period.Period, seconds period.Index[period.Period], heldRequests bool) *Finding {
	server := log.Program
	timeouts := list.Where(s.Events.During(gap.Widen(0, limit.RenewRetry)), func(e *facts.Event) bool {
		onWaking := e.Program() == server && e.From >= gap.To-time.Second
		byNeighbour := e.Program() != server && e.Program().Place == server.Place && e.From >= gap.From
		return e.Sign.Shows == k8s.APISlow && (onWaking || byNeighbour)
	})
	others := s.Count(gap)
	othersFine := others.Requests > 0 && others.Slow == 0
	wasMissed := len(timeouts) > 0 || heldRequests && othersFine
	// The longer the log, the more often chance can give such a gap.
	chance := chanceOfSilence(seconds, gap)
	unheardOf := chance*period.Hull(seconds.Items).Length().Seconds() < limit.Unheard

	f := newFinding(Silence, CauseUnknown, "Silent server", gap)
	f.Summary = fmt.Sprintf("%s took and answered no request for %s.", s.NameOf(server), term.Duration(gap.Length()))
	switch {
	case wasMissed && chance < limit.Unlikely:
		f.Topic, f.Severity = TopicPaused, k8s.Degraded
		f.say("Clients were waiting for it then, and it did not restart.")
	case unheardOf && othersFine && gap.Length() <= limit.SameOutage && !s.tookOver(server, gap):
		f.Topic, f.Severity = TopicPaused, k8s.Degraded
		f.say("It did not restart, and its clients did not go to the other servers.")
	case unheardOf && gap.Length() >= limit.Silence+limit.RenewRetry:
		f.say("Either it was paused, or its clients went elsewhere, or part of its log is missing.")
		f.Next = "Check that no rotated file of this log was left out, and the host's load at that time."
	default:
		return nil
	}
	if others.Requests > 0 {
		f.say("The other servers answered %s meanwhile.", term.Count(others.Requests, "request"))
	}
	f.cite(&facts.Source{Process: log, File: log.File}, "no request for "+term.Duration(gap.Length()))
	return f
}
