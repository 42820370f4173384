package join

import (
	"encoding/binary"
	"time"

	"github.com/klogspan/klogspan/converter/internal/record"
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
	// cut holds the waiting pieces that lack their bottom: another file may have them whole.
	cut map[uint64]*record.Piece
}

// drop reports whether p is a repeat. If it goes further than a copy that was
// cut and still waits, it takes that copy's place.
func (r *repeats) drop(p *record.Piece) bool {
	id := binary.BigEndian.Uint64(p.Root.ID[:])
	earlier := r.cut[id]
	if earlier != nil && (!p.CutBottom || size(p.Root) > size(earlier.Root)) {
		earlier.Root, earlier.Resource, earlier.Marks = p.Root, p.Resource, append(earlier.Marks, p.Marks...)
		earlier.Process, earlier.CutBottom = p.Process, p.CutBottom
	}
	// A waiting copy with this ID must not be taken for the mere end of p, which is dropped.
	isRepeat := r.has(id)
	replacedCutCopy := earlier != nil && !earlier.CutTop
	if p.Alias != 0 && !p.CutTop && (!isRepeat || replacedCutCopy) {
		r.remember(p.Alias)
	}
	if isRepeat || r.isEndOfAnother(p) {
		return true
	}
	r.pieces++
	if r.pieces > generation {
		clear(r.older)
		r.older, r.recent, r.pieces = r.recent, r.older, 0
	}
	r.remember(id)
	if p.CutBottom {
		if r.cut == nil {
			r.cut = map[uint64]*record.Piece{}
		}
		r.cut[id] = p
	}
	return false
}

// size tells which of two copies that were both cut has more.
func size(root *spans.Span) time.Duration { return root.Duration() + time.Duration(len(root.Children)) }

// isEndOfAnother reports whether p lost its top, and was seen whole elsewhere.
func (r *repeats) isEndOfAnother(p *record.Piece) bool { return p.CutTop && r.has(p.Alias) }

func (r *repeats) remember(key uint64) {
	if r.recent == nil {
		r.recent = map[uint64]struct{}{}
	}
	r.recent[key] = struct{}{}
}

func (r *repeats) has(key uint64) bool {
	_, found := r.recent[key]
	if !found {
		_, found = r.older[key]
	}
	return found
}

func (r *repeats) released(p *record.Piece) { delete(r.cut, binary.BigEndian.Uint64(p.Root.ID[:])) }
