// Package etcd makes spans of the slow operations and elections in the log of
// etcd, and of the slow queries in that of kine, which stands in for it in k3s.
// Requests are never kept: only their keys and sizes are read.
package etcd

import (
	"encoding/binary"
	"time"
)

// A Kind says which of etcd's lines a Line is.
type Kind uint8

// The kinds of line.
const (
	None Kind = iota // nothing that this package reads

	// These three can describe one operation.
	slowApply // apply request took too long
	slowCall  // request stats
	slowTrace // trace[…]

	// Each of these is an operation by itself.
	slowSync
	lateHeartbeat
	slowSQL
	inlineSQL // the same, with its arguments inside the query

	campaign  // the member stands for election, or has lost its leader
	ownVote   // it votes for itself
	askedVote // it asks a peer for its vote
	elected

	started    // the member says who it is as it starts
	identified // any other line that shows its ID
)

// A Line is all that this package keeps of one of etcd's lines.
type Line struct {
	Kind Kind
	// Member is the ID of the member that logged, if the line shows it.
	Member string

	// Operation is the name of the span. Took ends at the line's time, less Ago.
	Operation string
	Took, Ago time.Duration
	// Party is the client's address, the late heartbeat's peer or the SQL verb.
	Party                    string
	Key, RangeEnd, Error     string
	Count, Size, RequestSize int64
	Steps                    []Step

	Term               int64
	Leader, LostLeader string

	// Name, Version and Address are those of a member that starts.
	Name, Version, Address string
}

// A Step is a part of an operation. It has a length but no time.
type Step struct {
	Name string
	Took time.Duration
}

// IsOperation reports whether the line tells of a slow operation.
func (l *Line) IsOperation() bool { return l.Operation != "" }

func (l *Line) texts() [11]*string {
	return [...]*string{
		&l.Member, &l.Operation, &l.Party, &l.Key, &l.RangeEnd, &l.Error,
		&l.Leader, &l.LostLeader, &l.Name, &l.Version, &l.Address,
	}
}

func (l *Line) numbers() [6]*int64 {
	return [...]*int64{(*int64)(&l.Took), (*int64)(&l.Ago), &l.Count, &l.Size, &l.RequestSize, &l.Term}
}

// AppendTo appends the line as the text of a record. The form is private to one
// run of the program, and no ID depends on it.
func (l *Line) AppendTo(b []byte) []byte {
	b = append(b, byte(l.Kind))
	for _, text := range l.texts() {
		b = appendText(b, *text)
	}
	for _, n := range l.numbers() {
		b = binary.AppendVarint(b, *n)
	}
	for _, step := range l.Steps {
		b = binary.AppendVarint(appendText(b, step.Name), int64(step.Took))
	}
	return b
}

// decode reads what AppendTo wrote.
func decode(encoded string) Line {
	l := Line{Kind: Kind(encoded[0])}
	d := decoder(encoded[1:])
	for _, text := range l.texts() {
		*text = d.text()
	}
	for _, n := range l.numbers() {
		*n = d.number()
	}
	for d != "" {
		l.Steps = append(l.Steps, Step{Name: d.text(), Took: time.Duration(d.number())})
	}
	return l
}

func appendText(b []byte, text string) []byte {
	return append(binary.AppendVarint(b, int64(len(text))), text...)
}

// A decoder is the part of an encoded line that has not been read.
type decoder string

func (d *decoder) number() int64 {
	n, size := binary.Varint([]byte((*d)[:min(len(*d), binary.MaxVarintLen64)]))
	*d = (*d)[size:]
	return n
}

func (d *decoder) text() string {
	size := d.number()
	text := string((*d)[:size])
	*d = (*d)[size:]
	return text
}
