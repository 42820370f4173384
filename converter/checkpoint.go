package converter

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/klogspan/klogspan/converter/internal/envelope"
	"github.com/klogspan/klogspan/converter/internal/process"
	"github.com/klogspan/klogspan/converter/internal/record"
	"github.com/klogspan/klogspan/converter/internal/sift"
)

// doc.go explains checkpoints in steps.

// stateVersion changes only together with a migration from every earlier one.
const stateVersion = 1

// stored is the form of Checkpoint.State.
type stored struct {
	Version  int            `json:"version"`
	Lines    int64          `json:"lines,omitempty"`
	Envelope envelope.State `json:"envelope,omitzero"`
	Lanes    []storedLane   `json:"streams,omitempty"`

	position envelope.Position
}

type storedLane struct {
	Writer envelope.Writer `json:"writer,omitzero"`
	Family sift.Family     `json:"family"`
	Learnt process.State   `json:"learnt,omitzero"`
	// Server, on an audit log, names the apiserver's log.
	Server laneName `json:"server,omitzero"`
	// Through is the last line of this input that was converted, and Open holds
	// the first lines of what had not been handed out.
	Through *record.Place  `json:"through,omitempty"`
	Open    []record.Place `json:"open,omitempty"`
	// Counted is the last line of this input whose request went out in a tally.
	Counted *record.Place `json:"counted,omitempty"`
}

type laneName struct {
	Log    string `json:"log"`
	Writer string `json:"writer,omitempty"`
}

func (l *lane) name() laneName { return laneName{l.log.name, l.key.writer} }

func (s *storedLane) key() laneKey { return laneKey{s.Writer.Key, s.Family} }

// covers reports whether whatever begins at a place has been handed out.
func (s *storedLane) covers(place record.Place) bool {
	if s.Through == nil || place.Compare(*s.Through) > 0 {
		return false
	}
	_, open := slices.BinarySearchFunc(s.Open, place, record.Place.Compare)
	return !open
}

func readCheckpoint(src Source) (stored, error) {
	var s stored
	if src.Resume == nil {
		return s, nil
	}
	if len(src.Resume.State) > 0 {
		if err := json.Unmarshal(src.Resume.State, &s); err != nil {
			return s, fmt.Errorf("the checkpoint of %s is damaged: %w", src.Name, err)
		}
		if s.Version != stateVersion {
			return s, fmt.Errorf("the checkpoint of %s has version %d, and this release reads version %d", src.Name, s.Version, stateVersion)
		}
	}
	// The first release also counted offsets in UTF-8 that has a byte order mark.
	s.Envelope.KeepOffsets = slices.ContainsFunc(s.Lanes, func(lane storedLane) bool {
		return lane.Through != nil && lane.Through.Offset > 0
	})
	s.position = envelope.Position{Offset: src.Resume.Offset, Lines: s.Lines}
	return s, nil
}

// recall restores the lanes of a resumed input. Each input of a log stores
// them all, and the latest knows most.
func (c *Converter) recall(in *Input) {
	for _, s := range in.resumed {
		l := c.laneOf(in, &s.Writer, s.Family)
		if l.current == nil && !s.Learnt.Clock.Latest.Before(l.process.Clock.Learnt.Latest) {
			l.process.Restore(s.Learnt)
			l.server = s.Server
		}
	}
}

// Checkpoint returns the place from which another Converter would hand out
// every trace of this input that this one has not. Store the checkpoints of all
// inputs together, with no Write or Flush between them.
func (in *Input) Checkpoint() Checkpoint {
	c := in.c
	c.mu.Lock()
	defer c.mu.Unlock()
	c.attach(in)
	state := stored{Version: stateVersion, Envelope: in.learnt, position: in.restart}
	if !in.closed() {
		state.Envelope, state.position = in.decoder.State(), in.decoder.Restart()
	}
	done := in.closed()
	lanes := map[laneKey]storedLane{}
	for _, s := range in.resumed {
		lanes[s.key()] = s
	}
	for key, l := range in.log.lanes {
		s := lanes[key]
		s.Writer, s.Family, s.Learnt, s.Server = l.writer, key.family, l.process.State(), l.server
		lanes[key] = s
	}
	for _, p := range in.parts {
		s := lanes[p.lane.key]
		if needed := p.progress(&s); needed != nil {
			done = false
			if needed.Offset < state.position.Offset {
				state.position = envelope.Position{Offset: needed.Offset, Lines: needed.Lines}
			}
		}
		lanes[p.lane.key] = s
	}
	state.Lines = state.position.Lines
	state.Lanes = slices.SortedFunc(maps.Values(lanes), func(a, b storedLane) int {
		return cmp.Or(cmp.Compare(a.Writer.Key, b.Writer.Key), cmp.Compare(a.Family, b.Family))
	})
	text, err := json.Marshal(state)
	if err != nil {
		text = nil // only a time past the year 9999; reading again from Offset loses nothing
	}
	return Checkpoint{Offset: state.position.Offset, Done: done, State: text}
}

// progress records in s how far the part has got. It returns the first place
// that a restart would need, or nil.
func (p *part) progress(s *storedLane) (needed *record.Place) {
	need := func(place record.Place) {
		if needed == nil || place.Compare(*needed) < 0 {
			needed = &place
		}
	}
	if !p.Queue.Empty() {
		need(*cmp.Or(p.reread, p.resumePlace()))
	}
	// What the last run left open, and this one has not reached yet, still is.
	s.Open = slices.DeleteFunc(slices.Clone(p.replay.Open), func(open record.Place) bool {
		return p.read != nil && open.Compare(*p.read) <= 0
	})
	if p.read != nil && (s.Through == nil || p.read.Compare(*s.Through) > 0) {
		s.Through = p.read
	}
	hold := func(m record.Mark) {
		switch {
		case m.Part == p.id:
			need(m.Place)
			if !m.Replayed {
				s.Open = append(s.Open, m.Place)
			}
		case m.Lane == p.lane.id && m.Part < p.id: // it may go on in this input
			need(p.in.firstPlace())
		}
	}
	s.Counted = cmp.Or(p.feed.counted, s.Counted)
	p.feed.needs(need)
	p.lane.process.Held(hold)
	p.in.c.joiner.Held(hold)
	slices.SortFunc(s.Open, record.Place.Compare)
	s.Open = slices.Compact(s.Open)
	return needed
}
