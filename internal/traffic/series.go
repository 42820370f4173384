package traffic

import (
	"slices"
	"time"
)

// A Series cuts the time of some requests into equal steps.
type Series struct {
	Start  time.Time
	Step   time.Duration
	Points []Point
}

// A Point holds one step's figures. A bucket that is wider than a step is spread
// evenly over its steps.
type Point struct {
	PerSecond float64
	// Errors is the rate of 5xx, 429, 401 and 403.
	Errors float64
	P99    time.Duration
}

// NewSeries follows the requests that pass a query's filters through time, in at
// most the given number of steps. A step is a whole number of seconds.
func NewSeries(s *Store, q Query, steps int) Series {
	start, end := s.rangeWithin(q.Start, q.End)
	seconds := max(1, int(end.Sub(start)/time.Second))
	perStep := (seconds + steps - 1) / steps
	series := Series{Start: start, Step: time.Duration(perStep) * time.Second, Points: make([]Point, (seconds+perStep-1)/perStep)}

	cells := s.Cells(q.Start, q.End)
	needsKinds := slices.ContainsFunc(q.Where, func(f Filter) bool { return f.Key != Server && f.Key != Status })
	if !needsKinds {
		cells = s.Totals(start, end)
	}
	sums := make([]Summary, len(series.Points))
	passes := cached(&q, func(Cell) bool { return true })
	for c := range cells {
		if !passes(c) {
			continue
		}
		from := int(c.Start.Sub(start) / time.Second)
		to := from + int(c.Width/time.Second)
		for i := max(0, from/perStep); i < len(sums) && i*perStep < to; i++ {
			stepEnd := min((i+1)*perStep, seconds)
			overlap := min(to, stepEnd) - max(from, i*perStep)
			rate := float64(c.Count) / c.Width.Seconds() * float64(overlap) / float64(stepEnd-i*perStep)
			series.Points[i].PerSecond += rate
			if IsError(c.Status) {
				series.Points[i].Errors += rate
			}
			sums[i].Add(c)
		}
	}
	for i := range sums {
		series.Points[i].P99 = sums[i].Quantile(0.99)
	}
	return series
}

// TimeOf returns the start of a step.
func (s Series) TimeOf(step int) time.Time { return s.Start.Add(time.Duration(step) * s.Step) }
