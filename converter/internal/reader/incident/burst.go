package incident

import (
	"slices"
	"time"

	"github.com/klogspan/klogspan/converter/internal/reader/lifecycle"
	"github.com/klogspan/klogspan/converter/internal/record"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/spans"
)

const (
	// longestBurst cuts lines that never stop into pieces, so that each is sent.
	longestBurst = 10 * time.Minute
	mostListed   = 256
)

// A burst is a run of lines of one kind with no long gap between them.
type burst struct {
	name   string
	first  record.Entry
	last   time.Time
	count  int
	events record.Events
	// cause is the first error, and checks and groups what the lines named.
	cause  string
	checks []string
	groups []*spans.Span
}

func (b *burst) overBy(now time.Time) bool {
	return now.Sub(b.last) > lifecycle.Gap || now.Sub(b.first.Time) > longestBurst
}

func (b *burst) addChecks(checks []string) {
	for _, check := range checks {
		if len(b.checks) < mostListed && !slices.Contains(b.checks, check) {
			b.checks = append(b.checks, check)
		}
	}
}

func (b *burst) addGroup(group, version string, at time.Time) {
	i := slices.IndexFunc(b.groups, func(s *spans.Span) bool { return s.Name == model.InstallGroup+group })
	if i < 0 {
		if i = len(b.groups); i == mostListed {
			return
		}
		b.groups = append(b.groups, &spans.Span{Kind: spans.KindPhase, Name: model.InstallGroup + group, Start: at})
	}
	s := b.groups[i]
	s.End = at
	if versions := s.Value(model.KeyVersions).AsStringSlice(); len(versions) < mostListed && !slices.Contains(versions, version) {
		s.Attributes = append(s.Attributes[:0], model.KeyVersions.StringSlice(append(versions, version)))
	}
}

func (b *burst) piece() *record.Piece {
	s := &spans.Span{
		Kind: spans.KindIncident, Name: b.name, Start: b.first.Time, End: b.last,
		Events: b.events.List(), Children: b.groups, Origin: b.first.Origin(),
	}
	record.AddValue(s, spans.KeyCount.Int(b.count))
	if b.cause != "" {
		record.Fail(s, b.cause)
	}
	if len(b.checks) > 0 {
		record.AddValue(s, model.KeyChecks.StringSlice(b.checks))
	}
	return record.NewPiece(s, &b.first, b.name, b.first.PrintedTime())
}
