package compare

import (
	"time"

	"github.com/klogspan/klogspan/internal/explain"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/traffic"
)

// A Side is one of the two things that are compared.
type Side struct {
	// Query narrows the Store's requests by filters and by time.
	Store *traffic.Store
	Query traffic.Query

	Startups  []Startup
	Diagnoses []Diagnosis
	// Judged is true if explain had something to judge in the side's logs.
	Judged bool
}

// NewSide adds to some requests what explain found between the query's Start and End.
func NewSide(store *traffic.Store, q traffic.Query, explained *explain.Result) Side {
	s := Side{Store: store, Query: q, Judged: explained.Status != explain.StatusUnknown}
	for _, up := range explained.Startups.Rows {
		if s.holds(up.Start, up.Start) {
			s.Startups = append(s.Startups, startupOf(up, explained.Startups.Phases))
		}
	}
	for _, d := range explained.Problems() {
		s.Diagnoses = append(s.Diagnoses, s.shareOf(d))
	}
	return s
}

// shareOf judges a diagnosis by those of its findings that lie in the side's time.
func (s Side) shareOf(d *explain.Diagnosis) Diagnosis {
	share := Diagnosis{RootCause: d.RootCause, Culprit: d.Culprit, Summary: d.Summary}
	victims, onlyVictims := 0, true
	for _, f := range d.Findings {
		if !s.holds(f.Start, f.End) {
			continue
		}
		share.Severity = max(share.Severity, min(f.Severity, d.Severity))
		victims += len(f.Victims)
		if len(f.Victims) == 0 && f.Severity >= k8s.Degraded {
			onlyVictims = false // such as a death, or a lost lease
		}
	}
	if s.holdsAll(d.Start, d.End) {
		share.Severity = d.Severity
	}
	share.IsHandful = onlyVictims && 0 < victims && victims <= handful
	return share
}

// holds reports whether a good part of an episode lies in the side's time. One
// that only just reaches into it belongs to the other side.
func (s Side) holds(start, end time.Time) bool {
	edge := end.Sub(start) / 10
	isEarlier := end.Add(-edge).Before(s.Query.Start)
	isLater := !s.Query.End.IsZero() && !start.Add(edge).Before(s.Query.End)
	return !isEarlier && !isLater
}

func (s Side) holdsAll(start, end time.Time) bool { return s.holds(start, start) && s.holds(end, end) }

func startupOf(up explain.Startup, phases []string) Startup {
	lengths := Startup{}
	add := func(name string, c explain.Cell) {
		if c.Duration > 0 && !c.Unfinished {
			lengths[name] = c.Duration
		}
	}
	add(wholeStartup, up.Total)
	for i, name := range phases {
		add(name, up.Phases[i])
	}
	return lengths
}
