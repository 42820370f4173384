package lifecycle

import (
	"slices"
	"strings"
	"time"

	"github.com/klogspan/klogspan/converter/internal/record"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/spans"
)

const (
	// Gap is the silence that ends a startup that is serving, a shutdown or a burst.
	Gap = time.Minute
	// The most patient post-start hooks give up after a minute, and the process dies.
	longestHook = Gap + 5*time.Second
	// Failing health checks keep a startup open for no longer than this.
	longestUnready = 15 * time.Minute
	// On a restart the endpoints are reset this soon after the priority classes,
	// if at all. A later reset is about a peer.
	resetSoon = 15 * time.Second
	// A restart is usually ready this soon after them.
	readySoon = 5 * time.Second
	// Checks that have failed for this long with no progress show a hung start.
	hungAfter = 10 * time.Second
	// The kubelet's slowest probe comes every 10 s. After this long without a
	// failure, the checks have passed.
	probeGap = 15 * time.Second

	mostPhases = 512
)

// startup gathers the lines of one start.
type startup struct {
	opening
	// These say which kinds of marker have been seen, to tell a new process's.
	sawHost, sawVersion, sawLater bool
	// cutTop is true if the log begins after the process did.
	cutTop bool
	// confirmed is true once a line shows that this is a kube-apiserver.
	confirmed bool
	verbose   bool

	reconciler, serving, priorityClasses, reset time.Time
	// nearlyReady is when a restart had nothing left but, perhaps, the reset.
	nearlyReady time.Time
	firstBoot   bool
	// progress is the last sign of it, failing the last failed health check, and
	// last the last line of any kind.
	progress, failing, last time.Time
	checks                  []string
	obstacles               obstacles

	groups []*spans.Span
	// considered is the last line about which groups to install. Until then the
	// time goes to building the storage of all of them.
	considered time.Time
	// waits are the phases that run side by side. An unfinished one has no End.
	waits []*spans.Span
	roles *spans.Span
	// Each list of events has a bound of its own, so that none crowds out another.
	warnings, notes, failedChecks record.Events

	// died is the line with which the process ended, and failedHook the hook that it names.
	died, failedHook string
	// stopped is when the process was told to stop. Its shutdown may then show
	// that it was never ready.
	stopped    time.Time
	neverReady bool
}

func newStartup(e *record.Entry, l Line) *startup {
	return &startup{opening: openedBy(e), cutTop: !l.Marker.isFirst(), progress: e.Time}
}

// isRepeat reports whether a first marker cannot be this process's.
func (s *startup) isRepeat(m Marker) bool {
	switch m {
	case ExternalHost:
		return s.sawLater || s.sawHost
	case Version:
		return s.sawLater || s.sawVersion
	}
	return s.sawLater || s.sawHost || s.sawVersion
}

// add takes a line. shared says that other programs write to the same log.
func (s *startup) add(e *record.Entry, l Line, shared bool) {
	s.last = record.Later(s.last, e.Time)
	s.confirmed = s.confirmed || l.OnlyAPIServer()
	s.verbose = s.verbose || l.showsVerbosity()
	s.sawHost = s.sawHost || l.Marker == ExternalHost
	s.sawVersion = s.sawVersion || l.Marker == Version

	checks := l.FailedChecks()
	switch {
	case checks != nil:
		s.failing, s.checks, s.verbose = e.Time, checks, true
		s.failedChecks.AddAs(strings.Join(checks, ","), e, l.String())
	case strings.HasPrefix(l.Text, "[-]"): // it says why one check failed
		s.failedChecks.Add(e, l.Text)
	case l.Marker == groupSkipped || l.Marker == note:
		s.notes.AddAs(l.String(), e, l.String())
	case e.Severity != 'I':
		s.warnings.Add(e, l.String())
		s.obstacles.see(e.Time, l, s.mayBeReadyAt(e.Time))
	}
	if s.advance(e, l, shared) {
		s.madeProgress(e, l)
	}
}

func (s *startup) madeProgress(e *record.Entry, l Line) {
	s.sawLater = s.sawLater || !l.Marker.isFirst()
	s.progress = record.Later(s.progress, e.Time)
	if !s.firstBoot && !s.priorityClasses.IsZero() && !s.waiting() {
		setOnce(&s.nearlyReady, e.Time)
	}
	switch l.Marker {
	case ExternalHost, Version, reconciler, serving, crdDone, flowDone, priorityClassesDone, endpointsReset, syncDone:
		s.quote(e, l)
	}
}

// lastSign returns the last time at which the server was known to be starting.
func (s *startup) lastSign() time.Time {
	return record.Later(record.Later(s.progress, s.failing), s.obstacles.last)
}

