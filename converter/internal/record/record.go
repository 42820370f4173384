// Package record holds the data that passes between the engine's stages: a
// Record is a line of interest, an Entry is a Record with its time worked out,
// and a Piece is a tree of spans made from Entries.
package record

import (
	"cmp"
	"strconv"
	"time"

	"github.com/klogspan/klogspan/converter/internal/klog"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/spans"
)

// Kind says which reader a line is for.
type Kind uint8

// The kinds of record.
const (
	Tick      Kind = iota // stands for lines of no interest, and shows that time has passed
	Message               // a klog message
	BlockLine             // starts with Trace[…]:
	Bare                  // has no header: it continues a line, or is not klog's
	HTTP                  // an httplog message
	Audit                 // an audit event
	Etcd                  // a line of etcd or kine
	Foreign               // a message of another logger than klog: etcd's, logrus's or systemd's
	Requests              // a batch of counted requests, which is for no reader
)

// A Record is a line that may become part of a span.
type Record struct {
	Kind     Kind
	Severity byte
	// SameRow is true if the line came in one row of an export with the one before it.
	SameRow bool
	// Program says whose signs a Foreign message is tried on.
	Program k8s.Program
	// Site is the file.go:line that printed an error.
	Site string
	// Wall is the line's own local time, and Stretch its place in a clock.Timeline.
	Wall    klog.Wall
	Stretch int
	// Instant is the line's own time in Unix nanoseconds, where it names a zone.
	Instant int64
	// Stamp is the wrapper's time in Unix nanoseconds, which may lag.
	Stamp int64
	Line  int64
	Place Place
	Text  string
}

// A Place identifies a line in its input, and says how to read it again.
type Place struct {
	Offset int64 `json:"offset"`
	Lines  int64 `json:"lines"`
	// Index counts the lines that share an Offset, as in flattened text.
	Index int64 `json:"index,omitempty"`
}

// Compare orders places as they were read.
func (p Place) Compare(q Place) int {
	return cmp.Or(cmp.Compare(p.Offset, q.Offset), cmp.Compare(p.Index, q.Index))
}

// A Mark is where something began. While that thing is held, no checkpoint may
// pass its Mark.
type Mark struct {
	// Lane identifies one process's log, and Part its lines in one input. A
	// lane's parts have rising numbers.
	Lane, Part int
	Place      Place
	// Replayed is true if an earlier run has handed out whatever began here.
	Replayed bool
}

// An Entry is a Record placed in time and in its input.
type Entry struct {
	Record
	Moment
	File string
	Mark Mark
	// Piece is set on an audit event whose piece was made ahead.
	Piece *Piece
}

// A Moment is a line's time.
type Moment struct {
	// Time is in UTC. A line with no time of its own has its neighbour's.
	Time time.Time
	// Borrowed is true if so.
	Borrowed bool
	// Offset is how far the log's local time is ahead of UTC.
	Offset time.Duration
	// Guessed and Forced each hold spans.InferredYear and spans.InferredZone:
	// what the input did not show, and what the user said.
	Guessed, Forced spans.Inferred
}

// PrintedTime returns the line's time as text for hashing. It leaves out the
// year and the zone, which a log may not show.
func (e *Entry) PrintedTime() string {
	wall := e.Wall
	if e.Instant != 0 {
		wall = klog.WallOf(time.Unix(0, e.Instant).UTC())
	} else if wall.IsZero() {
		wall = klog.WallOf(e.Time.Add(e.Offset))
	}
	return strconv.Itoa(int(wall.Month)*100+wall.Day) + "." + strconv.FormatInt(wall.Clock.Microseconds(), 10)
}

// Origin says where the line was read, with text as what may be shown of it.
func (e *Entry) Origin(text ...string) *spans.Origin {
	return &spans.Origin{File: e.File, Line: e.Line, Text: text}
}
