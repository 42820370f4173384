package live

import (
	"fmt"
	"slices"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/klogspan/klogspan/internal/explain"
	"github.com/klogspan/klogspan/internal/explain/rules"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/output/diagnosis"
)

const (
	// keyPart numbers the traces of a diagnosis that goes out in several.
	keyPart attribute.Key = "klogspan.part"
	// keyDropped says that the counts are too low, and by how much at most.
	keyDropped attribute.Key = "klogspan.facts_dropped"
)

// An episode follows one diagnosis from its first evidence until it has been quiet.
type episode struct {
	// Findings that ended by since belong to an earlier episode, and those that
	// ended by sentUntil have gone out. end is that of the latest. All three are log times.
	since, sentUntil, end time.Time
	// firstMade and lastGrew are times of day.
	firstMade, lastGrew time.Time

	labels Labels
	parts  int
	// counted is true once a Notice has told of it.
	counted, active bool
	// missed is true if the last look did not make it.
	missed bool
}

// news returns d with only this episode's findings, or nil if none of them did harm.
func (e *episode) news(d *explain.Diagnosis) *explain.Diagnosis {
	news := after(d, e.since)
	if news == nil || news.Severity == k8s.Harmless {
		return nil
	}
	return news
}

// advance takes the latest form of an episode's diagnosis.
func (w *Watcher) advance(e *episode, d *explain.Diagnosis, servers []string, at moment) {
	if e.firstMade.IsZero() {
		e.firstMade = at.now
	}
	end := lastEvidence(d)
	if end.After(e.end) {
		e.end, e.lastGrew = end, at.now
	}
	recent := at.logTime.Sub(e.end) < quietFor
	quietInLog, quietByClock := at.readUpTo.Sub(e.end) >= quietFor, at.now.Sub(e.lastGrew) >= quietFor
	endOfOldLog := !recent && at.idle
	over := at.last || quietInLog || quietByClock || endOfOldLog

	// How bad it is now is shown by its latest findings.
	severity := max(k8s.Minor, after(d, e.end.Add(-quietFor)).Severity)
	notice := Notice{Diagnosis: d, Servers: servers, Dropped: w.facts.Dropped(), Labels: labelsOf(d, severity)}
	if over || e.end.Sub(e.unsentFrom(d)) >= partEvery {
		notice.TraceID = w.send(e, d, over)
	}

	confirmed := at.now.Sub(e.firstMade) >= lookEvery
	switch {
	case over && e.counted:
		notice.State, notice.Severity = Ended, d.Severity
	case over:
		notice.State, notice.Severity = Past, d.Severity
	case !e.active && recent && confirmed:
		notice.State = Began
	case e.active && notice.Labels != e.labels:
		notice.State = Changed
	case e.active && notice.TraceID.IsValid():
		notice.State = Continues
	default:
		return
	}
	notice.First = !e.counted
	e.labels, e.counted, e.active = notice.Labels, true, true
	if over {
		*e = episode{since: e.end, end: e.end}
	}
	w.cfg.Notify(notice)
}

// unsentFrom returns when the part of d begins that is in no trace yet.
func (e *episode) unsentFrom(d *explain.Diagnosis) time.Time {
	if e.sentUntil.After(d.Start) {
		return e.sentUntil
	}
	return d.Start
}

// send emits what is in no trace yet, and returns that trace's ID.
func (w *Watcher) send(e *episode, d *explain.Diagnosis, over bool) (id trace.TraceID) {
	unsent := after(d, e.sentUntil)
	if unsent == nil || w.cfg.Emit == nil {
		return id
	}
	var more []attribute.KeyValue
	if !over || e.parts > 0 {
		e.parts++
		more = append(more, keyPart.Int(e.parts))
	}
	dropped := w.facts.Dropped()
	if dropped > 0 && !w.cfg.Complete {
		more = append(more, keyDropped.Int(dropped))
	}
	t := diagnosis.Trace(withVictimsAfter(unsent, e.sentUntil), w.cfg.Resource, more...)
	e.sentUntil = e.end
	w.cfg.Emit(t)
	return t.ID
}

func lastEvidence(d *explain.Diagnosis) time.Time {
	return slices.MaxFunc(d.Findings, func(a, b *explain.Finding) int { return a.End.Compare(b.End) }).End
}

// after returns d with only the findings that end after a time, or nil if none does.
func after(d *explain.Diagnosis, t time.Time) *explain.Diagnosis {
	kept := slices.DeleteFunc(slices.Clone(d.Findings), func(f *explain.Finding) bool { return !f.End.After(t) })
	switch len(kept) {
	case 0:
		return nil
	case len(d.Findings):
		return d
	}
	part, worst := *d, kept[0]
	part.Findings = kept
	part.Start = slices.MinFunc(kept, func(a, b *explain.Finding) int { return a.Start.Compare(b.Start) }).Start
	if worst.Severity < d.Findings[0].Severity {
		part.Severity = min(d.Severity, worst.Severity)
	}
	// The diagnosis's own sentence and counts are about all of the window.
	part.Summary = fmt.Sprintf("More of %s. %s", d.Title, worst.Summary)
	part.Impact.Victims, part.Impact.Failed = 0, 0
	for _, f := range kept {
		part.Impact.Victims += len(f.Victims)
		part.Impact.Failed += f.Failed
	}
	return &part
}

// withVictimsAfter keeps the victims that an earlier part could show out of a later one.
func withVictimsAfter(d *explain.Diagnosis, t time.Time) *explain.Diagnosis {
	part := *d
	part.Findings = nil
	for _, f := range d.Findings {
		later := *f
		later.Waits = slices.DeleteFunc(slices.Clone(f.Waits), func(w rules.Wait) bool {
			_, end := w.Times()
			return !end.After(t)
		})
		part.Findings = append(part.Findings, &later)
	}
	return &part
}
