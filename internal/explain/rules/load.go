package rules

import (
	"iter"
	"net/http"
	"slices"
	"time"

	"github.com/klogspan/klogspan/internal/explain/facts"
	"github.com/klogspan/klogspan/internal/explain/internal/list"
	"github.com/klogspan/klogspan/internal/explain/internal/period"
	"github.com/klogspan/klogspan/internal/traffic"
)

// A Cell counts the requests of one kind that one server finished in one bucket of time.
type Cell struct {
	period.Period
	traffic.Cell
	Log *facts.Process
}

// Always is the period that sets no limit.
var Always period.Period

// Cells yields this cluster's traffic in a period, oldest first.
func (s *Scene) Cells(at period.Period) iter.Seq[Cell] {
	return s.own(s.Traffic.Cells(period.Clock(at.From), period.Clock(at.To)))
}

// totals is like Cells, but keeps only the status, and single seconds for longer.
func (s *Scene) totals(at period.Period) iter.Seq[Cell] {
	return s.own(s.Traffic.Totals(period.Clock(at.From), period.Clock(at.To)))
}

func (s *Scene) own(cells iter.Seq[traffic.Cell]) iter.Seq[Cell] {
	return func(yield func(Cell) bool) {
		for c := range cells {
			log := s.byNumber[c.Process]
			if log != nil && !yield(Cell{period.Between(c.Start, c.Start.Add(c.Width)), c, log}) {
				return
			}
		}
	}
}

// Counts are figures about all requests, the quick ones too.
type Counts struct {
	// Failed counts the statuses from 500, and Throttled 429.
	Requests, Slow, Failed, Throttled int64
}

// Plus returns the sum of two counts.
func (n Counts) Plus(m Counts) Counts {
	return Counts{n.Requests + m.Requests, n.Slow + m.Slow, n.Failed + m.Failed, n.Throttled + m.Throttled}
}

// Count adds up the requests that ended in a period, or all of them if it is
// zero. With servers, it counts only theirs.
func (s *Scene) Count(at period.Period, servers ...facts.Program) Counts {
	var n Counts
	for c := range s.totals(at) {
		if len(servers) > 0 && !slices.Contains(servers, c.Log.Program) {
			continue
		}
		n.Requests += c.Count
		n.Slow += c.Slow
		switch {
		case c.Status >= http.StatusInternalServerError:
			n.Failed += c.Count
		case c.Status == http.StatusTooManyRequests:
			n.Throttled += c.Count
		}
	}
	return n
}

// FailedProbes counts the health checks that failed, as they do while a server starts.
func (s *Scene) FailedProbes() int64 {
	var n int64
	for c := range s.Cells(Always) {
		if c.Status >= http.StatusInternalServerError && c.isProbe() {
			n += c.Count
		}
	}
	return n
}

func requestsIn(cells []Cell) int64 { return list.Total(cells, func(c Cell) int64 { return c.Count }) }

func (c Cell) kind() string { return facts.Plain(c.Verb + " " + c.Resource) }

// IsWrite reports whether the requests change something.
func (c Cell) IsWrite() bool {
	return c.Verb != "GET" && c.Verb != "LIST" && !c.LongRunning && c.Verb != "WATCH"
}

func (c Cell) isProbe() bool {
	return c.Resource == "/healthz" || c.Resource == "/livez" || c.Resource == "/readyz"
}

// perSecond returns a rate. A period shorter than a bucket counts as one.
func perSecond(count int64, over time.Duration) float64 {
	return float64(count) / max(over, time.Second).Seconds()
}
