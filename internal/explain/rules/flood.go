package rules

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/klogspan/klogspan/internal/explain/facts"
	"github.com/klogspan/klogspan/internal/explain/internal/limit"
	"github.com/klogspan/klogspan/internal/explain/internal/list"
	"github.com/klogspan/klogspan/internal/explain/internal/period"
	"github.com/klogspan/klogspan/internal/explain/internal/say"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/internal/term"
	"github.com/klogspan/klogspan/internal/traffic"
)

// A flood is a time in which one client sent most of a server's load, far more
// than it usually does, and requests then became slow. A stall does not look
// like this: there the rates fall, and the slowness comes first.
type flood struct {
	period.Period
	client
	log *facts.Process
	// requests are its own in that time, and usual its rate at other times, or -1.
	requests int64
	usual    float64
	// kind is what it asked for most, and agent with which program.
	kind, agent string
	writes      bool
}

// A client is a user, or where the log has none, an agent.
type client struct{ user, program string }

func clientOf(c Cell) client {
	if c.User != "" {
		return client{user: c.User}
	}
	return client{program: model.AgentName(c.Agent)}
}

// A load is what some requests asked of the servers in one bucket of time.
type load struct {
	period.Period
	count int64
	// busy adds up their lengths, and listing those of the lists.
	busy, listing time.Duration
	// others is the same for all other clients of the servers that it used.
	othersCount int64
	othersBusy  time.Duration
}

func (l *load) add(c Cell) {
	l.Period = c.Period
	l.count += c.Count
	l.busy += c.Sum
	if c.Verb == "LIST" {
		l.listing += c.Sum
	}
}

func (l load) isHeavy() bool {
	many := perSecond(l.count, l.Length()) >= limit.FloodRate
	overlapping := l.listing >= limit.FloodOverlap*l.Length() || l.busy >= limit.FloodInFlight*l.Length()
	share := max(float64(l.count)/float64(l.count+l.othersCount), float64(l.busy)/float64(1+l.busy+l.othersBusy))
	return (many || overlapping) && share >= limit.FloodShare
}

// findFloods reads the traffic. Blocks alone show no rate, and name no user.
func (s *Scene) findFloods() []flood {
	if len(s.Ops)+len(s.Failures) < limit.Many {
		return nil
	}
	harmed := sync.OnceValue(func() period.Index[*Op] {
		return period.NewIndex(list.Where(slices.Concat(s.Ops, s.Failures), func(op *Op) bool {
			return op.IsRequest() && !op.Probe && op.Length() >= limit.Slow || isRejected(op)
		}))
	})
	loads := s.loadsByClient()
	var floods []flood
	for _, who := range slices.SortedFunc(maps.Keys(loads), func(a, b client) int { return cmp.Compare(a.user+a.program, b.user+b.program) }) {
		for _, run := range period.Runs(list.Where(loads[who], load.isHeavy), limit.SameSpell/2) {
			f, ok := s.floodOf(who, period.Hull(run), loads[who])
			if ok && s.cameFirst(f, harmed()) {
				floods = append(floods, f)
			}
		}
	}
	return floods
}

func (s *Scene) loadsByClient() map[client][]load {
	loads := map[client][]load{}
	var now bucket
	for c := range s.Cells(Always) {
		if now.Period != c.Period {
			now.addTo(loads)
			now = bucket{Period: c.Period, servers: map[*facts.Process]*load{}, clients: map[client]*clientLoad{}}
		}
		// Retries after errors follow a fault, and refusals cost the server little.
		if c.Status < http.StatusInternalServerError && !isDenied(c.Status) {
			now.add(c)
		}
	}
	now.addTo(loads)
	return loads
}

// A bucket adds up one bucket of time by server and by client.
type bucket struct {
	period.Period
	servers map[*facts.Process]*load
	clients map[client]*clientLoad
}

type clientLoad struct {
	load
	// used are the loads of the servers that it called.
	used []*load
}

func (b *bucket) add(c Cell) {
	who := clientOf(c)
	server, own := b.servers[c.Log], b.clients[who]
	if server == nil {
		server = &load{}
		b.servers[c.Log] = server
	}
	if own == nil {
		own = &clientLoad{}
		b.clients[who] = own
	}
	server.add(c)
	own.add(c)
	if !slices.Contains(own.used, server) {
		own.used = append(own.used, server)
	}
}

func (b *bucket) addTo(loads map[client][]load) {
	for who, own := range b.clients {
		if who == (client{}) || who.user == traffic.Others || who.user == k8s.LoopbackUser {
			continue
		}
		own.othersCount = list.Total(own.used, func(l *load) int64 { return l.count }) - own.count
		own.othersBusy = list.Total(own.used, func(l *load) time.Duration { return l.busy }) - own.busy
		loads[who] = append(loads[who], own.load)
	}
}

