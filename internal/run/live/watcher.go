// Package live diagnoses logs as they are written. It has no rules of its own:
// every few seconds it explains the last quarter of an hour, and says what has
// begun, changed or ended since the look before. It does no I/O.
package live

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"go.opentelemetry.io/otel/attribute"

	"github.com/klogspan/klogspan/internal/explain"
	"github.com/klogspan/klogspan/internal/explain/facts"
	"github.com/klogspan/klogspan/internal/traffic"
	"github.com/klogspan/klogspan/spans"
)

const (
	// A diagnosis is announced at the second look that makes it, since etcd's line
	// may come a moment after the requests that it explains. With the 5 s for
	// which a trace waits for its partners, that is 15 s after the evidence.
	lookEvery = 5 * time.Second
	// window holds three starts of a crash loop at the kubelet's longest back-off.
	window = 15 * time.Minute
	// quietFor ends a diagnosis. It is twice the slowest common retry, and longer
	// than the converter holds a trace back.
	quietFor = 2 * time.Minute
	// partEvery is how much of a lasting diagnosis goes into one trace. With
	// quietFor it must fit in the window.
	partEvery = 5 * time.Minute
	// mostFacts bounds each kind of fact, and so the memory and time of a look.
	mostFacts = 5000
	// trafficBytes bounds the counts of all requests. Past it, older seconds are merged.
	trafficBytes = 4 << 20
	// mostActive bounds the series of a metric whose labels come from logs.
	mostActive = 50
)

// A Source is what a Watcher asks at each look. *converter.Converter is one.
type Source interface {
	Logs() []spans.Log
	Unfinished() []*spans.Trace
}

// Config says what a Watcher sees, and whom it tells.
type Config struct {
	// Slow and Resource are those of the Converter's options.
	Slow     time.Duration
	Resource []attribute.KeyValue
	// Complete says that the logs are an archive. They are then explained whole, at Close.
	Complete bool
	// Notify hears of each change.
	Notify func(Notice)
	// Emit, if set, takes the diagnoses' traces.
	Emit func(*spans.Trace)
}

// A Watcher diagnoses one cluster. It is not safe for concurrent use.
type Watcher struct {
	cfg   Config
	facts facts.Set
	clock clock

	lastLook time.Time
	// added counts the traces and tallies since then.
	added, tallies int
	// Whatever ended by settled has been dealt with. A moving window changes the
	// reading of its oldest facts, and that must not pass for news.
	settled  time.Time
	episodes map[string]*episode
	active   []Labels
}

// NewWatcher returns a Watcher that has seen nothing.
func NewWatcher(cfg Config) *Watcher {
	w := &Watcher{cfg: cfg, episodes: map[string]*episode{}}
	w.facts.Slow, w.facts.Live = cfg.Slow, !cfg.Complete
	if !cfg.Complete {
		w.facts.Most = mostFacts
		w.facts.Traffic = &traffic.Store{Budget: trafficBytes}
	}
	return w
}

// Add takes a finished trace.
func (w *Watcher) Add(t *spans.Trace) {
	w.facts.Add(t)
	w.added++
}

// AddTally takes the counts of all requests.
func (w *Watcher) AddTally(t *spans.Tally) {
	w.facts.AddTally(t)
	w.tallies++
}

// Update takes a look, if one is due by the time of day now. It reports whether it did.
func (w *Watcher) Update(source Source, now time.Time) (looked bool) {
	// A backlog comes so fast that facts would be dropped before they were explained.
	backlog := w.added >= mostFacts && w.clock.logTime(now).Sub(w.clock.newest) >= quietFor
	due := now.Sub(w.lastLook) >= lookEvery || backlog
	if !due || w.cfg.Complete {
		return false
	}
	w.look(source, now, false)
	return true
}

// Close takes a last look, and ends every diagnosis.
func (w *Watcher) Close(source Source, now time.Time) { w.look(source, now, true) }

// Active returns the diagnoses that last, the worst first. The caller may keep the slice.
func (w *Watcher) Active() []Labels { return w.active }

// A moment is the time of a look, by each of the clocks.
type moment struct {
	// now is the time of day, and logTime what a line written now would bear.
	now, logTime time.Time
	readUpTo     time.Time
	// idle is true if no line has come since the last look, and last if none will.
	idle, last bool
}

func (w *Watcher) look(source Source, now time.Time, last bool) {
	logs := source.Logs()
	before := w.clock.newest
	w.clock.observe(newestLine(logs), now)
	at := moment{now: now, logTime: w.clock.logTime(now), readUpTo: w.clock.readUpTo(now), last: last}
	at.idle = w.added+w.tallies == 0 && w.clock.newest.Equal(before)
	w.lastLook, w.added, w.tallies = now, 0, 0
	if at.idle && len(w.episodes) == 0 {
		return
	}

	// A log that ended before the window would come back as a process with no facts.
	start := w.settled.Add(quietFor - window)
	w.facts.SetLogs(slices.DeleteFunc(logs, func(l spans.Log) bool { return l.Last.Before(start) }))
	result := explain.Explain(w.facts.With(source.Unfinished()...))
	w.follow(result, at)

	settled := at.readUpTo.Add(-quietFor)
	if settled.After(w.settled) {
		w.settled = settled
		w.facts.Forget(at.readUpTo.Add(-window))
	}
}

func newestLine(logs []spans.Log) (newest time.Time) {
	for _, l := range logs {
		if l.Last.After(newest) {
			newest = l.Last
		}
	}
	return newest
}

// follow brings the episodes into line with the latest result.
func (w *Watcher) follow(result *explain.Result, at moment) {
	w.active = nil
	made := map[string]bool{}
	for _, d := range result.Diagnoses {
		e := cmp.Or(w.episodes[d.Key], &episode{since: w.settled})
		news := e.news(d)
		if news == nil {
			continue
		}
		w.episodes[d.Key], made[d.Key] = e, true
		e.missed = false
		w.advance(e, news, result.Servers, at)
		w.noteActive(e)
	}
	for _, key := range slices.Sorted(maps.Keys(w.episodes)) {
		e := w.episodes[key]
		if made[key] {
			continue
		}
		if e.active && !e.missed && !at.last {
			// A trace that has just finished is for a moment neither open nor handed out.
			e.missed = true
			w.noteActive(e)
			continue
		}
		if e.active {
			// Later evidence has given its findings another cause, or cleared them.
			e.active = false
			w.cfg.Notify(Notice{State: Withdrawn, Labels: e.labels})
		}
		if !e.end.After(w.settled) {
			delete(w.episodes, key)
		}
	}
}

func (w *Watcher) noteActive(e *episode) {
	if e.active && len(w.active) < mostActive && !slices.Contains(w.active, e.labels) {
		w.active = append(w.active, e.labels)
	}
}
