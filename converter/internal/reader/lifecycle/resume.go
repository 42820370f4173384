package lifecycle

import (
	"time"

	"github.com/klogspan/klogspan/converter/internal/record"
	"github.com/klogspan/klogspan/spans"
)

// An Outline is the least that is needed to finish a startup or a shutdown after
// a restart, should the file with its first line have gone. It is stored.
type Outline struct {
	Start   time.Time      `json:"start"`
	Printed string         `json:"printed"`
	Guessed spans.Inferred `json:"guessed,omitempty"`
	// Latest is its last marker so far.
	Latest time.Time `json:"latest,omitzero"`

	// The rest are a startup's.
	Reconciler      time.Time `json:"reconciler,omitzero"`
	Serving         time.Time `json:"serving,omitzero"`
	PriorityClasses time.Time `json:"priority_classes,omitzero"`
}

// outline records what is open in t.Last, which checkpoints store.
func (t *Tracker) outline() {
	if t.startup != nil && t.startup.confirmed {
		t.Last.OpenStartup = t.startup.outline()
	}
	if t.shutdown != nil {
		t.Last.OpenShutdown = t.shutdown.outlineUntil(t.shutdown.lastMarker)
	}
}

func (o *opening) outlineUntil(latest time.Time) Outline {
	return Outline{Start: o.first.Time, Printed: o.printed, Guessed: o.first.Guessed, Latest: latest}
}

func (s *startup) outline() Outline {
	o := s.outlineUntil(s.progress)
	o.Reconciler, o.Serving, o.PriorityClasses = s.reconciler, s.serving, s.priorityClasses
	return o
}

// resume opens what an earlier run had open, if the log has passed its first
// line by the time now without showing it again.
func (t *Tracker) resume(now time.Time) {
	up, down := &t.Last.OpenStartup, &t.Last.OpenShutdown
	if t.startup == nil && up.passedBy(now) {
		t.startup = &startup{
			opening: up.opening(), confirmed: true, sawHost: true, sawVersion: true, sawLater: !up.Reconciler.IsZero(),
			progress: up.Latest, last: up.Latest, reconciler: up.Reconciler, serving: up.Serving, priorityClasses: up.PriorityClasses,
			stopped: down.Start,
		}
	}
	if t.shutdown == nil && down.passedBy(now) {
		t.shutdown = &shutdown{opening: down.opening(), lastMarker: down.Latest}
	}
}

func (o *Outline) passedBy(now time.Time) bool { return !o.Start.IsZero() && now.After(o.Start) }

func (o *Outline) opening() opening {
	first := record.Entry{Moment: record.Moment{Time: o.Start, Guessed: o.Guessed}}
	return opening{first: first, printed: o.Printed, resumed: true}
}

// dropResumed gives up a span that was resumed too soon: lines are a little out
// of order, and here is its first after all.
func (t *Tracker) dropResumed(e *record.Entry) {
	if t.startup != nil && t.startup.wasResumedFrom(e) {
		t.startup = nil
	}
	if t.shutdown != nil && t.shutdown.wasResumedFrom(e) {
		t.shutdown = nil
	}
}

func (o *opening) wasResumedFrom(e *record.Entry) bool {
	return o.resumed && o.printed == e.PrintedTime()
}
