// Package facts keeps the little that explain needs to know about each trace,
// with the process that logged it. It reads typed fields and parses no text,
// and nothing that it has stored is ever changed.
package facts

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"time"

	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"

	"github.com/klogspan/klogspan/internal/explain/internal/limit"
	"github.com/klogspan/klogspan/internal/explain/internal/period"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/internal/traffic"
	"github.com/klogspan/klogspan/spans"
)

// A Set holds the facts about some logs. The zero value is empty and ready to
// use. It is not safe for concurrent use.
type Set struct {
	// Slow, if under 500 ms and above zero, makes shorter requests count as slow.
	Slow time.Duration
	// Live says that the logs are still being written, so that their end is not known.
	Live bool
	// Most is how many facts of each kind are kept. Zero means 250,000.
	Most int
	// Traffic counts all requests, the quick ones too. It may be nil.
	Traffic *traffic.Store
	// Unseen lists the logs that could not be read.
	Unseen []model.Unseen
	// WhyEmpty, if set, says why the input gave no trace.
	WhyEmpty string

	slow     bounded[*Operation] // slow requests, and every block
	streams  bounded[*Operation] // long-running requests
	failures bounded[*Operation] // requests that failed quickly
	store    bounded[*StoreOp]
	events   bounded[*Event]
	startups bounded[*Startup]

	processes map[processKey]*Process
	// since is the time before which everything has been forgotten.
	since time.Duration
	words *words
}

// Add takes the next trace, and does not keep it. Traces may come in any order.
func (s *Set) Add(t *spans.Trace) {
	root := t.Root
	from := Source{Process: s.processOf(t), Key: Key{t.ID, root.ID}}
	s.locate(&from, root)
	most := cmp.Or(s.Most, limit.MostFacts)

	switch root.Kind {
	case spans.KindRequest, spans.KindBlock:
		s.addOperation(from, root, most)
	case spans.KindStartup:
		s.startups.add(s.newStartup(from, t), most)
	case spans.KindEtcd:
		s.store.add(s.newStoreOp(from, root), most)
	case spans.KindIncident, spans.KindShutdown:
		s.events.add(s.newEvent(from, t), most)
	}
}

// AddTally counts requests into s.Traffic.
func (s *Set) AddTally(t *spans.Tally) {
	if s.Traffic == nil {
		s.Traffic = &traffic.Store{}
	}
	s.Traffic.Add(t)
}

func (s *Set) addOperation(from Source, root *spans.Span, most int) {
	least := limit.Slow
	if s.Slow > 0 {
		least = min(least, s.Slow)
	}
	quick := root.Kind == spans.KindRequest && len(root.Children) == 0 && root.Duration() < least
	if quick && root.Value(semconv.HTTPResponseStatusCodeKey).AsInt64() < http.StatusTooManyRequests {
		return
	}
	op := s.newOperation(from, root)
	switch {
	case quick:
		s.failures.add(op, most)
	case op.LongRunning:
		s.streams.add(op, most)
	default:
		s.slow.add(op, most)
	}
}

// With returns a Set that also holds some unfinished traces, and leaves s as it
// is. The result is only for reading, and only until s changes.
func (s *Set) With(traces ...*spans.Trace) *Set {
	with := *s
	with.slow, with.streams, with.failures = s.slow.view(), s.streams.view(), s.failures.view()
	with.store, with.events, with.startups = s.store.view(), s.events.view(), s.startups.view()
	with.processes = maps.Clone(s.processes)
	for _, t := range traces {
		with.Add(t)
	}
	return &with
}

// Forget drops what ended before a time, in s.Traffic too.
func (s *Set) Forget(before time.Time) {
	at := period.Offset(before)
	s.since = max(s.since, at)
	s.slow.forget(at)
	s.streams.forget(at)
	s.failures.forget(at)
	s.store.forget(at)
	s.events.forget(at)
	s.startups.forget(at)
	maps.DeleteFunc(s.processes, func(_ processKey, p *Process) bool { return p.Covered.To < at })
	if s.Traffic != nil {
		s.Traffic.Forget(before)
	}
}

// Dropped counts the facts that were left out to bound memory.
func (s *Set) Dropped() int {
	return s.slow.dropped + s.streams.dropped + s.failures.dropped + s.store.dropped + s.events.dropped + s.startups.dropped
}

// A fact is something that happened, and was read somewhere.
type fact interface {
	period.Timed
	source() *Source
	// worth ranks facts when there are too many to keep.
	worth() time.Duration
}

// bounded is a list that drops the facts of least worth when it is full.
type bounded[T fact] struct {
	items   []T
	dropped int
	// droppedUntil is the end of the latest fact that was dropped.
	droppedUntil time.Duration
}

func (b *bounded[T]) add(item T, most int) {
	if len(b.items) >= most {
		items := slices.SortedStableFunc(slices.Values(b.items), func(x, y T) int { return cmp.Compare(y.worth(), x.worth()) })
		keep := most * 3 / 4
		b.dropped += len(items) - keep
		b.droppedUntil = max(b.droppedUntil, period.Hull(items[keep:]).To)
		b.items = slices.Delete(items, keep, len(items))
	}
	b.items = append(b.items, item)
}

// view returns a copy that can grow without writing into b.
func (b bounded[T]) view() bounded[T] {
	b.items = slices.Clip(b.items)
	return b
}

func (b *bounded[T]) forget(before time.Duration) {
	b.items = slices.DeleteFunc(b.items, func(item T) bool { return item.When().To < before })
	if b.droppedUntil < before {
		b.dropped = 0
	}
}
