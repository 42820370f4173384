package etcd

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/klogspan/klogspan/converter/internal/record"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/spans"
)

const (
	// An operation waits this long for its other lines.
	linesWait = 250 * time.Millisecond
	mostOpen  = 1024
	// An election with no outcome ends after this much silence, or this long.
	electionGap, longestElection = time.Minute, 10 * time.Minute
	// An election this soon after etcd started is because it did.
	justStarted = 30 * time.Second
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

// Member is what etcd says about itself as it starts. It is stored.
type Member struct {
	Name    string    `json:"name,omitempty"`
	Version string    `json:"version,omitempty"`
	Started time.Time `json:"started,omitzero"`
}

type election struct {
	first record.Entry
	last  time.Time
	term  int64
}

// Marshal returns the line as the text of a record, for Add.
func (l *Line) Marshal() []byte {
	text, _ := json.Marshal(l) // strings and numbers cannot fail
	return text
}

// Add takes a marshalled Line.
func (t *Tracker) Add(e *record.Entry) {
	var l Line
	if e.Mark.Replayed && t.election == nil || json.Unmarshal([]byte(e.Text), &l) != nil {
		return
	}
	switch {
	case l.What == campaign || l.What == elected:
		t.addToElection(e, &l)
	case e.Mark.Replayed:
	case l.What == started:
		t.Member = Member{cmp.Or(l.Name, t.Member.Name), cmp.Or(l.Detail, t.Member.Version), e.Time}
	default:
		t.operationOf(e, &l).add(e, &l)
	}
}

func (t *Tracker) operationOf(e *record.Entry, l *Line) *operation {
	var nearest *operation
	var least time.Duration
	for _, o := range t.open {
		if d, ok := o.distance(e, l); ok && (nearest == nil || d < least) {
			nearest, least = o, d
		}
	}
	if nearest == nil {
		if len(t.open) == mostOpen {
			t.finishOldest()
		}
		nearest = &operation{}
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
		t.election = &election{first: *e}
	}
	t.election.last, t.election.term = e.Time, l.Term
	if l.What == elected {
		t.finishElection(l.Detail)
	}
}

func (t *Tracker) finishElection(leader string) {
	el := t.election
	t.election = nil
	s := &spans.Span{
		Kind: spans.KindEtcd, Name: model.EtcdElection, Start: el.first.Time, End: el.last,
		Incomplete: leader == "", Origin: el.first.Origin(),
	}
	addNumber(s, model.KeyTerm, el.term)
	record.Add(s, spans.FieldPrefix+"leader", leader)
	// The text format prints raft's lines in whole seconds.
	if since := s.Start.Sub(t.Member.Started); since > -time.Second && since < justStarted {
		record.AddValue(s, model.KeyAtStart.Bool(true))
	}
	p := record.NewPiece(s, &el.first, s.Name, el.first.PrintedTime(), el.first.Text)
	p.Service = k8s.ServiceEtcd
	t.Emit(p)
}

// Advance finishes what has waited long enough by the time now.
func (t *Tracker) Advance(now time.Time) {
	for len(t.open) > 0 && now.Sub(t.open[0].first.Time) > linesWait {
		t.finishOldest()
	}
	if el := t.election; el != nil && (now.Sub(el.last) > electionGap || now.Sub(el.first.Time) > longestElection) {
		t.finishElection("")
	}
}

// Close finishes everything.
func (t *Tracker) Close(time.Time) {
	for len(t.open) > 0 {
		t.finishOldest()
	}
	if t.election != nil {
		t.finishElection("")
	}
}

// Correct moves nothing, since each of etcd's lines shows its own year.
func (t *Tracker) Correct(record.Correction) {}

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
