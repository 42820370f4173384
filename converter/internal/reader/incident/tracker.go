package incident

import (
	"cmp"
	"strings"
	"time"

	"github.com/klogspan/klogspan/converter/internal/klog"
	"github.com/klogspan/klogspan/converter/internal/reader/lifecycle"
	"github.com/klogspan/klogspan/converter/internal/record"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
)

// A Tracker finds the incidents in one log.
type Tracker struct {
	// Emit takes each finished incident.
	Emit func(*record.Piece)
	// Node is the machine that the log is from, if known. Some loggers print whole
	// seconds, so it has to tell apart the same line on two machines.
	Node string
	// WarnsOfWebhooks is true once the log has shown a webhook's warning. The
	// errors that repeat those are then no failures of their own.
	WarnsOfWebhooks bool

	runs      runs
	lastMatch match
	// etcdLastWords is the fatal message that etcd has just logged, if any.
	etcdLastWords string
}

// An Outcome says what became of a line.
type Outcome uint8

// The outcomes.
const (
	Unused Outcome = iota // it is routine, or a warning that has no row
	Used                  // it is part of an incident
	Exits                 // it is an incident, and the process ends with it
)

// Add takes a message. firstLine is its first line, if it has several. within
// says whether it fell inside a startup or a shutdown.
func (t *Tracker) Add(e *record.Entry, m lifecycle.Line, firstLine string, within bool) Outcome {
	if !within && t.addToRegistration(e, m) {
		return Used
	}
	l := line{Message: m.Message}
	if e.Kind == record.Message {
		l.form, l.rest = formOf(m.Message)
	}
	if l.form == webhookError && t.WarnsOfWebhooks {
		return Used
	}
	t.WarnsOfWebhooks = t.WarnsOfWebhooks || l.form == webhookWarning
	l.whole = m.String()
	l.printed = cmp.Or(firstLine, l.whole)
	checks := m.FailedChecks()
	if checks != nil && e.Kind == record.Message {
		if within { // Checks fail until a server is ready, and again while it stops.
			return Unused
		}
		l.form = failedCheck
	}
	l.match(e, &t.lastMatch)
	if l.form == etcdError {
		l.checkEtcdError()
	}
	return t.take(e, &l, checks)
}

// checkEtcdError takes that form from a failed gRPC call that a healthy apiserver
// gave up by itself, or that went to another server. The latter also loses a sign
// that would blame the datastore.
func (l *line) checkEtcdError() {
	switch {
	case dialsAnotherServer(l.whole):
		l.form = noForm
		if l.sign != nil && strings.HasPrefix(l.sign.ID, k8s.ServiceEtcd) {
			l.sign, l.fields = nil, nil
		}
	case l.has(k8s.Routine), l.sign == nil && k8s.IsHangUp(l.whole):
		l.form = noForm
	}
}

// AddBare takes a line that has no header. Many programs start a line with
// "Error: ", so that counts only if it proves something, or if mayExit says that
// the process is one that prints it as it exits. In a paste that does not show
// whose log it is, a symptom is enough.
func (t *Tracker) AddBare(e *record.Entry, mayExit, isNameless bool) Outcome {
	l := line{Message: klog.Message{Text: e.Text}, whole: e.Text, printed: e.Text}
	l.form, l.rest = bareForms.Find(e.Text)
	if l.form == noForm && e.Severity == 'I' {
		return Unused // It goes on with another line.
	}
	// etcd's loggers panic with the message that they have just logged as fatal.
	if l.form == processPanic && l.rest != "" && l.rest == t.etcdLastWords {
		t.etcdLastWords = ""
		return Exits
	}
	l.match(e, &t.lastMatch)
	showsFault := l.has(k8s.Proof) || isNameless && l.has(k8s.Symptom) && !MayBeToolsError(e.Text)
	if l.form == exitError && !mayExit && !showsFault {
		return Unused
	}
	return t.take(e, &l, nil)
}

// take makes a span of a line, or adds it to its run.
func (t *Tracker) take(e *record.Entry, l *line, checks []string) Outcome {
	t.etcdLastWords = ""
	if l.exits() && e.Program == k8s.Etcd {
		t.etcdLastWords = l.Text
	}
	if l.form == noForm && (l.sign == nil || l.has(k8s.Routine)) {
		return Unused
	}
	name := l.singleName()
	if name == "" {
		r := t.runs.of(l.runKey(e), e, l, t.Node)
		if r != nil {
			r.add(e, l)
			r.addChecks(checks)
		}
		return Used
	}
	if l.exits() || l.has(k8s.Started) {
		t.Close(e.Time)
	}
	if !e.Mark.Replayed {
		t.Emit(l.single(name, e, t.Node))
	}
	if l.exits() {
		return Exits
	}
	return Used
}

// addToRegistration takes the lines with which a running server installs API
// groups, and reports whether m is one.
func (t *Tracker) addToRegistration(e *record.Entry, m lifecycle.Line) bool {
	key := runKey{name: model.RegisterAPIs}
	group, version, isGroup := m.GroupVersion()
	if isGroup {
		r := t.runs.of(key, e, nil, "")
		if r != nil {
			r.tally(e)
			r.addGroup(group, version, e.Time)
		}
		return true
	}
	// A chart's Services and quotas come with its CRDs.
	r := t.runs.byKey[key]
	if r == nil || !m.IsNote() {
		return false
	}
	r.events.AddAs(m.String(), e, m.String())
	return true
}

// AddCheckDetail adds a line that says why a health check failed, such as
// "[-]etcd failed: reason withheld", to its run.
func (t *Tracker) AddCheckDetail(e *record.Entry) {
	if r := t.runs.named(model.HealthCheckFailed); r != nil {
		r.events.Add(e, e.Text)
	}
}

// Correct moves the open runs.
func (t *Tracker) Correct(c record.Correction) {
	for _, r := range t.runs.list {
		c.Gathered(&r.first, &r.events, r.groups...)
		c.Times(&r.last)
	}
	c.Times(&t.runs.began, &t.runs.due)
}

// Advance finishes the runs that are over by the time now.
func (t *Tracker) Advance(now time.Time) {
	if t.runs.began.IsZero() {
		t.runs.began = now
	}
	t.finish(t.runs.takeOver(now))
}

// Close finishes every run.
func (t *Tracker) Close(time.Time) { t.finish(t.runs.takeAll()) }

func (t *Tracker) finish(over []*run) {
	for _, r := range over {
		t.Emit(r.piece())
	}
}

// Held passes the mark of each open run to visit.
func (t *Tracker) Held(visit func(record.Mark)) {
	for _, r := range t.runs.list {
		visit(r.first.Mark)
	}
}

// Unfinished returns a span for each open run of errors, as it is so far.
func (t *Tracker) Unfinished() []*record.Piece {
	var pieces []*record.Piece
	for _, r := range t.runs.list {
		if r.line != nil {
			pieces = append(pieces, r.piece())
		}
	}
	return pieces
}
