package batch

import (
	"fmt"
	"io"
	"time"

	"github.com/klogspan/klogspan/converter"
	"github.com/klogspan/klogspan/internal/term"
	"github.com/klogspan/klogspan/spans"
)

// A Summary says what a Job's inputs held.
type Summary struct {
	// Files counts the logs that were read, Skipped the files that were no logs,
	// and Failed the inputs that could not be read to their end.
	Files, Skipped, Failed int
	Stats                  converter.Stats
	// Notes are the guesses and warnings that went to Stderr, one line each.
	Notes []string

	Traces, Spans int
	// Kinds counts spans, at any depth.
	Kinds map[spans.Kind]int
	// Start and End enclose every trace. They are zero if there is none.
	Start, End time.Time
}

func (s *Summary) add(t *spans.Trace) {
	if s.Traces == 0 || t.Root.Start.Before(s.Start) {
		s.Start = t.Root.Start
	}
	if t.Root.End.After(s.End) {
		s.End = t.Root.End
	}
	s.Traces++
	for span := range t.Root.All() {
		s.Spans++
		s.Kinds[span.Kind]++
	}
}

// Err is not nil if some input could not be read, so that the command exits 1.
func (s *Summary) Err() error {
	if s.Failed == 0 {
		return nil
	}
	return fmt.Errorf("%s could not be read in full", term.Count(s.Failed, "input"))
}

// WhyEmpty says in a few sentences why there are no traces, and what to try.
// It returns "" if there are some.
func (s *Summary) WhyEmpty() string {
	if s.Traces > 0 {
		return ""
	}
	return "Nothing in these logs makes a trace."
}

// Print writes the summary as a few lines, with WhyEmpty if there are no traces.
func (s *Summary) Print(w io.Writer) {
	fmt.Fprintf(w, "Read %s: %s. %s\n", term.Count(s.Files, "file"), term.Count(s.Traces, "trace"), s.WhyEmpty())
}
