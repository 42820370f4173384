package backlog

import (
	"time"

	"github.com/klogspan/klogspan/converter/internal/record"
)

// order counts the steps in time between neighbouring records.
type order struct {
	lastKey  int64
	lastWall time.Duration
	// hasKeys is true if some record has a sortKey.
	hasKeys bool
	// standAlone is true if no record goes on from the one before it, so that
	// sorting can do no harm.
	standAlone bool
	// leaps counts the falls that are no mere jitter.
	rises, falls, leaps int
}

// jitter is how far lines of one log can be out of order.
const jitter = 2 * time.Second

// observe goes by stamps, and by the lines' own times where stamps are missing
// or alike, as whole seconds are.
func (o *order) observe(r *record.Record) {
	o.standAlone = r.Kind == record.Audit || r.Kind == record.Requests
	var step time.Duration
	if key := sortKey(r); key != 0 {
		if o.hasKeys {
			step = time.Duration(key - o.lastKey)
		}
		o.lastKey, o.hasKeys = key, true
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
	switch {
	case !o.hasKeys:
		return false
	case unordered:
		return o.falls > 0
	case o.standAlone:
		return o.leaps > 0
	}
	return o.leaps >= 3 && o.leaps*10 > o.rises
}

// sortKey returns the instant by which a record can be sorted, or 0. A block's
// lines stay together only by the wrapper's time, which all of them have.
func sortKey(r *record.Record) int64 {
	if r.Stamp != 0 && r.Kind != record.Audit {
		return r.Stamp
	}
	return r.Instant
}
