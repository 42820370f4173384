package traffic

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/klogspan/klogspan/spans"
)

// widths are the lengths that a bucket can have, in seconds. Each divides the
// next, so buckets merge without being cut. The last is about three years.
var widths = [...]int64{1, 5, 15, 60, 300, 900, 3600, 6 * 3600, 86400, 8 * 86400, 64 * 86400, 1024 * 86400}

// Widths returns the lengths that a bucket can have, shortest first.
func Widths() []time.Duration {
	list := make([]time.Duration, len(widths))
	for i, seconds := range widths {
		list[i] = time.Duration(seconds) * time.Second
	}
	return list
}

// A timeline is a series of buckets that get wider with age.
type timeline struct {
	keys    keyTable
	buckets []*bucket // oldest first
	// widenedUntil[i] is the second before which buckets are at least widths[i]
	// wide, or 0 if none is.
	widenedUntil [len(widths)]int64
	size         int // in bytes, of all buckets
}

type bucket struct {
	start int64  // in Unix time
	level int    // its place in widths
	cells []cell // by rising key
}

type cell struct {
	key int32 // its place in the keyTable
	Figures
	latencies latencies
}

// The bytes that a bucket and a cell take, without what they point to.
const bucketSize, cellSize = 56, 80

func (b *bucket) end() int64 { return b.start + widths[b.level] }

func (b *bucket) size() int {
	size := bucketSize + cellSize*cap(b.cells)
	for i := range b.cells {
		size += b.cells[i].latencies.size()
	}
	return size
}

// set makes c hold one row of a tally, and reuses c's memory.
func (c *cell) set(row *spans.TallyRow) {
	c.Figures, c.latencies.few = Figures{Count: int64(max(row.Count, len(row.Latencies), 1))}, c.latencies.few[:0]
	for _, took := range row.Latencies {
		c.addLatency(took)
		c.latencies.add(took)
	}
}

func (c *cell) merge(other *cell) {
	c.Merge(other.Figures)
	c.latencies.merge(&other.latencies)
}

func (t *timeline) add(second int64, k key, requests *cell) {
	b, id := t.bucketAt(second), t.keys.idOf(k)
	i := sort.Search(len(b.cells), func(i int) bool { return b.cells[i].key >= id })
	if i == len(b.cells) || b.cells[i].key != id {
		room := cap(b.cells)
		if len(b.cells) == room { // append would double it, and most buckets are nearly done
			b.cells = append(make([]cell, 0, room+room/4+4), b.cells...)
		}
		b.cells = slices.Insert(b.cells, i, cell{key: id})
		t.size += cellSize * (cap(b.cells) - room)
	}
	c := &b.cells[i]
	t.size -= c.latencies.size()
	c.merge(requests)
	t.size += c.latencies.size()
}

// makeRoom spares a new bucket from growing a cell at a time.
func (t *timeline) makeRoom(second int64, cells int) {
	b := t.bucketAt(second)
	if b.cells == nil {
		b.cells = make([]cell, 0, cells)
		t.size += cellSize * cells
	}
}

// bucketAt returns the bucket that holds a second, and makes it if need be.
func (t *timeline) bucketAt(second int64) *bucket {
	n := len(t.buckets)
	if n > 0 && t.buckets[n-1].start == second {
		return t.buckets[n-1]
	}
	i := t.firstEndingAfter(second)
	if i < len(t.buckets) && t.buckets[i].start <= second {
		return t.buckets[i]
	}
	level := t.levelAt(second)
	b := &bucket{start: roundDown(second, level), level: level}
	t.buckets = slices.Insert(t.buckets, i, b)
	t.size += bucketSize
	return b
}

func (t *timeline) firstEndingAfter(second int64) int {
	return sort.Search(len(t.buckets), func(i int) bool { return t.buckets[i].end() > second })
}

func (t *timeline) levelAt(second int64) int {
	for level := len(widths) - 1; level > 0; level-- {
		until := t.widenedUntil[level]
		if until != 0 && second < until {
			return level
		}
	}
	return 0
}

