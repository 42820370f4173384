package process

import (
	"time"

	"github.com/klogspan/klogspan/converter/internal/reader/block"
	"github.com/klogspan/klogspan/converter/internal/record"
)

// A reader gathers lines into pieces, and so has some that are unfinished. Each
// takes its lines in the form that suits it, and all are kept in step through
// these methods.
//
// A restart reads lines again. A reader must begin nothing at a line that is
// marked Replayed, but must still add that line to what is open.
type reader interface {
	// Advance finishes what has waited long enough by the time now.
	Advance(now time.Time)
	// Close finishes everything, at the time now.
	Close(now time.Time)
	// Held passes the first line of each unfinished piece to visit, so that no
	// checkpoint passes it.
	Held(visit func(record.Mark))
	// Correct moves what is open, when a guessed year or zone gives way to evidence.
	Correct(record.Correction)
}

// blockReader makes a reader of the Assembler. A block is dated by what it
// prints itself, so it needs neither the time now nor a correction.
type blockReader struct{ *block.Assembler }

func (b blockReader) Close(time.Time)           { b.Assembler.Close() }
func (b blockReader) Correct(record.Correction) {}
