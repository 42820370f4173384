package explain

import (
	"slices"
	"time"

	"github.com/klogspan/klogspan/internal/explain/facts"
	"github.com/klogspan/klogspan/internal/explain/internal/limit"
	"github.com/klogspan/klogspan/internal/explain/internal/list"
	"github.com/klogspan/klogspan/internal/explain/internal/period"
	"github.com/klogspan/klogspan/internal/explain/internal/say"
	"github.com/klogspan/klogspan/internal/explain/rules"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/term"
)

// A Moment is one entry of the timeline.
type Moment struct {
	Time time.Time
	Kind MomentKind
	// Server is the node or instance. It is empty where the moment is the whole cluster's.
	Server string
	// What is a sentence.
	What string
	// FindingID, DiagnosisID and Span are set where there is one.
	FindingID, DiagnosisID string
	Span                   facts.Key
}

// MomentKind says what happened. Scripts depend on the spelling.
type MomentKind string

// The kinds of moment.
const (
	MomentStart    MomentKind = "start"
	MomentReady    MomentKind = "ready"
	MomentStop     MomentKind = "stop"
	MomentDied     MomentKind = "died"
	MomentElection MomentKind = "election"
	MomentTraffic  MomentKind = "traffic"
	MomentFinding  MomentKind = "finding"
	MomentRecovery MomentKind = "recovery"
)

func timelineOf(s *rules.Scene, diagnoses []*Diagnosis) []Moment {
	var moments []Moment
	for _, l := range s.Lives {
		if !k8s.IsBystander(l.Program.Service) {
			moments = append(moments, momentsOfLife(l)...)
		}
	}
	for _, d := range diagnoses {
		moments = append(moments, momentsOfDiagnosis(s, d)...)
	}
	return moments
}

func momentsOfLife(l *rules.Life) []Moment {
	var moments []Moment
	add := func(at time.Duration, kind MomentKind, from *facts.Source, what string) {
		moments = append(moments, Moment{
			Time: period.Clock(at), Kind: kind, Server: l.Program.Place,
			What: say.Capital(l.Program.Who()) + " " + what + ".", Span: from.Key,
		})
	}
	if l.Began != nil {
		add(l.From, MomentStart, l.Began, "started"+say.If(l.Previous != nil && l.Previous.Vanished(), ", with no shutdown before"))
	}
	if l.Startup != nil && !l.NeverReady() {
		add(l.ReadyAt(), MomentReady, &l.Startup.Source, "was ready after "+term.Duration(l.Startup.Length()))
	}
	switch {
	case l.Told != nil:
		add(l.Told.From, MomentStop, &l.Told.Source, "was told to stop")
	case l.Exit != nil:
		add(l.Exit.From, MomentDied, &l.Exit.Source, "exited: "+say.Quote(l.Exit.Error))
	}
	return moments
}

// momentsOfDiagnosis gives the first of each run of like findings, so that a
// hundred stalls in a row are one entry, and the end of each episode.
func momentsOfDiagnosis(s *rules.Scene, d *Diagnosis) []Moment {
	var moments []Moment
	shown := list.Where(d.Findings, func(f *Finding) bool {
		toldByLives := len(f.Lives) > 0 && f.Rule != rules.Downtime || len(f.Events) > 0 && f.Events[0].Exits && !d.Bystander
		return !toldByLives && (f.Severity > k8s.Harmless || f.Topic == rules.TopicElections)
	})
	likeness := func(f *Finding) [3]string {
		return [3]string{string(f.Rule), f.Sign.ID, say.If(len(f.Waits) == 0 && f.Sign.ID == "", f.Topic)}
	}
	for _, same := range list.GroupBy(shown, likeness) {
		for _, run := range period.Runs(same, limit.SameSpell) {
			moments = append(moments, momentOf(s, d, run))
		}
	}
	for _, sign := range d.Signs {
		moments = append(moments, Moment{Time: sign.Time, Kind: MomentFinding, Server: sign.Server, What: sign.Text, DiagnosisID: d.ID, Span: sign.Key})
	}
	if d.Severity < k8s.Degraded {
		return moments
	}
	harmful := list.Where(d.Findings, func(f *Finding) bool { return f.Severity > k8s.Harmless })
	for _, episode := range period.Merge(harmful, limit.SameOutage) {
		// Only requests that were answered in time afterwards show a recovery.
		after := s.Count(period.Of(episode.To+time.Second, episode.To+limit.SameSpell))
		if after.Requests >= limit.Many && float64(after.Slow+after.Failed) < limit.NotableShare*float64(after.Requests) {
			what := "Last sign: " + d.Title + ". Requests were quick afterwards."
			moments = append(moments, Moment{Time: period.Clock(episode.To), Kind: MomentRecovery, What: what, DiagnosisID: d.ID})
		}
	}
	return moments
}

func momentOf(s *rules.Scene, d *Diagnosis, run []*Finding) Moment {
	// A run of warnings can have a stray one at its head, from before the diagnosis.
	f := run[max(0, slices.IndexFunc(run, func(f *Finding) bool { return !f.Start.Before(d.Start) }))]
	m := Moment{Time: f.Start, Kind: MomentFinding, What: s.SumRun(run), FindingID: f.ID, DiagnosisID: d.ID}
	programs := list.Gather(run, func(f *Finding) []facts.Program { return f.Programs })
	places := list.Distinct(programs, func(p facts.Program) string { return p.Place })
	if len(places) == 1 {
		m.Server = places[0]
	}
	if len(f.Evidence) > 0 {
		m.Span = f.Evidence[0].Key
	}
	switch {
	case f.Rule == rules.Flood || f.Rule == rules.Silence:
		m.Kind = MomentTraffic
	case f.Topic == rules.TopicElections:
		m.Kind = MomentElection
	}
	return m
}

// An Outage is a time when no apiserver in the logs was ready.
type Outage struct{ Start, End time.Time }

func outagesOf(findings []*Finding) []Outage {
	times := list.Map(findings, func(f *Finding) period.Period { return f.Outage })
	times = list.Where(times, func(at period.Period) bool { return at.Length() > 0 })
	return list.Map(period.Merge(times, 0), func(at period.Period) Outage { return Outage{period.Clock(at.From), period.Clock(at.To)} })
}
