package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/klogspan/klogspan/internal/term"
	"github.com/klogspan/klogspan/internal/traffic"
)

func (r *Result) compareTraffic(before, after Side) {
	r.Before, r.After = before.totals(), after.totals()
	if r.Before.Count == 0 || r.After.Count == 0 {
		return
	}
	r.Requests = pairs(before.table(traffic.Request), after.table(traffic.Request))
	tooFew := int64(0)
	for _, p := range r.Requests {
		r.compareErrors(OfRequest, p)
		r.compareRate(OfRequest, p)
		if min(p.Before.Timed, p.After.Timed) >= leastSample {
			r.Comparable = true
			r.compareLatency(OfRequest, p)
		} else {
			tooFew += p.After.Timed
		}
	}
	// Kinds that fail a few times each show only in the total.
	all := Pair{Before: r.Before.Row, After: r.After.Row}
	isOfErrors := func(c Change) bool { return c.Measure == FailedShare || c.Measure == DeniedShare }
	if !slices.ContainsFunc(r.Changes, isOfErrors) {
		r.compareErrors(OfAll, all)
	}
	r.compareRate(OfAll, all)
	if tooFew > 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("Latency was compared only for kinds with %d requests on each side, which leaves out %s of the after side.",
			leastSample, term.Count(tooFew, "request")))
	}
	r.compareClients(before, after)
}

// compareClients goes by user. An agent may well change with an upgrade.
func (r *Result) compareClients(before, after Side) {
	key := traffic.Sender
	if before.hasUsers() != after.hasUsers() {
		key = traffic.Agent
		r.Notes = append(r.Notes, "Only one side has an audit log, so clients are compared by their agents, and the audit policy may have left requests out.")
	}
	r.Clients = pairs(before.table(key), after.table(key))
	for _, p := range r.Clients {
		if p.Name == traffic.Others {
			continue
		}
		r.compareErrors(OfClient, p)
		r.compareRate(OfClient, p)
		if min(p.Before.Timed, p.After.Timed) >= leastSample {
			r.compareLatency(OfClient, p)
		}
	}
}

func (s Side) table(by ...traffic.Key) *traffic.Table {
	q := s.Query
	q.By = by
	return traffic.NewTable(s.Store, q)
}

func (s Side) totals() Totals {
	t := s.table()
	return Totals{t.Start, t.End, &t.Total}
}

func (s Side) hasUsers() bool {
	return slices.ContainsFunc(s.table(traffic.User).Rows, func(row *traffic.Row) bool { return row.Values[0] != "" })
}

// pairs matches the rows of two tables that have one key, and puts the busiest first.
func pairs(before, after *traffic.Table) []Pair {
	var all []Pair
	places := map[string]int{}
	for _, row := range before.Rows {
		places[row.Values[0]] = len(all)
		all = append(all, Pair{row.Values[0], row, &traffic.Row{}})
	}
	for _, row := range after.Rows {
		if i, ok := places[row.Values[0]]; ok {
			all[i].After = row
		} else {
			all = append(all, Pair{row.Values[0], &traffic.Row{}, row})
		}
	}
	slices.SortStableFunc(all, func(a, b Pair) int { return cmp.Compare(b.Before.Count+b.After.Count, a.Before.Count+a.After.Count) })
	return all
}

func (r *Result) add(of Subject, p Pair, c Change) {
	c.Of, c.Name, c.Requests = of, p.Name, [2]int64{p.Before.Count, p.After.Count}
	r.Changes = append(r.Changes, c)
}

// compareLatency looks at the median, and if that held, at the tail.
func (r *Result) compareLatency(of Subject, p Pair) {
	c := Change{Measure: P50, Before: milliseconds(p.Before.Quantile(0.5)), After: milliseconds(p.After.Quantile(0.5))}
	if !isLarge(c.Before, c.After, milliseconds(leastMedianStep)) || shiftScore(p.Before, p.After) < leastScore {
		c = Change{Measure: P99, Before: milliseconds(p.Before.Quantile(0.99)), After: milliseconds(p.After.Quantile(0.99))}
		if !isLarge(c.Before, c.After, milliseconds(leastTailStep)) || !tailsDiffer(p) {
			return
		}
	}
	c.Verdict = byDirection(c.Before, c.After)
	if of == OfClient {
		c.Verdict = Changed // it may only have asked for other things
	}
	c.weight = math.Abs(c.After-c.Before) * float64(p.After.Timed)
	r.add(of, p, c)
}

// tailsDiffer counts the requests that are far beyond the better side's p99.
func tailsDiffer(p Pair) bool {
	better := min(p.Before.Quantile(0.99), p.After.Quantile(0.99))
	limit := max(leastFactor*better, better+leastTailStep)
	beyond := [2]float64{slowerThan(p.Before, limit), slowerThan(p.After, limit)}
	totals := [2]float64{float64(p.Before.Timed), float64(p.After.Timed)}
	return max(beyond[0], beyond[1]) > handful && proportionScore(beyond, totals) >= leastScore
}

func (r *Result) compareErrors(of Subject, p Pair) {
	if p.After.Count == 0 {
		return
	}
	// What is new is held against all that went before.
	before := p.Before
	if before.Count == 0 {
		before = r.Before.Row
	}
	totals := [2]float64{float64(before.Count), float64(p.After.Count)}
	for measure, hits := range map[Measure][2]float64{
		FailedShare: {float64(before.Failed + before.Throttled), float64(p.After.Failed + p.After.Throttled)},
		DeniedShare: {float64(before.Denied), float64(p.After.Denied)},
	} {
		c := Change{Measure: measure, Before: hits[0] / totals[0], After: hits[1] / totals[1], weight: math.Abs(hits[1] - hits[0])}
		isClear := max(hits[0], hits[1]) > handful && proportionScore(hits, totals) >= leastScore
		if !isClear || !isLarge(c.Before, c.After, leastShareStep) {
			continue
		}
		c.Verdict = byDirection(c.Before, c.After)
		if p.Before.Count == 0 && c.Verdict == Improvement {
			continue
		}
		r.add(of, p, c)
	}
}

// compareRate never finds a regression: more traffic is not a worse server.
func (r *Result) compareRate(of Subject, p Pair) {
	counts := [2]float64{float64(p.Before.Count), float64(p.After.Count)}
	isClear := max(counts[0], counts[1]) >= leastForRate && shareScore(counts, [2]float64{r.Before.seconds(), r.After.seconds()}) >= leastScore
	if !isClear || !isLarge(p.Before.PerSecond, p.After.PerSecond, 0) {
		return
	}
	r.add(of, p, Change{
		Verdict: Changed, Measure: PerSecond, Before: p.Before.PerSecond, After: p.After.PerSecond,
		weight: math.Abs(p.After.PerSecond - p.Before.PerSecond),
	})
}

// New returns the clients that only the after side has.
func (r *Result) New() []Pair { return r.clientsWithout(func(p Pair) int64 { return p.Before.Count }) }

// Gone is the opposite of New.
func (r *Result) Gone() []Pair { return r.clientsWithout(func(p Pair) int64 { return p.After.Count }) }

func (r *Result) clientsWithout(requests func(Pair) int64) []Pair {
	return slices.DeleteFunc(slices.Clone(r.Clients), func(p Pair) bool { return requests(p) > 0 || p.Name == "" || p.Name == traffic.Others })
}
