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
	if s := t.startup; s != nil && s.confirmed {
		t.Last.OpenStartup = Outline{s.first.Time, s.printed, s.first.Guessed, s.progress, s.reconciler, s.serving, s.priorityClasses}
	}
	if s := t.shutdown; s != nil {
		t.Last.OpenShutdown = Outline{Start: s.first.Time, Printed: s.printed, Guessed: s.first.Guessed, Latest: s.lastMarker}
	}
}

// resume opens what an earlier run had open, if the log has passed its first
// line by the time now without showing it again.
func (t *Tracker) resume(now time.Time) {
	if o := &t.Last.OpenStartup; t.startup == nil && o.passedBy(now) {
		t.startup = &startup{
			opening: o.opening(), confirmed: true, sawHost: true, sawVersion: true, sawLater: !o.Reconciler.IsZero(),
			progress: o.Latest, last: o.Latest, reconciler: o.Reconciler, serving: o.Serving, priorityClasses: o.PriorityClasses,
			stopped: t.Last.OpenShutdown.Start,
		}
	}
	if o := &t.Last.OpenShutdown; t.shutdown == nil && o.passedBy(now) {
		t.shutdown = &shutdown{opening: o.opening(), lastMarker: o.Latest}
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
	if s := t.startup; s != nil && s.resumed && s.printed == e.PrintedTime() {
		t.startup = nil
	}
	if s := t.shutdown; s != nil && s.resumed && s.printed == e.PrintedTime() {
		t.shutdown = nil
	}
}
