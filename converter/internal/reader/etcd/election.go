package etcd

import (
	"cmp"
	"fmt"
	"time"

	"github.com/klogspan/klogspan/converter/internal/record"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/spans"
)

const (
	// An election with no outcome ends after this much silence, or this long.
	electionGap, longestElection = time.Minute, 10 * time.Minute
	// An election this soon after etcd started is because it did.
	justStarted = 30 * time.Second
)

// An election is one member's view of a time with no leader.
type election struct {
	first record.Entry
	// identity is what its IDs are hashed from, beside its name and time.
	identity string
	last     time.Time

	firstTerm, term            int64
	member, leader, lostLeader string
	votedForItself, hasPeers   bool
}

func newElection(e *record.Entry, l *Line) *election {
	return &election{first: *e, identity: identityOf(l), firstTerm: l.Term, member: l.Member}
}

// identityOf spells an election's first line in the way that fixes its IDs.
func identityOf(l *Line) string {
	term := ""
	if l.Term != 0 {
		term = fmt.Sprintf(`,"term":%d`, l.Term)
	}
	if l.Kind == elected {
		return fmt.Sprintf(`{"line":"elected","name":"%s"%s,"detail":"%s"}`, l.Member, term, l.Leader)
	}
	return fmt.Sprintf(`{"line":"campaign","name":"%s"%s}`, l.Member, term)
}

func (el *election) add(e *record.Entry, l *Line) {
	switch l.Kind {
	case ownVote:
		el.votedForItself = true
	case askedVote:
		el.hasPeers = true
	default:
		el.last, el.term, el.leader = e.Time, l.Term, l.Leader
		el.lostLeader = cmp.Or(el.lostLeader, l.LostLeader)
	}
}

func (el *election) overBy(now time.Time) bool {
	return now.Sub(el.last) > electionGap || now.Sub(el.first.Time) > longestElection
}

// atStart reports whether the election was held because the member started, at
// that time. A log that was cut shows no start, but the election itself can.
func (el *election) atStart(started time.Time) bool {
	// The text format prints raft's lines in whole seconds.
	since := el.first.Time.Sub(started)
	if since > -time.Second && since < justStarted {
		return true
	}
	if el.lostLeader != "" || el.leader == "" {
		return false
	}
	isClustersFirst := el.firstTerm == 1
	// A member with no peers never loses its place, so it stands only when it starts.
	isAlone := el.leader == el.member && el.votedForItself && !el.hasPeers
	return isClustersFirst || isAlone
}

func (el *election) piece(started time.Time) *record.Piece {
	s := &spans.Span{
		Kind: spans.KindEtcd, Name: model.EtcdElection, Start: el.first.Time, End: el.last,
		Incomplete: el.leader == "", Origin: el.first.Origin(),
	}
	addNumber(s, model.KeyTerm, el.term)
	record.Add(s, model.KeyLeader, el.leader)
	record.Add(s, model.KeyLostLeader, el.lostLeader)
	record.Add(s, model.KeyMember, el.member)
	if el.atStart(started) {
		record.AddValue(s, model.KeyAtStart.Bool(true))
	}
	p := record.NewPiece(s, &el.first, s.Name, el.first.PrintedTime(), el.identity)
	p.Service = k8s.ServiceEtcd
	return p
}