func roundDown(second int64, level int) int64 {
	width := widths[level]
	return second - (second%width+width)%width
}

// shrink brings the timeline within its limits, and reports whether that took
// folding names. It frees a quarter of the budget, so that it is seldom needed.
func (t *timeline) shrink(budget int, shareOfKinds float64) (folded bool) {
	for t.keys.full(shareOfKinds) && t.fold() {
		folded = true
	}
	if t.size <= budget {
		return folded
	}
	for t.size > budget*3/4 {
		if t.widen() {
			continue
		}
		if !t.fold() {
			break
		}
		folded = true
	}
	return folded
}

// widen finds the width whose buckets take most memory, and merges the older
// half of them into the next width. So each width gets a like share. It reports
// whether any bucket could be widened.
func (t *timeline) widen() bool {
	var sizes [len(widths)]int
	for _, b := range t.buckets {
		sizes[b.level] += b.size()
	}
	candidates := sizes[:len(widths)-1]
	level := slices.Index(candidates, slices.Max(candidates))
	if sizes[level] == 0 || len(t.buckets) == 1 {
		return false
	}
	passed := 0
	for _, b := range t.buckets {
		if b.level == level && passed <= sizes[level]/2 {
			passed += b.size()
			t.widenedUntil[level+1] = roundDown(b.start, level+1) + widths[level+1]
		}
	}

	var merged, changed []*bucket
	for _, b := range t.buckets {
		level := t.levelAt(b.start)
		start := roundDown(b.start, level)
		n := len(merged)
		if n > 0 && merged[n-1].start == start {
			merged[n-1].cells = append(merged[n-1].cells, b.cells...)
			b.cells = nil
			changed = append(changed, merged[n-1])
		} else {
			b.start, b.level = start, level
			merged = append(merged, b)
		}
	}
	for _, b := range slices.Compact(changed) {
		b.combine()
	}
	t.buckets = merged
	t.measure()
	return true
}

// combine sorts the cells, and makes one of those that share a key.
func (b *bucket) combine() {
	slices.SortFunc(b.cells, func(x, y cell) int { return cmp.Compare(x.key, y.key) })
	kept := b.cells[:0]
	for i := range b.cells {
		n := len(kept)
		if n > 0 && kept[n-1].key == b.cells[i].key {
			kept[n-1].merge(&b.cells[i])
		} else {
			kept = append(kept, b.cells[i])
		}
	}
	b.cells = slices.Clone(kept)
}

func (t *timeline) measure() {
	t.size = 0
	for _, b := range t.buckets {
		t.size += b.size()
	}
}

func (t *timeline) forget(before int64) {
	n := t.firstEndingAfter(before)
	if n == 0 {
		return
	}
	t.buckets = slices.Delete(t.buckets, 0, n)
	t.measure()
	counts := t.countsByKey()
	if unused := len(counts) - countPositive(counts); unused > len(counts)/4 {
		t.rekey(counts, func(k *key) *key { return k })
	}
}

func countPositive(counts []int64) int {
	n := 0
	for _, count := range counts {
		if count > 0 {
			n++
		}
	}
	return n
}

func (t *timeline) countsByKey() []int64 {
	counts := make([]int64, len(t.keys.list))
	for _, b := range t.buckets {
		for i := range b.cells {
			counts[b.cells[i].key] += b.cells[i].Count
		}
	}
	return counts
}

// rekey passes each key that has requests through change, and drops the others.
func (t *timeline) rekey(counts []int64, change func(*key) *key) {
	old := t.keys.list
	clear(t.keys.ids)
	t.keys = keyTable{ids: t.keys.ids}
	ids := make([]int32, len(old))
	for id, k := range old {
		if counts[id] == 0 {
			continue
		}
		k = change(k)
		known, hash := t.keys.find(k)
		if known < 0 {
			known = t.keys.enter(k, hash)
		}
		ids[id] = known
	}
	for _, b := range t.buckets {
		for i := range b.cells {
			b.cells[i].key = ids[b.cells[i].key]
		}
		b.combine()
	}
	t.measure()
}
