package compare

import (
	"maps"
	"math"
	"slices"
	"time"
)

// A Startup holds the lengths of the phases that one start of an apiserver
// finished, by name. If it became ready, the whole is among them as wholeStartup.
type Startup map[string]time.Duration

// wholeStartup names the sum of the phases.
const wholeStartup = "total"

// Logs hold a start or two, which is too few for statistics. So every start on
// one side must differ from every start on the other.
const (
	// Caches are polled ten times a second and readiness once, so less is rounding.
	leastStartupStep = time.Second
	// kubeadm's probes run every 10 s, so a start that is this much longer is seen to be.
	leastStartupRegression = 10 * time.Second
)

func (r *Result) compareStartups(before, after []Startup) {
	was, is := byPhase(before), byPhase(after)
	for _, phase := range slices.Sorted(maps.Keys(is)) {
		a, b := was[phase], is[phase]
		if len(a) == 0 {
			continue
		}
		r.Comparable = true
		// These are the two lengths that are closest, if the sides do not overlap.
		low, high := a[len(a)-1], b[0]
		if high < low {
			low, high = b[len(b)-1], a[0]
		}
		if high < low || !isLarge(low, high, milliseconds(leastStartupStep)) {
			continue
		}
		c := Change{Of: OfStartup, Name: phase, Measure: StartupLength, Verdict: Changed, Before: a[len(a)/2], After: b[len(b)/2]}
		if high-low >= milliseconds(leastStartupRegression) {
			c.Verdict = byDirection(c.Before, c.After)
		}
		c.weight = math.Abs(c.After - c.Before)
		r.Changes = append(r.Changes, c)
	}
}

// byPhase returns each phase's lengths in milliseconds, shortest first.
func byPhase(startups []Startup) map[string][]float64 {
	lengths := map[string][]float64{}
	for _, s := range startups {
		for phase, length := range s {
			lengths[phase] = append(lengths[phase], milliseconds(length))
		}
	}
	for _, list := range lengths {
		slices.Sort(list)
	}
	return lengths
}
