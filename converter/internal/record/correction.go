package record

import (
	"time"

	"github.com/klogspan/klogspan/spans"
)

// A Correction moves what is still open when a guessed year or zone gives way
// to evidence. Without it, the jump in time would end a startup halfway.
type Correction struct {
	By time.Duration
	// Guessed is what remains a guess.
	Guessed spans.Inferred
}

// Times moves those of the times that are set.
func (c Correction) Times(times ...*time.Time) {
	for _, t := range times {
		if !t.IsZero() {
			*t = t.Add(c.By)
		}
	}
}

// Gathered moves the first line, the events and the phases of a span that is being gathered.
func (c Correction) Gathered(first *Entry, events *Events, phases ...*spans.Span) {
	first.Time, first.Guessed = first.Time.Add(c.By), c.Guessed
	for i := range events.folds {
		c.Times(&events.folds[i].first, &events.folds[i].last)
	}
	for _, s := range phases {
		if s != nil {
			c.Times(&s.Start, &s.End)
		}
	}
}
