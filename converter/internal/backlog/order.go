package backlog

import (
	"time"

	"github.com/klogspan/klogspan/converter/internal/record"
)

// order counts the steps in time between neighbouring records.
type order struct {
	lastKey  int64
	lastWall time.Duration
	// stamped is true if there are keys, and audit if each line is an event of its own.
	stamped, audit bool
	// leaps counts the falls that are no mere jitter.
	rises, falls, leaps int
}

// jitter is how far lines of one log can be out of order.
const jitter = 2 * time.Second

// observe goes by stamps, and by the lines' own times where stamps are missing
// or alike, as whole seconds are.
func (o *order) observe(r *record.Record) {
	o.audit = r.Kind == record.Audit
	var step time.Duration
	if key := sortKey(r); key != 0 {
		if o.stamped {
			step = time.Duration(key - o.lastKey)
		}
		o.lastKey, o.stamped = key, true
	}
	if !r.Wall.IsZero() {
		wall := r.Wall.SinceNewYear()
		if step == 0 && o.lastWall != 0 {
			step = wall - o.lastWall
		}
		o.lastWall = wall
	}
	switch {
	case step > 0:
		o.rises++
	case step < 0:
		o.falls++
	}
	if step < -jitter {
		o.leaps++
	}
}

func (o *order) newestFirst() bool { return o.falls >= 2 && o.falls > 2*o.rises }

// shuffled tells rows in no order from a few logs pasted one after another,
// which must stay apart.
func (o *order) shuffled(unordered bool) bool {
	return o.stamped && (unordered && o.falls > 0 || o.audit && o.leaps > 0 || o.leaps >= 3 && o.leaps*10 > o.rises)
}

// sortKey returns the instant by which a record can be sorted, or 0. A block's
// lines stay together only by the wrapper's time, which all of them have.
func sortKey(r *record.Record) int64 {
	if r.Stamp != 0 && r.Kind != record.Audit {
		return r.Stamp
	}
	return r.Instant
}
