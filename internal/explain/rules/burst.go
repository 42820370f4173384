package rules

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/klogspan/klogspan/internal/explain/facts"
	"github.com/klogspan/klogspan/internal/explain/internal/limit"
	"github.com/klogspan/klogspan/internal/explain/internal/list"
	"github.com/klogspan/klogspan/internal/explain/internal/period"
	"github.com/klogspan/klogspan/internal/explain/internal/say"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/internal/traffic"
)

// A burst is a time in which one client sent most of a server's load, and far
// more than it usually does. Whether that did harm is for flood.go to say.
type burst struct {
	load
	client
	// history is the client's load at all times. It is empty if no log counts requests.
	history history
	// usual is its rate at other times, or unknown.
	usual float64
	log   *facts.Process
	// kind is what it asked for most, and agent with which program.
	kind, agent string
	writes      bool
}

const unknown = -1

// findBursts reads the traffic.
func (s *Scene) findBursts() []burst {
	loads := s.loadsByClient()
	var bursts []burst
	for _, who := range slices.SortedFunc(maps.Keys(loads), func(a, b client) int { return cmp.Compare(a.user+a.program, b.user+b.program) }) {
		h := history{period.NewIndex(loads[who])}
		for _, at := range period.Merge(list.Map(list.Where(h.Items, load.isHeavy), load.running), limit.SameBurst) {
			b := burst{load: h.in(at), client: who, history: h}
			if b.count < limit.Many || !b.isHeavy() {
				continue
			}
			s.compareWithUsual(&b)
			if b.rate() >= limit.FloodGrowth*b.usual {
				bursts = append(bursts, s.described(b))
			}
		}
	}
	return bursts
}

// compareWithUsual takes a burst back to where it began to build up, and finds the rate outside it.
func (s *Scene) compareWithUsual(b *burst) {
	known := period.Between(s.Traffic.Range())
	earliest := max(known.From, b.From-limit.Usual)
	from, step := b.From, b.history.Items[0].Length()
	for from > earliest && b.history.in(period.Of(from-max(step, limit.SameBurst), from)).rate() >= b.rate()/limit.FloodGrowth {
		from -= step
	}
	// A load that reaches back as far as can be seen is its usual one.
	if from < b.From && from-earliest >= limit.SameBurst {
		b.load = b.history.in(period.Of(min(b.From, b.history.Near(period.Of(from+step, b.To))[0].From), b.To))
	}

	b.usual = unknown
	for _, other := range []period.Period{period.Of(earliest, b.From), period.Of(b.To, min(known.To, b.To+limit.Usual))} {
		rate := b.history.in(other).rate()
		if other.Length() >= limit.SameBurst && (b.usual == unknown || rate < b.usual) {
			b.usual = rate
		}
	}
}

func (s *Scene) described(b burst) burst {
	var own []Cell
	for c := range s.Cells(b.Period) {
		if clientOf(c) == b.client {
			own = append(own, c)
		}
	}
	commonest := func(key func(Cell) string) [][]Cell {
		groups := list.GroupBy(own, key)
		slices.SortStableFunc(groups, func(a, b []Cell) int { return cmp.Compare(requestsIn(b), requestsIn(a)) })
		return groups
	}
	kinds := commonest(Cell.kind)
	top := kinds[0][0]
	unpaginated := requestsIn(list.Where(kinds[0], func(c Cell) bool { return c.Unpaginated }))
	b.kind = "mostly " + top.kind() + say.If(2*unpaginated > requestsIn(kinds[0]), ", with no limit")
	if float64(requestsIn(kinds[0])) < limit.MainSender*float64(requestsIn(own)) {
		b.kind = say.Some(list.Map(kinds, func(same []Cell) string { return same[0].kind() }), 2)
	}
	b.writes = top.IsWrite()
	b.agent = facts.Plain(model.AgentName(top.Agent))
	b.log = commonest(func(c Cell) string { return c.Log.Program.Place })[0][0].Log
	b.client = client{facts.Plain(b.user), facts.Plain(b.program)}
	return b
}

// overlappingLists finds the bursts that need no count of all requests: large lists
// of one resource that one client keeps running side by side. No informer does that.
func (s *Scene) overlappingLists() []burst {
	lists := list.Where(s.Ops, func(op *Op) bool {
		return op.Verb == "LIST" && IsLarge(op.Items, op.Size) && op.Client != "" && !op.isLoopback()
	})
	var bursts []burst
	for _, same := range list.GroupBy(lists, func(op *Op) [2]string { return [2]string{op.Client, op.Resource} }) {
		for _, run := range period.Runs(same, limit.SameStall) {
			op := run[0]
			l := load{Period: period.Hull(run), count: int64(len(run)), busy: list.Total(run, (*Op).Length)}
			if l.count >= limit.Many && l.inFlight() >= limit.FloodOverlap {
				bursts = append(bursts, burst{load: l, client: client{op.User, op.Agent}, usual: unknown, log: op.Process, kind: op.What(), agent: op.Agent})
			}
		}
	}
	return bursts
}

// A history holds one client's load in each bucket of time.
type history struct{ period.Index[load] }

// in adds up the buckets that lie in a period.
func (h history) in(at period.Period) load {
	sum := load{Period: at}
	for _, l := range h.Near(at) {
		if at.Contains(l.Period) {
			sum.count, sum.busy, sum.listing = sum.count+l.count, sum.busy+l.busy, sum.listing+l.listing
			sum.othersCount, sum.othersBusy = sum.othersCount+l.othersCount, sum.othersBusy+l.othersBusy
		}
	}
	return sum
}

// A client is a user, or where the log has none, an agent.
type client struct{ user, program string }

func clientOf(c Cell) client {
	if c.User != "" {
		return client{user: c.User}
	}
	return client{program: model.AgentName(c.Agent)}
}

// A load is what some requests asked of the servers in some time.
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

func (l load) rate() float64 { return perSecond(l.count, l.Length()) }

// running returns about when the requests ran. They are counted when they end.
func (l load) running() period.Period { return l.Widen(l.busy/time.Duration(l.count), 0) }

// inFlight returns how many requests ran at once, on average.
func (l load) inFlight() float64 { return l.busy.Seconds() / max(l.Length(), time.Second).Seconds() }

// isHeavy reports whether a load is more than a controller's, and more than all the others'.
func (l load) isHeavy() bool {
	many := l.rate() >= limit.FloodRate
	overlapping := l.listing >= limit.FloodOverlap*l.Length() || l.inFlight() >= limit.FloodInFlight
	share := max(float64(l.count)/float64(l.count+l.othersCount), float64(l.busy)/float64(1+l.busy+l.othersBusy))
	return (many || overlapping) && share >= limit.FloodShare
}

func (s *Scene) loadsByClient() map[client][]load {
	loads := map[client][]load{}
	var now bucket
	for c := range s.Cells(Always) {
		if now.Period != c.Period {
			now.addTo(loads)
			now = bucket{Period: c.Period, servers: map[*facts.Process]*load{}, clients: map[client]*clientLoad{}}
		}
		// Retries after errors follow a fault. Refusals, and what another server answers, cost this one little.
		if c.Status < http.StatusInternalServerError && !isDenied(c.Status) && !s.IsAggregated(c.Group) {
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
