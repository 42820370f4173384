package once

import (
	"time"

	"github.com/klogspan/klogspan/converter/internal/reader/request"
	"github.com/klogspan/klogspan/spans"
)

// A kind is shared by the requests that make one row of a tally.
type kind struct {
	*spans.RequestKind
	log *Log
	// lacksIDs is true if its lines have no audit IDs.
	lacksIDs bool
	// levels holds the same kind at each priority level that httplog has shown for it.
	levels []*kind

	// While a batch is being handed out, these count its requests of this kind.
	count, timed int
	latencies    []time.Duration
}

func (k *kind) withLevel(level string) *kind {
	if level == k.PriorityLevel {
		return k
	}
	for _, known := range k.levels {
		if known.PriorityLevel == level {
			return known
		}
	}
	variant := &kind{RequestKind: new(*k.RequestKind), log: k.log}
	variant.PriorityLevel = level
	k.levels = append(k.levels, variant)
	return variant
}

func (r *heldRequest) isTimed() bool { return r.took != request.Untimed && !r.kind.LongRunning }

// handOut emits a batch as one tally for each log that its requests now belong to.
func (w *Window) handOut(b *heldBatch) {
	if !b.isOut {
		for _, t := range tallies(b, w.countByKind(b)) {
			w.Emit(t)
		}
	}
	b.isOut = true
	b.HandedOut()
}

// countByKind drops the requests that are not wanted, and returns the kinds of the rest.
func (w *Window) countByKind(b *heldBatch) []*kind {
	kinds := make([]*kind, 0, len(b.kinds))
	side := b.Log.side()
	for i := range b.requests {
		r := &b.requests[i]
		if r.kind == nil {
			continue
		}
		isAudited := r.kind.lacksIDs && side == inHTTPLog && w.isAudited(r.kind)
		if isAudited || !b.covers(r.ended[side]) {
			r.kind = nil
			continue
		}
		if r.kind.count == 0 {
			kinds = append(kinds, r.kind)
		}
		r.kind.count++
		if r.isTimed() {
			r.kind.timed++
		}
	}
	return kinds
}

func (b *Batch) covers(ended int64) bool {
	isEarly := !b.Since.IsZero() && time.Unix(0, ended).Before(b.Since)
	isLate := !b.Until.IsZero() && time.Unix(0, ended).After(b.Until)
	return !isEarly && !isLate
}

func tallies(b *heldBatch, kinds []*kind) []*spans.Tally {
	room := make([]time.Duration, len(b.requests))
	for _, k := range kinds {
		k.latencies, room = room[:0:k.timed], room[k.timed:]
	}
	for i := range b.requests {
		r := &b.requests[i]
		if r.kind != nil && r.isTimed() {
			r.kind.latencies = append(r.kind.latencies, r.took)
		}
	}
	var all []*spans.Tally
	for i, k := range kinds {
		t := tallyOf(all, k.log.Process)
		if t == nil {
			t = &spans.Tally{Process: k.log.Process, Resource: k.log.Resource, Kind: k.log.Kind, Second: b.Second}
			t.Rows = make([]spans.TallyRow, 0, len(kinds)-i)
			all = append(all, t)
		}
		t.Rows = append(t.Rows, spans.TallyRow{RequestKind: *k.RequestKind, Count: k.count, Latencies: k.latencies})
		k.count, k.timed, k.latencies = 0, 0, nil
	}
	return all
}

func tallyOf(tallies []*spans.Tally, process int) *spans.Tally {
	for _, t := range tallies {
		if t.Process == process {
			return t
		}
	}
	return nil
}
