// Package explain says what was slow in a log, and why. A Collector boils
// traces down to facts, and the rules in rules.go turn the facts into findings.
// Package render writes them out.
package explain

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"
	"go.opentelemetry.io/otel/trace"

	"github.com/klogspan/klogspan/internal/term"
	"github.com/klogspan/klogspan/spans"
)

const (
	// halfSecond is the apiserver's own idea of slow.
	halfSecond = 500 * time.Millisecond

	maxFacts = 250_000 // of each kind; past it, the shortest are left out
	maxWords = 50_000  // distinct strings that are shared rather than copied
	maxText  = 300     // bytes kept of any one string
)

// A Collector keeps a few facts about each trace, and never the trace itself.
// The zero value is ready to use. It is not safe for concurrent use.
type Collector struct {
	// Slow, if under 500 ms and above zero, makes shorter requests count as slow.
	Slow time.Duration
	// EtcdLog says that etcd's own log was read, even if it gave no trace, and
	// Unread counts the inputs that could not be read in full. Result reads both.
	EtcdLog bool
	Unread  int
	// WhyEmpty, if set, says why the input gave no trace.
	WhyEmpty string

	slow     bounded[*operation] // slow requests, and every block
	streams  bounded[*operation] // long-running requests
	failures bounded[*operation] // requests that failed quickly
	etcd     bounded[*event]
	events   bounded[*event] // incidents and shutdowns
	startups bounded[*startup]

	covered   interval
	processes map[process]*process
	words     map[string]string
}

// A process is the writer of a log.
type process struct{ cluster, service, version, server string }

// who names the program, as the subject of a sentence.
func (p *process) who() string {
	if p.service == "" || strings.HasPrefix(p.service, "unknown_service") {
		return "A process"
	}
	return p.service
}

// A source says where a fact was read.
type source struct {
	*process
	spanKey
	file string
	line int64
}

func (s source) evidence(what string) Evidence {
	return Evidence{File: s.file, Line: s.line, Trace: s.trace, What: what}
}

// Add takes the next trace. They may come in any order.
func (c *Collector) Add(t *spans.Trace) {
	root := t.Root
	c.covered = c.covered.join(intervalOf(root))
	from := source{process: c.processOf(t), spanKey: spanKey{t.ID, root.ID}}
	c.locate(&from, root)

	switch root.Kind {
	case spans.KindRequest, spans.KindBlock:
		c.addOperation(from, root)
	case spans.KindStartup:
		c.startups.add(c.newStartup(from, root))
	case spans.KindEtcd:
		c.etcd.add(c.newEvent(from, root))
	case spans.KindIncident, spans.KindShutdown:
		c.events.add(c.newEvent(from, root))
	}
}

func (c *Collector) addOperation(from source, root *spans.Span) {
	least := halfSecond
	if c.Slow > 0 {
		least = min(least, c.Slow)
	}
	quick := root.Kind == spans.KindRequest && len(root.Children) == 0 && root.Duration() < least
	if quick && root.Value(semconv.HTTPResponseStatusCodeKey).AsInt64() < http.StatusTooManyRequests {
		return
	}
	switch op := c.newOperation(from, root); {
	case quick:
		c.failures.add(op)
	case op.longRunning:
		c.streams.add(op)
	default:
		c.slow.add(op)
	}
}

func (c *Collector) locate(from *source, s *spans.Span) {
	if s.Origin != nil {
		from.file, from.line = c.share(s.Origin.File), s.Origin.Line
	}
}

func (c *Collector) processOf(t *spans.Trace) *process {
	get := func(key attribute.Key) string {
		v, _ := t.Resource.Value(key)
		return c.text(v.AsString())
	}
	key := process{
		cluster: get(semconv.K8SClusterNameKey), service: get(semconv.ServiceNameKey),
		version: get(semconv.ServiceVersionKey), server: get(semconv.ServiceInstanceIDKey),
	}
	if c.processes[key] == nil {
		if c.processes == nil {
			c.processes = map[process]*process{}
		}
		c.processes[key] = new(key)
	}
	return c.processes[key]
}

// text makes log text fit to stand in a sentence, where backticks mark our own commands.
func (c *Collector) text(s string) string {
	if len(s) > maxText {
		s = strings.ToValidUTF8(s[:maxText/2], "") + "…" + strings.ToValidUTF8(s[len(s)-maxText/2:], "")
	}
	return c.share(strings.ReplaceAll(term.Safe(s), "`", "'"))
}

func (c *Collector) field(s *spans.Span, key attribute.Key) string {
	return c.text(s.Value(key).AsString())
}

func (c *Collector) list(s *spans.Span, key attribute.Key) []string {
	var out []string
	for _, item := range s.Value(key).AsStringSlice() {
		out = append(out, c.text(item))
	}
	return out
}

// share returns a copy of s, so that a short string does not hold on to a long line.
func (c *Collector) share(s string) string {
	if known, ok := c.words[s]; ok {
		return known
	}
	if c.words == nil || len(c.words) >= maxWords {
		c.words = map[string]string{}
	}
	s = strings.Clone(s)
	c.words[s] = s
	return s
}

// bounded is a list that drops its shortest items when it is full.
type bounded[T timed] struct {
	items   []T
	dropped int
}

func (b *bounded[T]) add(item T) {
	if len(b.items) == maxFacts {
		slices.SortStableFunc(b.items, func(x, y T) int { return cmp.Compare(y.when().length(), x.when().length()) })
		const keep = maxFacts * 3 / 4
		b.items = slices.Delete(b.items, keep, maxFacts)
		b.dropped += maxFacts - keep
	}
	b.items = append(b.items, item)
}

type spanKey struct {
	trace trace.TraceID
	root  trace.SpanID
}
