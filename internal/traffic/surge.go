package traffic

import (
	"slices"
	"time"
)

// A Surge is the stretch of time around the peak in which the rate was far above
// the usual. It describes the traffic, and does not say that it did harm.
type Surge struct {
	Start, End time.Time
	// PerSecond is its mean rate, and Usual the lower quartile of all the time.
	PerSecond, Usual float64
	// Client sent the largest Share of its requests.
	Client string
	Share  float64
}

const (
	// A surge has this many times the usual rate. Less is the ebb and flow of
	// controllers, whose timers bunch their requests.
	surgeFactor = 4
	// It averages more than client-go lets an untuned client send in a burst, which is 10,
	// and outlasts the second or two in which informers load.
	leastSurgeRate, shortestSurge = 20, 5 * time.Second
	// It goes on through a dip as long as this, since a flood stalls its own requests.
	longestDip = 3
	surgeSteps = 600
)

// FindSurge returns the surge of the requests that pass a query's filters, or nil.
func FindSurge(s *Store, q Query) *Surge {
	series := NewSeries(s, q, surgeSteps)
	var rates []float64
	for _, p := range series.Points {
		if p.PerSecond > 0 {
			rates = append(rates, p.PerSecond)
		}
	}
	if len(rates) == 0 {
		return nil
	}
	// The median would be the surge's own rate where logs were saved just around it.
	slices.Sort(rates)
	usual := rates[len(rates)/4]

	first, last := largestRun(series.Points, max(surgeFactor*usual, leastSurgeRate))
	if time.Duration(last-first)*series.Step < shortestSurge {
		return nil
	}
	q.Start, q.End = series.TimeOf(first), series.TimeOf(last)
	q.By, q.Sort, q.Limit = []Key{Client}, "", 1
	clients := NewTable(s, q)
	if len(clients.Rows) == 0 {
		return nil
	}
	sender := clients.Rows[0]
	return &Surge{
		Start: clients.Start, End: clients.End, PerSecond: clients.Total.PerSecond, Usual: usual,
		Client: sender.Values[0], Share: float64(sender.Count) / float64(clients.Total.Count),
	}
}

// largestRun returns the steps from first up to last that hold most requests
// while their rate stays above a level.
func largestRun(points []Point, level float64) (first, last int) {
	var most, sum float64
	from, to := 0, 0
	for i, p := range points {
		if p.PerSecond < level {
			continue
		}
		if sum == 0 || i-to > longestDip {
			from, sum = i, 0
		}
		to, sum = i+1, sum+p.PerSecond
		if sum > most {
			first, last, most = from, to, sum
		}
	}
	return first, last
}

// Commonest returns the value of a key that most of a query's requests have, and their share.
func Commonest(s *Store, q Query, key Key) (value string, share float64) {
	q.By, q.Sort, q.Limit = []Key{key}, "", 1
	t := NewTable(s, q)
	if len(t.Rows) == 0 {
		return "", 0
	}
	return t.Rows[0].Values[0], float64(t.Rows[0].Count) / float64(t.Total.Count)
}