// mayBeReadyAt reports whether a restart, which need not say so, has had the
// time to become ready.
func (s *startup) mayBeReadyAt(now time.Time) bool {
	return !s.nearlyReady.IsZero() && now.Sub(record.Later(s.progress, s.failing)) > readySoon
}

// isLaterFault reports whether a line is about a server that had become ready
// without saying so: checks that fail anew, and are not those of a start.
func (s *startup) isLaterFault(e *record.Entry, l Line) bool {
	checks := l.FailedChecks()
	if checks == nil || s.nearlyReady.IsZero() || e.Time.Sub(s.lastSign()) <= probeGap {
		return false
	}
	return !slices.ContainsFunc(checks, k8s.IsStartupCheck)
}

// linksUntil returns the time, up to now, until which requests count as during
// the startup. A restart may print no last marker, and so stay open long after
// it is ready.
func (s *startup) linksUntil(now time.Time) time.Time {
	if !s.stopped.IsZero() {
		now = record.Earlier(now, s.stopped)
	}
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
		return setOnce(&s.reconciler, e.Time)
	case serving:
		return setOnce(&s.serving, e.Time)
	case groupAdded:
		return s.addGroup(e, l)
	case syncWait:
		// In k3s, the waits after that point belong to the other components.
		return (!shared || s.priorityClasses.IsZero()) && s.begin(model.SyncCaches+l.syncName(), e.Time)
	case syncDone, syncPartlyDone:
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
		return setOnce(&s.priorityClasses, e.Time)
	case roleCreated:
		if s.roles == nil {
			s.roles = phase(model.Bootstrap+"RBAC roles", e.Time, e.Time)
		}
		s.roles.End = e.Time
		return true
	case endpointsReset:
		aboutPeer := !s.firstBoot && !s.priorityClasses.IsZero() && e.Time.Sub(s.lastSign()) > resetSoon
		return !aboutPeer && !strings.HasSuffix(l.Rest, "[]") && setOnce(&s.reset, e.Time)
	}
	return false
}

// setOnce sets a time that is still zero, and reports whether it did.
func setOnce(at *time.Time, now time.Time) bool {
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
		s.notes.AddAs(l.String(), e, l.String())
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

// ready reports whether every sign of readiness has been seen. The last is sure:
// a server resets the endpoints only once its own /readyz has passed.
func (s *startup) ready() bool {
	return !s.serving.IsZero() && !s.priorityClasses.IsZero() && !s.reset.IsZero() && !s.waiting()
}

// overBy reports whether nothing more can be expected at the time now.
func (s *startup) overBy(now time.Time) bool {
	if s.serving.IsZero() {
		// Other programs print a version and never serve.
		return !s.confirmed && now.Sub(s.progress) > Gap
	}
	return now.Sub(s.lastSign()) > longestHook || now.Sub(s.progress) > longestUnready
}

// exit takes the line with which the process ended.
func (s *startup) exit(e *record.Entry, cause string) {
	s.last = record.Later(s.last, e.Time)
	hook := failedHook(cause)
	// A server that was up and then died did finish starting.
	stillStarting := s.priorityClasses.IsZero() || s.waiting() || e.Time.Sub(record.Later(s.progress, s.failing)) < hungAfter
	if hook != "" || stillStarting || s.obstacles.remainAt(e.Time) {
		s.died, s.failedHook = cause, hook
	}
}

// addWhileStopping takes a line of the shutdown that cut the startup short.
func (s *startup) addWhileStopping(l Line) {
	// A server writes its lease only once it is ready, and so has none to remove.
	hasNoLease := strings.HasPrefix(l.Text, "Unable to remove endpoints from kubernetes service: StorageError: key not found")
	if hasNoLease && s.reset.IsZero() || failedHook(l.Text) != "" {
		s.neverReady = true
	}
}

// finished reports whether the server seems to have become ready, given that
// the startup was closed at the time now.
func (s *startup) finished(now time.Time) bool {
	provedReady := !s.reset.IsZero() && !s.priorityClasses.IsZero()
	hung := s.failing.Sub(s.progress) > hungAfter && now.Sub(s.failing) < probeGap
	// The first boot of a cluster has to create the endpoints, and so would have said so.
	owesReset := s.firstBoot && (!s.stopped.IsZero() || !s.obstacles.first.IsZero())
	obstructed := s.obstacles.remainAt(now) && s.obstacles.last.After(s.progress)
	switch {
	case s.serving.IsZero() || s.died != "" || s.neverReady || hung:
		return false
	case s.waiting():
		return provedReady
	case !s.reset.IsZero():
		return true
	case owesReset || obstructed:
		return false
	}
	return !s.priorityClasses.IsZero() || now.Sub(s.progress) > Gap
}

func phase(name string, start, end time.Time) *spans.Span {
	return &spans.Span{Kind: spans.KindPhase, Name: name, Start: start, End: end}
}
