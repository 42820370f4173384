package lifecycle

import (
	"slices"
	"strings"
	"time"

	"github.com/klogspan/klogspan/converter/internal/record"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/spans"
)

const (
	// Gap is the silence that ends a startup that is serving, a shutdown or a burst.
	Gap = time.Minute
	// Failing health checks keep a startup open for no longer than this.
	longestUnready = 15 * time.Minute
	// On a restart the endpoints are reset this soon after the priority classes,
	// if at all. A later reset is about a peer.
	resetSoon = 15 * time.Second
	// A restart is usually ready this soon after them.
	readySoon = 5 * time.Second
	// Checks that have failed for this long with no progress show a hung start.
	hungAfter = 10 * time.Second

	mostPhases = 512
)

// startup gathers the lines of one start.
type startup struct {
	first record.Entry
	// reached is the latest marker so far in their usual order, and seen has the first ones.
	reached Marker
	seen    [Version + 1]bool
	// cutTop is true if the log begins after the process did.
	cutTop bool
	// confirmed is true once a line shows that this is a kube-apiserver.
	confirmed bool

	reconciler, serving, priorityClasses, reset time.Time
	// nearlyReady is when a restart had nothing left but, perhaps, the reset.
	nearlyReady time.Time
	firstBoot   bool
	// progress is the last sign of it, failing the last failed health check, and
	// last the last line of any kind.
	progress, failing, last time.Time
	checks                  []string

	groups []*spans.Span
	// considered is the last line about which groups to install. Until then the
	// time goes to building the storage of all of them.
	considered time.Time
	// waits are the phases that run side by side. An unfinished one has no End.
	waits  []*spans.Span
	roles  *spans.Span
	events record.Events
	// died is the line with which the process ended.
	died string
}

func newStartup(e *record.Entry, l Line) *startup {
	s := &startup{first: *e, cutTop: l.Marker > Version, progress: e.Time}
	s.first.Text = ""
	return s
}

// add takes a line. shared says that other programs write to the same log.
func (s *startup) add(e *record.Entry, l Line, shared bool) {
	s.last = record.Later(s.last, e.Time)
	s.confirmed = s.confirmed || l.OnlyAPIServer()
	if l.Marker <= Version {
		s.seen[l.Marker] = true
	}
	if checks := l.FailedChecks(); checks != nil {
		s.failing, s.checks = e.Time, checks
		s.events.AddAs("checks", e, l.String())
		return
	}
	switch {
	case l.Marker == groupSkipped:
		s.events.AddAs("skipped", e, l.String())
	case l.Marker == note, e.Severity != 'I':
		s.events.Add(e, l.String())
	}
	if s.advance(e, l, shared) {
		s.reached, s.progress = max(s.reached, l.Marker), record.Later(s.progress, e.Time)
		if !s.firstBoot && !s.priorityClasses.IsZero() && !s.waiting() {
			once(&s.nearlyReady, e.Time)
		}
	}
}

// linksUntil returns the time, up to now, until which requests count as during
// the startup. A restart may print no last marker, and so stay open long after
// it is ready.
func (s *startup) linksUntil(now time.Time) time.Time {
	switch {
	case !s.nearlyReady.IsZero():
		return record.Earlier(now, s.nearlyReady.Add(readySoon))
	case !s.serving.IsZero():
		return record.Earlier(now, record.Later(s.progress, s.failing).Add(Gap))
	}
	return now
}

