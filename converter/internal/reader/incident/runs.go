package incident

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/klogspan/klogspan/converter/internal/ids"
	"github.com/klogspan/klogspan/converter/internal/record"
)

// mostRuns bounds the open runs of one sign. The lines of further culprits or
// sites are all counted in one more run, its overflow.
const mostRuns = 64

// runs holds the runs that are open.
type runs struct {
	// list is in the order of their first lines.
	list   []*run
	byKey  map[runKey]*run
	bySign map[string]int
	// began is the time of the log's first line. sawStart is true once a process
	// has started or ended in it, so that later runs are known to be whole.
	began    time.Time
	sawStart bool
	// due is no later than the deadline of any run.
	due time.Time
	// recalled holds the overflows from before a restart, by sign, until their
	// first lines come again.
	recalled map[string]Overflow
}

// An Overflow is what is stored of an open overflow run. A restart cannot count
// its lines again: they look like those of the runs that have ended meanwhile.
type Overflow struct {
	// First is a hash of its first line.
	First uint64    `json:"first"`
	Count int       `json:"count"`
	Last  time.Time `json:"last"`
}

func hashOf(e *record.Entry, l *line) uint64 { return ids.Alias(e.PrintedTime(), l.printed) }

// of returns the run that a line belongs in, which may be new. It returns nil if
// the line was counted before a restart.
func (rs *runs) of(key runKey, e *record.Entry, l *line, node string) *run {
	if r := rs.byKey[key]; r != nil {
		return r
	}
	if e.Mark.Replayed {
		return nil
	}
	stored, isStored := rs.recalled[key.sign]
	resumes := isStored && stored.First == hashOf(e, l)
	if resumes || rs.bySign[key.sign] >= mostRuns {
		key = runKey{name: l.name(), sign: key.sign, overflow: true}
		if r := rs.byKey[key]; r != nil {
			return r
		}
	}
	r := rs.open(key, e, l, node)
	if resumes {
		r.count, r.last = stored.Count-1, stored.Last
		delete(rs.recalled, key.sign)
	}
	return r
}

func (rs *runs) open(key runKey, e *record.Entry, l *line, node string) *run {
	r := &run{key: key, first: *e, last: e.Time, identity: []string{key.name, e.PrintedTime()}}
	if l != nil {
		first := *l
		r.line, r.severity = &first, l.severity
		if key.overflow { // The first line's culprit and site are not those of the rest.
			first.fields, first.form, r.first.Site = nil, noForm, ""
		}
	}
	r.cutTop = !rs.sawStart && e.Time.Sub(rs.began) <= r.gap()
	// klog's microseconds tell runs apart, unless another began in the same one.
	sameID := func(other *run) bool { return slices.Equal(other.identity, r.identity) }
	if e.Kind != record.Message || slices.ContainsFunc(rs.list, sameID) {
		r.identity = appendNode(append(r.identity, l.printed), e, node)
	}
	if rs.byKey == nil {
		rs.byKey, rs.bySign = map[runKey]*run{}, map[string]int{}
	}
	r.key.subject = strings.Clone(key.subject)
	rs.list, rs.byKey[r.key] = append(rs.list, r), r
	rs.bySign[key.sign]++
	rs.due = record.Earlier(rs.due, r.deadline())
	return r
}

// named returns the latest open run of a name, or nil.
func (rs *runs) named(name string) *run {
	var latest *run
	for _, r := range rs.list {
		if r.key.name == name && (latest == nil || r.last.After(latest.last)) {
			latest = r
		}
	}
	return latest
}

// takeOver removes and returns the runs that are over by the time now.
func (rs *runs) takeOver(now time.Time) []*run {
	if len(rs.list) == 0 || !now.After(rs.due) {
		return nil
	}
	var over []*run
	rs.due = now.Add(longestRun)
	rs.list = slices.DeleteFunc(rs.list, func(r *run) bool {
		deadline := r.deadline()
		if !now.After(deadline) {
			rs.due = record.Earlier(rs.due, deadline)
			return false
		}
		over = append(over, r)
		delete(rs.byKey, r.key)
		rs.bySign[r.key.sign]--
		return true
	})
	return over
}

// takeAll removes and returns every run.
func (rs *runs) takeAll() []*run {
	all := rs.list
	*rs = runs{began: rs.began, sawStart: true, recalled: rs.recalled}
	return all
}

// Overflows returns what must be stored of the open runs, by sign.
func (t *Tracker) Overflows() map[string]Overflow {
	stored := maps.Clone(t.runs.recalled)
	for _, r := range t.runs.list {
		if !r.key.overflow {
			continue
		}
		if stored == nil {
			stored = map[string]Overflow{}
		}
		stored[r.key.sign] = Overflow{First: hashOf(&r.first, r.line), Count: r.count, Last: r.last}
	}
	return stored
}

// RecallOverflows restores what Overflows returned before a restart.
func (t *Tracker) RecallOverflows(stored map[string]Overflow) { t.runs.recalled = maps.Clone(stored) }