// floodOf checks that a client's load was heavy for the whole period, and unusual.
func (s *Scene) floodOf(who client, at period.Period, loads []load) (flood, bool) {
	whole := load{Period: at}
	for _, l := range list.Where(loads, func(l load) bool { return at.Contains(l.Period) }) {
		whole.count, whole.busy, whole.listing = whole.count+l.count, whole.busy+l.busy, whole.listing+l.listing
	}
	if at.Length() < limit.FloodLength || whole.count < limit.Many || !whole.isHeavy() {
		return flood{}, false
	}
	// A request counts when it ends, so the flood began about one request earlier.
	first := loads[slices.IndexFunc(loads, func(l load) bool { return at.Contains(l.Period) })]
	f := flood{Period: at.Widen(first.busy/time.Duration(first.count), 0), client: who, requests: whole.count, usual: -1}

	known := period.Between(s.Traffic.Range())
	before := period.Of(max(known.From, f.From-limit.Usual), f.From)
	after := period.Of(f.To, min(known.To, f.To+limit.Usual))
	var rates []float64
	for _, other := range []period.Period{before, after} {
		if other.Length() >= limit.FloodLength/2 {
			sent := list.Total(list.Where(loads, func(l load) bool { return other.Contains(l.Period) }), func(l load) int64 { return l.count })
			rates = append(rates, perSecond(sent, other.Length()))
		}
	}
	if len(rates) > 0 {
		f.usual = slices.Min(rates) // the time before may hold its own build-up
	}
	if f.rate() < limit.FloodGrowth*f.usual {
		return flood{}, false
	}
	s.describeFlood(&f)
	f.client = client{facts.Plain(who.user), facts.Plain(who.program)}
	return f, true
}

func (f *flood) rate() float64 { return perSecond(f.requests, f.Length()) }

func (s *Scene) describeFlood(f *flood) {
	var own []Cell
	for c := range s.Cells(f.Period) {
		if clientOf(c) == f.client {
			own = append(own, c)
		}
	}
	commonest := func(key func(Cell) string) Cell {
		return list.Greatest(list.GroupBy(own, key), func(same []Cell) int64 { return list.Total(same, func(c Cell) int64 { return c.Count }) })[0]
	}
	top := commonest(func(c Cell) string { return c.Verb + c.Resource })
	f.kind = facts.Plain(top.Verb+" "+top.Resource) + say.If(top.Unpaginated, ", with no limit")
	f.writes = !slices.Contains([]string{"GET", "LIST", "WATCH"}, top.Verb)
	f.agent = facts.Plain(model.AgentName(top.Agent))
	f.log = commonest(func(c Cell) string { return c.Log.Program.Place }).Log
}

// cameFirst reports whether requests were harmed in the flood, and not already before it.
func (s *Scene) cameFirst(f flood, harmed period.Index[*Op]) bool {
	before := period.Of(f.From-limit.ClockSkew-limit.SameSpell, f.From-limit.ClockSkew)
	earlier := list.Count(harmed.During(before), func(op *Op) bool { return !f.sent(op) })
	during := harmed.During(f.Period)
	if f.usual < 0 {
		// Nothing shows that the load is unusual, so the harm must be of its own making.
		slowDisk := slices.ContainsFunc(s.Store.During(f.Period), func(op *facts.StoreOp) bool { return op.Name == model.EtcdFdatasync })
		return !slowDisk && slices.ContainsFunc(during, isRejected)
	}
	return len(during) >= limit.Many && earlier < limit.Few
}

func (f *flood) sent(op *Op) bool {
	if op.User != "" && f.user != "" {
		return op.User == f.user
	}
	return op.Agent != "" && op.Agent == f.agent
}

func (f *flood) holds(op *Op) bool { return op.Touches(f.Around(limit.SameSpell)) && f.sent(op) }

// isFlooding is true of a flooder's own requests, which are not victims.
func (s *Scene) isFlooding(op *Op) bool {
	return slices.ContainsFunc(s.floods, func(f flood) bool { return f.holds(op) })
}

// The topics of a flood.
const (
	TopicWrites = "writes"
	TopicReads  = "reads"
)

func reportFloods(s *Scene, own, others []*Op) []*Finding {
	return list.Map(s.floods, func(fl flood) *Finding {
		f := newFinding(Flood, CauseClient, "Flood of requests", fl.Period)
		f.Topic, f.Culprit = TopicReads, culpritOf(fl.user, fl.program)
		if fl.writes {
			f.Topic = TopicWrites
		}
		f.Summary = fmt.Sprintf("%s sent %s requests a second for %s (mostly %s)", cmp.Or(fl.user, fl.program),
			say.Rate(fl.rate()), term.Duration(fl.Length().Round(time.Second)), fl.kind)
		switch {
		case fl.usual == 0:
			f.Summary += ", and none at other times"
		case fl.usual > 0:
			f.Summary += ", against " + say.Rate(fl.usual) + " usually"
		}
		f.Summary += "."
		all := s.Count(fl.Period, fl.log.Program).Requests
		f.say("It sent %s with the agent %s; %s answered %s in all then.", term.Count(fl.requests, "request"),
			cmp.Or(fl.agent, "left out"), s.NameOf(fl.log.Program), term.Number(all))

		slow := list.Where(own, fl.holds)
		rejected := list.Count(s.Failures, func(op *Op) bool { return isRejected(op) && fl.holds(op) }) + list.Count(slow, isRejected)
		if len(slow)+rejected > 0 {
			f.say("Of its own requests, %s were slow and %s were turned away with status 429. They are not counted as victims.", term.Number(len(slow)), term.Number(rejected))
		}
		slices.SortStableFunc(slow, func(a, b *Op) int { return cmp.Compare(b.Length(), a.Length()) })
		for _, op := range slow {
			f.Suspects = append(f.Suspects, op.Trace)
			if len(f.Evidence) < limit.MostEvidence {
				f.cite(&op.Source, Described(op.Describe(), op.Period))
			}
		}
		if len(slow) == 0 {
			f.cite(&facts.Source{Process: fl.log, File: fl.log.File}, fl.kind)
		}
		if slices.ContainsFunc(others, func(op *Op) bool { return op.Touches(fl.Period) }) {
			f.Severity = k8s.Degraded
		}
		return f
	})
}
