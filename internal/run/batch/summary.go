package batch

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"
	"go.opentelemetry.io/otel/trace"

	"github.com/klogspan/klogspan/converter"
	"github.com/klogspan/klogspan/internal/anonymize"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/internal/output/jaeger"
	"github.com/klogspan/klogspan/internal/run/progress"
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
	// Logs says what each process's log covers.
	Logs []spans.Log
	// Unseen lists by name the logs that were not read, or not to their end.
	Unseen []model.Unseen

	Traces, Spans int
	// Kinds counts spans, at any depth.
	Kinds map[spans.Kind]int
	// Start and End enclose every trace. They are zero if there is none.
	Start, End time.Time

	options    converter.Options
	anonymizer *anonymize.Anonymizer
	// collectedSince is set if the logs were fetched from their cluster.
	collectedSince time.Time
	slowest        slowest
}

// slowest is the trace to look at first: the worst request, if there is any.
type slowest struct {
	id            trace.TraceID
	name, service string
	duration      time.Duration
	sort          model.Sort
	rank          model.Rank
}

func (s *Summary) add(t *spans.Trace) {
	root := t.Root
	if s.Traces == 0 || root.Start.Before(s.Start) {
		s.Start = root.Start
	}
	if root.End.After(s.End) {
		s.End = root.End
	}
	s.Traces++
	for span := range root.All() {
		s.Spans++
		s.Kinds[span.Kind]++
	}

	sort, rank := model.SortOf(root), model.RankOf(root)
	if s.Traces == 1 || cmp.Or(cmp.Compare(sort, s.slowest.sort), rank.Compare(s.slowest.rank)) < 0 {
		service, _ := t.Resource.Value(semconv.ServiceNameKey)
		s.slowest = slowest{t.ID, root.Name, service.AsString(), root.Duration(), sort, rank}
	}
}

// Err is not nil if some input could not be read, so that the command exits 1.
func (s *Summary) Err() error {
	if s.Failed == 0 {
		return nil
	}
	return fmt.Errorf("%s could not be read in full", term.Count(s.Failed, "input"))
}

// Print writes the summary as a few lines, with the reason if it has no slow requests.
func (s *Summary) Print(w io.Writer) {
	if s.Failed > 0 && s.Files+s.Skipped == 0 {
		return // the errors have said it all
	}
	for _, sentence := range []string{s.read(), s.found(), s.timeRange(), s.leftOut(), s.apart(), s.anonymized(), s.WhyEmpty(), s.whyNoBlocks()} {
		if sentence != "" {
			fmt.Fprintln(w, progress.Fitted(w, term.Safe(sentence)))
		}
	}
}

// PrintLinks writes where to find the traces in a Jaeger UI, if there are both.
func (s *Summary) PrintLinks(w io.Writer, ui *jaeger.UI) {
	if s.Traces == 0 || ui.String() == "" {
		return
	}
	fmt.Fprintf(w, "Search: %s\n", ui.Search(s.slowest.service, s.Start, s.End))
	fmt.Fprintf(w, "Slowest (%s, %s): %s\n", term.Safe(s.slowest.name), term.Duration(s.slowest.duration), ui.Trace(s.slowest.id))
}

func (s *Summary) read() string {
	text := fmt.Sprintf("Read %s (%s, %s)", term.Count(s.Files, "log"), term.Count(s.Stats.Lines, "line"), term.Bytes(s.Stats.Bytes))
	if s.Skipped > 0 {
		text += " and passed over " + term.Count(s.Skipped, "other file")
	}
	return text + "."
}

func (s *Summary) timeRange() string {
	if s.Traces == 0 {
		return ""
	}
	from, to := s.Start.UTC().Format(time.DateTime), s.End.UTC().Format(time.DateTime)
	return fmt.Sprintf("They run from %s to %s UTC.", from, strings.TrimPrefix(to, from[:len(time.DateOnly)+1]))
}

// counts lists what is not zero, as in "3 blocks, 1 startup".
type counts []string

func (c *counts) add(n int64, noun, rest string) {
	if n > 0 {
		*c = append(*c, term.Count(n, noun)+rest)
	}
}

func (c counts) sentence(lead string) string {
	if len(c) == 0 {
		return ""
	}
	return lead + strings.Join(c, ", ") + "."
}

func (s *Summary) found() string {
	var c counts
	for _, kind := range []spans.Kind{spans.KindRequest, spans.KindBlock, spans.KindStartup, spans.KindShutdown, spans.KindIncident} {
		c.add(int64(s.Kinds[kind]), string(kind), "")
	}
	c.add(int64(s.Kinds[spans.KindEtcd]), "etcd operation", "")
	return c.sentence(fmt.Sprintf("Made %s of %s: ", term.Count(s.Traces, "trace"), term.Count(s.Spans, "span")))
}

func (s *Summary) leftOut() string {
	var c counts
	c.add(s.Stats.Unreadable, "unreadable record", "")
	c.add(s.Stats.Duplicates, "repeated trace", "")
	c.add(s.Stats.OutOfRange, "trace", " outside --since and --until")
	c.add(s.Stats.LooseEvents, "line", " of warnings, notes and errors known to be routine")
	return c.sentence("Left out: ")
}

func (s *Summary) apart() string {
	var c counts
	c.add(s.Stats.Unjoined, "block", " whose request is not in the audit log, or took less than --slow")
	c.add(s.Stats.Overflowed, "trace", " that could not wait, as too many were waiting")
	return c.sentence("Kept, but not joined to a request: ")
}

func (s *Summary) anonymized() string {
	const text = "Names are replaced and log text is withheld; times, versions and counts are not."
	switch {
	case s.anonymizer == nil:
		return ""
	case s.anonymizer.Withheld() > 0:
		return fmt.Sprintf("%s Also withheld: %s of unknown kinds.", text, term.Count(s.anonymizer.Withheld(), "attribute"))
	}
	return text
}
