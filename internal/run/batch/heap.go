package batch

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// leastHeap is how far the heap may grow between collections, however little of
// it is live. A run makes spans quickly and keeps few, so by Go's default it
// would collect every 10 MB.
const leastHeap = 64 << 20

// mostHeadroom is how far a large heap may grow between collections. That is mostly
// facts that will stay, so Go's doubling would waste the most when memory is shortest.
const mostHeadroom = 48 << 20

// CollectLessOften sets the garbage collector's pace for a program that is one
// batch run, unless the user has set GOGC.
func CollectLessOften() {
	if os.Getenv("GOGC") == "" {
		paceCollector(struct{}{})
	}
}

func paceCollector(struct{}) {
	const leastLive, leastPercent = 4 << 20, 30
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	live := max(int64(sample[0].Value.Uint64()), leastLive)
	headroom := min(max(live, leastHeap-live), mostHeadroom)
	debug.SetGCPercent(max(leastPercent, int(100*headroom/live)))
	// This object is garbage at once, so its cleanup runs after the next collection.
	runtime.AddCleanup(new(*int), paceCollector, struct{}{})
}
