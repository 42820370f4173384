package incident

import (
	"slices"
	"strings"
	"time"

	"github.com/klogspan/klogspan/converter/internal/ids"
	"github.com/klogspan/klogspan/converter/internal/klog"
	"github.com/klogspan/klogspan/converter/internal/record"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/spans"
)

const (
	// runGap is the silence that ends a run. Controllers back off to a minute or
	// two between tries, and their errors should stay one run.
	runGap = 150 * time.Second
	// burstGap is the same for runs that have a form. Their IDs depend on it.
	burstGap = time.Minute
	// longestRun cuts lines that never stop into pieces, so that each is sent.
	longestRun = 10 * time.Minute
	// mostListed bounds the checks, groups and versions of a run.
	mostListed = 256
)

// A runKey is what the lines of one run have in common.
type runKey struct {
	name, sign string
	// subject is the culprit and the other fields that tell faults apart, or the
	// site of an error with no row.
	subject  string
	overflow bool
}

// subjectFields are the fields of a sign that name a thing. Its others, such as
// a duration, may change from line to line.
var subjectFields = []string{record.CulpritField, "peer", "hook", "resource", "unit", "container", "lease"}

func (l *line) runKey(e *record.Entry) runKey {
	key := runKey{name: l.name(), sign: l.signID()}
	switch l.form {
	case requestError:
		key.name = model.RequestErrors
	case etcdError:
		key.name = model.EtcdErrors
	case failedCheck:
		key.name = model.HealthCheckFailed
		return key
	}
	switch {
	case key.sign != k8s.SignOther:
		for _, name := range subjectFields {
			if value := l.fields[name]; value != "" {
				key.subject += name + "=" + value + " "
			}
		}
	case l.form != noForm:
	case e.Kind == record.Message && e.Site != "":
		key.subject = e.Site
	default: // logrus prints no site, and etcd one for all of raft's lines
		key.subject = leadingWords(l.Text)
	}
	return key
}

// leadingWords returns the first words of a message, without those that look like values.
func leadingWords(message string) string {
	const most = 6
	var words []string
	for word := range strings.FieldsSeq(message) {
		if !strings.ContainsAny(word, `0123456789/"'=`) {
			words = append(words, word)
		}
		if len(words) == most || strings.HasSuffix(word, ":") && len(words) > 1 {
			break
		}
	}
	return strings.Join(words, " ")
}

// A run is a series of lines of one kind with no long gap between them.
type run struct {
	key runKey
	// line is the first line, read from first. It is nil in a run of API groups.
	line  *line
	first record.Entry
	// identity is what the run's IDs are hashed from.
	identity []string
	// cutTop is true if the log may begin inside the run.
	cutTop bool

	last     time.Time
	count    int
	severity byte
	// latest is the last line's message.
	latest klog.Message
	events record.Events
	checks []string
	groups []*spans.Span
}

func (r *run) hasForm() bool { return r.line == nil || r.line.form != noForm }

func (r *run) gap() time.Duration {
	if r.hasForm() {
		return burstGap
	}
	return runGap
}

// deadline returns the time after which the run is over.
func (r *run) deadline() time.Time {
	return record.Earlier(r.last.Add(r.gap()), r.first.Time.Add(longestRun))
}

// tally counts a line.
func (r *run) tally(e *record.Entry) {
	r.count++
	r.last = record.Later(r.last, e.Time)
}

func (r *run) add(e *record.Entry, l *line) {
	r.tally(e)
	if r.key.overflow {
		return
	}
	const rising = "IWEF"
	if strings.IndexByte(rising, l.severity) > strings.IndexByte(rising, r.severity) {
		r.severity = l.severity
	}
	r.latest = l.Message
	r.events.AddAlike(e, l.whole)
}

func (r *run) addChecks(checks []string) {
	for _, check := range checks {
		if len(r.checks) < mostListed && !slices.Contains(r.checks, check) {
			r.checks = append(r.checks, check)
		}
	}
}

func (r *run) addGroup(group, version string, at time.Time) {
	name := model.InstallGroup + group
	i := slices.IndexFunc(r.groups, func(s *spans.Span) bool { return s.Name == name })
	if i < 0 {
		if len(r.groups) == mostListed {
			return
		}
		i = len(r.groups)
		r.groups = append(r.groups, &spans.Span{Kind: spans.KindPhase, Name: name, Start: at})
	}
	s := r.groups[i]
	s.End = at
	versions := s.Value(model.KeyVersions).AsStringSlice()
	if len(versions) < mostListed && !slices.Contains(versions, version) {
		s.Attributes = append(s.Attributes[:0], model.KeyVersions.StringSlice(append(versions, version)))
	}
}

// piece makes the run's span. Unless the run has groups, it shares nothing with it.
func (r *run) piece() *record.Piece {
	s := &spans.Span{
		Kind: spans.KindIncident, Name: r.key.name, Start: r.first.Time, End: r.last,
		Events: r.events.List(), Children: r.groups, Origin: r.first.Origin(),
	}
	record.AddValue(s, spans.KeyCount.Int(r.count))
	if len(r.checks) > 0 {
		record.AddValue(s, model.KeyChecks.StringSlice(r.checks))
	}
	if r.key.overflow {
		record.AddValue(s, model.KeyOverflow.Bool(true))
	}
	p := record.NewPiece(s, &r.first, r.identity...)
	if r.line == nil {
		return p
	}
	p.Service = r.line.service
	// A file that overlaps this one may have the run from an earlier line.
	if r.last.Nanosecond() != 0 {
		p.CutTop, p.Alias = r.cutTop, ids.Alias(r.key.name, r.last.String(), r.latest.String())
	}
	r.line.fail(s)
	s.Origin = r.first.Origin(s.Error)
	last := record.Excerpt(r.latest.Sentence())
	if last != s.Error {
		record.Add(s, model.KeyLastError, last)
	}
	record.Add(s, model.KeySeverity, record.SeverityName(r.severity))
	r.line.describe(s, &r.first, r.count)
	return p
}
