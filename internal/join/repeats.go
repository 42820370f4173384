package join

import (
	"encoding/binary"
	"strconv"

	"github.com/klogspan/klogspan/internal/meaning"
	"github.com/klogspan/klogspan/internal/record"
	"github.com/klogspan/klogspan/spans"
)

// generation is the least number of recent pieces among which a repeat is
// recognised. Inputs are merged by time, so the copies in overlapping files
// arrive close together.
const generation = 50_000

// repeats recognises pieces that were seen before.
type repeats struct {
	recent, older map[uint64]struct{}
	pieces        int
	// cut holds the waiting blocks that lack their bottom: another file may have them whole.
	cut map[uint64]*record.Piece
}

// drop reports whether p is a repeat. A whole block takes the place of a cut one.
func (r *repeats) drop(p *record.Piece) bool {
	root := p.Root
	id := binary.BigEndian.Uint64(root.ID[:])
	if earlier := r.cut[id]; earlier != nil && !root.Incomplete {
		earlier.Root, earlier.Marks = root, append(earlier.Marks, p.Marks...)
		delete(r.cut, id)
	}
	if r.has(id) {
		return true
	}
	if r.pieces++; r.recent == nil || r.pieces > generation {
		r.older, r.recent, r.pieces = r.recent, map[uint64]struct{}{}, 0
	}
	r.recent[id] = struct{}{}
	if root.Kind != spans.KindBlock {
		return false
	}
	// A block that lost its top has other IDs, but its number and its END still match.
	number, _ := strconv.ParseUint(root.Value(spans.KeyBlockID).AsString(), 10, 64)
	bottom := number<<33 ^ uint64(root.Duration())
	switch {
	case meaning.Printed(root) == "":
		return r.has(bottom)
	case root.Incomplete:
		if r.cut == nil {
			r.cut = map[uint64]*record.Piece{}
		}
		r.cut[id] = p
	}
	r.recent[bottom] = struct{}{}
	return false
}

func (r *repeats) has(key uint64) bool {
	_, recent := r.recent[key]
	_, older := r.older[key]
	return recent || older
}

func (r *repeats) released(p *record.Piece) { delete(r.cut, binary.BigEndian.Uint64(p.Root.ID[:])) }
