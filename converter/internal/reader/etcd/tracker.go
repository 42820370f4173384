package etcd

import (
	"cmp"
	"strings"
	"time"

	"github.com/klogspan/klogspan/converter/internal/record"
)

const (
	// An operation waits this long for its other lines.
	linesWait = 250 * time.Millisecond
	mostOpen  = 1024
)

// A Tracker makes the spans of one etcd's log.
type Tracker struct {
	// Emit takes each finished span.
	Emit func(*record.Piece)
	// Member is what the log has shown about its process.
	Member Member

	open     []*operation
	election *election
}

// Member is what etcd says about itself. It is stored.
type Member struct {
	Name    string    `json:"name,omitempty"`
	Version string    `json:"version,omitempty"`
	Started time.Time `json:"started,omitzero"`
	// ID is the member's ID in raft, and Address the host that it advertises.
	ID      string `json:"id,omitempty"`
	Address string `json:"address,omitempty"`
}

// Add takes a record whose text was written by Line.AppendTo.
func (t *Tracker) Add(e *record.Entry) {
	l := decode(e.Text)
	if !e.Mark.Replayed {
		t.Member.learn(e, &l)
	}
	switch {
	case l.IsOperation():
		if !e.Mark.Replayed {
			t.operationOf(e, &l).add(e, &l)
		}
	case l.Kind != started && l.Kind != identified:
		t.addToElection(e, &l)
	}
}

func (m *Member) learn(e *record.Entry, l *Line) {
	if l.Member != "" && l.Member != m.ID {
		m.ID = strings.Clone(l.Member)
	}
	m.Name = cmp.Or(strings.Clone(l.Name), m.Name)
	m.Version = cmp.Or(strings.Clone(l.Version), m.Version)
	m.Address = cmp.Or(strings.Clone(l.Address), m.Address)
	if l.Kind == started {
		m.Started = e.Time
	}
}

func (t *Tracker) operationOf(e *record.Entry, l *Line) *operation {
	var nearest *operation
	var least time.Duration
	start, end := interval(e, l)
	for _, o := range t.open {
		d, fits := o.distance(l, start, end)
		if fits && (nearest == nil || d < least) {
			nearest, least = o, d
		}
	}
	if nearest == nil {
		if len(t.open) == mostOpen {
			t.finishOldest()
		}
		nearest = &operation{member: t.Member.ID}
		t.open = append(t.open, nearest)
	}
	return nearest
}

func (t *Tracker) finishOldest() {
	o := t.open[0]
	t.open[0], t.open = nil, t.open[1:]
	t.Emit(o.piece())
}

func (t *Tracker) addToElection(e *record.Entry, l *Line) {
	if t.election == nil {
		begins := l.Kind == campaign || l.Kind == elected
		if !begins || e.Mark.Replayed {
			return
		}
		t.election = newElection(e, l)
	}
	t.election.add(e, l)
	if l.Kind == elected {
		t.finishElection()
	}
}

func (t *Tracker) finishElection() {
	p := t.election.piece(t.Member.Started)
	t.election = nil
	t.Emit(p)
}

// Advance finishes what has waited long enough by the time now.
func (t *Tracker) Advance(now time.Time) {
	for len(t.open) > 0 && now.Sub(t.open[0].first.Time) > linesWait {
		t.finishOldest()
	}
	if t.election != nil && t.election.overBy(now) {
		t.finishElection()
	}
}

// Close finishes everything.
func (t *Tracker) Close(time.Time) {
	for len(t.open) > 0 {
		t.finishOldest()
	}
	if t.election != nil {
		t.finishElection()
	}
}

// Correct moves what is open.
func (t *Tracker) Correct(c record.Correction) {
	for _, o := range t.open {
		c.Gathered(&o.first, &record.Events{})
		c.Times(&o.start, &o.end)
	}
	if el := t.election; el != nil {
		c.Gathered(&el.first, &record.Events{})
		c.Times(&el.last)
	}
	c.Times(&t.Member.Started)
}

// Oldest returns the time of the oldest operation that is not finished, or zero.
func (t *Tracker) Oldest() time.Time {
	if len(t.open) == 0 {
		return time.Time{}
	}
	return t.open[0].first.Time
}

// Held passes the mark of each line of what is unfinished to visit.
func (t *Tracker) Held(visit func(record.Mark)) {
	for _, o := range t.open {
		for _, mark := range o.marks {
			visit(mark)
		}
	}
	if t.election != nil {
		visit(t.election.first.Mark)
	}
}

// Unfinished returns the election that has no outcome yet, if there is one.
func (t *Tracker) Unfinished() []*record.Piece {
	if t.election == nil {
		return nil
	}
	return []*record.Piece{t.election.piece(t.Member.Started)}
}
