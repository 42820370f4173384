package compare

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/klogspan/klogspan/internal/traffic"
)

// A change must be large, rest on more than a handful of requests, and be too
// clear for chance. docs/guides/ci.md lists these thresholds for users.
const (
	// leastFactor is a choice: two runs of one load on one machine often differ by
	// half, and seldom by twice.
	leastFactor = 2
	// leastScore is in standard deviations. Chance reaches it once in 16,000 times,
	// so a hundred comparisons of like with like seldom raise an alarm.
	leastScore = 4
	// leastSample is the fewest requests on each side with which a shift can clearly reach that score.
	leastSample = 12
	// leastForRate is more than one start of a controller sends, since those come in bunches.
	leastForRate = 50
	// handful is the most requests that are never a change, whatever befell them.
	handful = 9

	// leastMedianStep is less than a round trip between two zones.
	leastMedianStep = 500 * time.Microsecond
	// leastTailStep is what etcd itself warns of. Shorter pauses come from any
	// garbage collection or busy disk.
	leastTailStep = 100 * time.Millisecond
	// leastShareStep is the error budget of three nines.
	leastShareStep = 0.001
)

// isLarge reports whether two figures differ by leastFactor and by a least step.
func isLarge(a, b, step float64) bool {
	low, high := min(a, b), max(a, b)
	return high >= leastFactor*low && high-low >= step
}

// shareScore says by how many standard deviations hits, out of totals, are shared
// between two sides otherwise than the totals are. It is the likelihood ratio (G)
// test, which unlike Pearson's holds where one side has few hits or none. The
// totals may be seconds, which makes it a test of two rates.
func shareScore(hits, totals [2]float64) float64 {
	var g float64
	for side, n := range hits {
		expected := (hits[0] + hits[1]) * totals[side] / (totals[0] + totals[1])
		if n > 0 {
			g += 2 * n * math.Log(n/expected)
		}
	}
	return math.Sqrt(max(0, g))
}

// proportionScore is shareScore for requests that are either hits or misses.
func proportionScore(hits, totals [2]float64) float64 {
	misses := [2]float64{totals[0] - hits[0], totals[1] - hits[1]}
	return math.Hypot(shareScore(hits, totals), shareScore(misses, totals))
}

// shiftScore says by how many standard deviations one side's latencies are
// above the other's. It is the Mann-Whitney test, which assumes nothing about their shape.
func shiftScore(before, after *traffic.Row) float64 {
	bins := map[int][2]float64{}
	for side, row := range []*traffic.Row{before, after} {
		row.Bins(func(bin int, count int64) {
			counts := bins[bin]
			counts[side] += float64(count)
			bins[bin] = counts
		})
	}
	// wins counts the pairs of requests in which after's is the slower. A tie is half.
	var wins, quicker float64
	for _, bin := range slices.Sorted(maps.Keys(bins)) {
		wins += bins[bin][1] * (quicker + bins[bin][0]/2)
		quicker += bins[bin][0]
	}
	m, n := float64(before.Timed), float64(after.Timed)
	return math.Abs(wins-m*n/2) / math.Sqrt(m*n*(m+n+1)/12)
}

// slowerThan counts a row's requests that took longer than a limit.
func slowerThan(row *traffic.Row, limit time.Duration) float64 {
	var n int64
	row.Bins(func(bin int, count int64) {
		if traffic.BinLatency(bin) > limit {
			n += count
		}
	})
	return float64(n)
}
