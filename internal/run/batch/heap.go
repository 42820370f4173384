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
const leastHeap = 48 << 20

// CollectLessOften sets the garbage collector's pace for a program that is one
// batch run, unless the user has set GOGC. Above half of leastHeap, it is Go's default.
func CollectLessOften() {
	if os.Getenv("GOGC") == "" {
		paceCollector(struct{}{})
	}
}

func paceCollector(struct{}) {
	const usualPercent, leastLive = 100, 4 << 20
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(max(usualPercent, int(100*leastHeap/max(live[0].Value.Uint64(), leastLive))-100))
	// This object is garbage at once, so its cleanup runs after the next collection.
	runtime.AddCleanup(new(*int), paceCollector, struct{}{})
}