// advance reports whether the line is a sign of progress.
func (s *startup) advance(e *record.Entry, l Line, shared bool) bool {
	switch l.Marker {
	case Flag, ExternalHost, Version, admissionLoaded, groupSkipped:
		return s.serving.IsZero()
	case groupConsidered:
		s.considered = e.Time
		return s.serving.IsZero()
	case reconciler:
		return once(&s.reconciler, e.Time)
	case serving:
		return once(&s.serving, e.Time)
	case groupAdded:
		return s.addGroup(e, l)
	case syncWait:
		// In k3s, the waits after that point belong to the other components.
		return (!shared || s.priorityClasses.IsZero()) && s.begin(model.SyncCaches+l.syncName(), e.Time)
	case syncDone:
		return s.end(model.SyncCaches+l.syncName(), e.Time)
	case crdWait:
		return s.begin(model.SyncCRDs, e.Time)
	case crdDone:
		return s.end(model.SyncCRDs, e.Time)
	case flowWait:
		return s.begin(model.FlowControl, e.Time)
	case flowDone:
		return s.end(model.FlowControl, e.Time)
	case priorityClassCreated:
		s.firstBoot = true
		return true
	case priorityClassesDone:
		return once(&s.priorityClasses, e.Time)
	case roleCreated:
		if s.roles == nil {
			s.roles = phase(model.Bootstrap+"RBAC roles", e.Time, e.Time)
		}
		s.roles.End = e.Time
		return true
	case endpointsReset:
		aboutPeer := !s.firstBoot && !s.priorityClasses.IsZero() && e.Time.Sub(record.Later(s.progress, s.failing)) > resetSoon
		return !aboutPeer && !strings.HasSuffix(l.Rest, "[]") && once(&s.reset, e.Time)
	}
	return false
}

func once(at *time.Time, now time.Time) bool {
	if !at.IsZero() {
		return false
	}
	*at = now
	return true
}

// addGroup counts a group from the line before it: a group prints nothing until it is installed.
func (s *startup) addGroup(e *record.Entry, l Line) bool {
	group, _, ok := l.GroupVersion()
	if !ok || !s.serving.IsZero() {
		s.events.AddAs("custom group "+group, e, l.String())
		return false
	}
	from := record.Later(s.reconciler, s.first.Time)
	if n := len(s.groups); n > 0 {
		if s.groups[n-1].Name == model.InstallGroup+group || n == mostPhases {
			s.groups[n-1].End = e.Time
			return true
		}
		from = s.groups[n-1].End
	}
	installed := phase(model.InstallGroup+group, record.Later(from, s.considered), e.Time)
	installed.Inferred = spans.InferredStart
	s.groups = append(s.groups, installed)
	return true
}

func (s *startup) begin(name string, at time.Time) bool {
	if len(s.waits) < mostPhases {
		s.waits = append(s.waits, phase(name, at, time.Time{}))
	}
	return true
}

// end finishes the oldest wait of that name.
func (s *startup) end(name string, at time.Time) bool {
	for _, w := range s.waits {
		if w.Name == name && w.End.IsZero() {
			w.End = at
			return true
		}
	}
	return false
}

func (s *startup) waiting() bool {
	return slices.ContainsFunc(s.waits, func(w *spans.Span) bool { return w.End.IsZero() })
}

// ready reports whether every sign of readiness has been seen.
func (s *startup) ready() bool {
	return !s.serving.IsZero() && !s.priorityClasses.IsZero() && !s.reset.IsZero() && !s.waiting()
}

// overBy reports whether nothing more can be expected at the time now.
func (s *startup) overBy(now time.Time) bool {
	if s.serving.IsZero() {
		// Other programs print a version and never serve.
		return !s.confirmed && now.Sub(s.progress) > Gap
	}
	return now.Sub(record.Later(s.progress, s.failing)) > Gap || now.Sub(s.progress) > longestUnready
}

// finished reports whether the server seems to have become ready, given that
// the startup was closed at the time now.
func (s *startup) finished(now time.Time) bool {
	hung := s.failing.Sub(s.progress) > hungAfter && now.Sub(s.failing) < Gap/4
	switch {
	case s.serving.IsZero() || s.died != "" || hung:
		return false
	case s.waiting():
		return !s.reset.IsZero() && !s.priorityClasses.IsZero()
	}
	return !s.reset.IsZero() || !s.priorityClasses.IsZero() || now.Sub(s.progress) > Gap
}

func phase(name string, start, end time.Time) *spans.Span {
	return &spans.Span{Kind: spans.KindPhase, Name: name, Start: start, End: end}
}
