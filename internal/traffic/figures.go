package traffic

import (
	"math"
	"net/http"
	"slices"
	"time"

	"github.com/DataDog/sketches-go/ddsketch/mapping"
	"github.com/DataDog/sketches-go/ddsketch/store"

	"github.com/klogspan/klogspan/internal/k8s"
)

// Figures are the exact numbers about some requests.
type Figures struct {
	Count int64
	// Timed counts those that have a latency, which watches do not. The rest is about them.
	Timed int64
	// Slow counts those that took 500 ms or more, the apiserver's own threshold for a trace.
	Slow     int64
	Sum, Max time.Duration
}

// Merge adds other's requests to f.
func (f *Figures) Merge(other Figures) {
	f.Count += other.Count
	f.Timed += other.Timed
	f.Slow += other.Slow
	f.Sum += other.Sum
	f.Max = max(f.Max, other.Max)
}

func (f *Figures) addLatency(took time.Duration) {
	f.Timed++
	f.Sum += took
	f.Max = max(f.Max, took)
	if took >= k8s.BlockThreshold {
		f.Slow++
	}
}

// A Summary adds up cells. The zero value is empty and ready to use.
type Summary struct {
	Figures
	// Failed counts the status codes from 500, Throttled 429, and Denied 401 and 403.
	Failed, Throttled, Denied int64

	latencies latencies
}

// Add counts a cell.
func (s *Summary) Add(c Cell) {
	s.Merge(c.Figures)
	switch {
	case c.Status >= http.StatusInternalServerError:
		s.Failed += c.Count
	case c.Status == http.StatusTooManyRequests:
		s.Throttled += c.Count
	case c.Status == http.StatusUnauthorized, c.Status == http.StatusForbidden:
		s.Denied += c.Count
	}
	s.latencies.merge(c.latencies)
}

// IsError reports whether a status counts as Failed, Throttled or Denied. Other
// refusals, such as 404 and 409, are part of how controllers work.
func IsError(status int) bool {
	isDenied := status == http.StatusUnauthorized || status == http.StatusForbidden
	return status >= http.StatusInternalServerError || status == http.StatusTooManyRequests || isDenied
}

// Bins is like Cell.Bins.
func (s *Summary) Bins(visit func(bin int, count int64)) { s.latencies.each(visit) }

// Quantile returns, within 1%, the least latency that the given share of the
// timed requests did not exceed. It returns 0 if none was timed.
func (s *Summary) Quantile(share float64) time.Duration {
	return s.AtRank(int64(math.Ceil(share * float64(s.Timed))))
}

// AtRank returns, within 1%, the latency of the rank-th quickest request, counted from 1.
func (s *Summary) AtRank(rank int64) time.Duration {
	if rank >= s.Timed {
		return s.Max
	}
	bin := s.latencies.binAtRank(max(rank, 1) - 1)
	return min(BinLatency(bin), s.Max)
}

// Bins passes each bin of a cell's latencies, and the number of requests in it,
// to visit. A bin may come more than once.
func (c Cell) Bins(visit func(bin int, count int64)) { c.latencies.each(visit) }

// BinLatency returns the latency that a bin stands for. Each is about 2% more than the last.
func BinLatency(bin int) time.Duration { return time.Duration(binning.Value(bin)) }

// binning is DDSketch's way of sorting nanoseconds into bins. Its accuracy
// leaves room for rounding within the promised 1%.
var binning, _ = mapping.NewCubicallyInterpolatedMapping(0.009) // fails only outside 0 to 1

// latencies is a DDSketch that starts small. Most cells hold a few requests,
// and a list of their bins takes less memory than a count for every bin.
type latencies struct {
	few  []int16
	many *store.DenseStore
}

// longestList is where the list outgrows a dense store that spans a factor of ten.
const longestList = 512

func (l *latencies) add(took time.Duration) {
	l.few = append(l.few, int16(binning.Index(float64(max(took, time.Microsecond)))))
}

func (l *latencies) merge(other *latencies) {
	if l.many == nil && other.many == nil && len(l.few)+len(other.few) <= longestList {
		l.few = append(l.few, other.few...)
		return
	}
	l.makeDense()
	for _, bin := range other.few {
		l.many.Add(int(bin))
	}
	if other.many != nil {
		l.many.MergeWith(other.many)
	}
}

func (l *latencies) makeDense() {
	if l.many != nil {
		return
	}
	l.many = store.NewDenseStore()
	for _, bin := range l.few {
		l.many.Add(int(bin))
	}
	l.few = nil
}

func (l *latencies) each(visit func(bin int, count int64)) {
	for _, bin := range l.few {
		visit(int(bin), 1)
	}
	if l.many != nil {
		l.many.ForEach(func(bin int, count float64) (stop bool) {
			visit(bin, int64(count))
			return false
		})
	}
}

// binAtRank counts ranks from 0.
func (l *latencies) binAtRank(rank int64) int {
	if l.many != nil {
		return l.many.KeyAtRank(float64(rank))
	}
	slices.Sort(l.few)
	return int(l.few[rank])
}

// size estimates the bytes that l takes outside its cell.
func (l *latencies) size() int {
	if l.many == nil {
		return 2 * cap(l.few)
	}
	const spare = 640               // the store itself, and the bins that it adds ahead of need
	lowest, _ := l.many.MinIndex()  // fails only if empty
	highest, _ := l.many.MaxIndex() // likewise
	return spare + 8*(highest-lowest)
}
