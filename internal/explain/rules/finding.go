package rules

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/klogspan/klogspan/internal/explain/facts"
	"github.com/klogspan/klogspan/internal/explain/internal/limit"
	"github.com/klogspan/klogspan/internal/explain/internal/list"
	"github.com/klogspan/klogspan/internal/explain/internal/period"
	"github.com/klogspan/klogspan/internal/explain/internal/say"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/term"
)

// A Finding is one episode of one symptom.
type Finding struct {
	period.Period
	// ID is hashed from the rule, the topic and the first evidence.
	ID    string
	Cause Cause
	Rule  Rule
	// Topic keeps a rule's findings apart: a webhook, a client, a priority level, a sign.
	Topic string
	// Webhook is the admission webhook to blame, where the log names it.
	Webhook string
	Cluster string
	// Programs logged it, and Servers are their service.instance.id.
	Programs   []facts.Program
	Servers    []string
	Start, End time.Time
	Basis      Basis
	Severity   k8s.Harm

	// Title is a few words, such as "Storage stall". Summary is one sentence.
	Title, Summary string
	// Details are further sentences: how it is known, the consequences, the suspects.
	Details []string
	// Next says what to check, and Command is a line to copy. Either may be empty.
	Next, Command string

	// Victims lost 500 ms, or most of their time, to the cause, or failed; the worst
	// hit comes first. Suspects may have brought it about.
	Victims, Suspects []trace.TraceID
	// Failed counts the victims that failed, and Lines the lines of errors behind it.
	Failed, Lines int
	// Evidence holds a few places to look, the most telling first.
	Evidence []Evidence

	// Hit holds the wait of each of Victims.
	Hit []Wait
	// What it was made of. Waits also holds the calls that the engine could not place in a request.
	Waits  []Wait
	Events []*facts.Event
	Store  []*facts.StoreOp
	Lives  []*Life
	// Sign is what its errors mean, and Culprit what they blame. Sign is never nil.
	Sign    *k8s.Sign
	Culprit string
	// Calls holds the length of each call to a webhook or an aggregated API.
	Calls []time.Duration
	// Outage is the part of a downtime in which no other apiserver was ready.
	Outage period.Period

	weight time.Duration
}

// Evidence points at a span, and at the line that it was read from.
type Evidence struct {
	File string
	Line int64
	facts.Key
	// What describes the span in a few words, such as "PUT leases, 3.2s".
	What string
}

// EvidenceOf points at a fact.
func EvidenceOf(from *facts.Source, what string) Evidence {
	return Evidence{File: from.File, Line: from.Line, Key: from.Key, What: what}
}

// A Basis says how a cause is known.
type Basis string

const (
	// Measured means that the log itself states or times the cause.
	Measured Basis = "measured"
	// Inferred means that the cause was worked out, such as from what else waited then.
	Inferred Basis = "inferred"
)

// Probably returns "probably " if the cause was inferred, and "" otherwise.
func (b Basis) Probably() string { return say.If(b == Inferred, "probably ") }

var noSign = &k8s.Sign{}

func newFinding(rule Rule, cause Cause, title string, at period.Period) *Finding {
	return &Finding{Period: at, Rule: rule, Cause: cause, Title: title, Basis: Measured, Severity: k8s.Minor, Sign: noSign}
}

// ofWaits starts a finding from its victims.
func ofWaits(rule Rule, cause Cause, title string, waits []Wait) *Finding {
	f := newFinding(rule, cause, title, period.Hull(waits))
	f.Waits = slices.Clone(waits)
	slices.SortFunc(f.Waits, func(a, b Wait) int {
		if a.Lost != b.Lost {
			return cmp.Compare(b.Lost, a.Lost)
		}
		return cmp.Compare(a.Op.rank, b.Op.rank)
	})
	f.Hit = Counted(f.Waits)
	if !slices.ContainsFunc(waits, func(w Wait) bool { return !w.Inferred }) {
		f.Basis = Inferred
	}
	if len(waits) > 0 && f.worst().Lost >= limit.Noticeable {
		f.Severity = k8s.Degraded
	}
	return f
}

// cite adds a place to the evidence.
func (f *Finding) cite(from *facts.Source, what string) {
	if len(f.Evidence) < limit.MostEvidence {
		f.Evidence = append(f.Evidence, EvidenceOf(from, what))
	}
	if len(f.Waits) == 0 {
		f.loggedBy(from.Process)
	}
}

func (f *Finding) loggedBy(p *facts.Process) {
	if !slices.Contains(f.Servers, p.Instance) {
		f.Servers = append(f.Servers, p.Instance)
	}
	if !slices.Contains(f.Programs, p.Program) {
		f.Programs = append(f.Programs, p.Program)
	}
}

// Described returns "etcd range, 1.53s", or only the name if it has no length.
func Described(name string, at period.Period) string {
	if at.Length() < time.Millisecond {
		return name
	}
	return name + ", " + term.Duration(at.Length())
}

// say adds a sentence to the details.
func (f *Finding) say(format string, args ...any) {
	f.Details = append(f.Details, fmt.Sprintf(format, args...))
}

func (f *Finding) atLeast(severity k8s.Harm) { f.Severity = max(f.Severity, severity) }

// worst returns the longest wait. There must be one.
func (f *Finding) worst() Wait { return f.Waits[0] }

// Sentences returns the summary and then the details.
func (f *Finding) Sentences() []string { return append([]string{f.Summary}, f.Details...) }

// finish fills in what follows from the rest.
func (f *Finding) finish(cluster string) {
	f.Cluster, f.Start, f.End = cluster, period.Clock(f.From), period.Clock(f.To)
	f.Victims = make([]trace.TraceID, len(f.Hit))
	var last *facts.Process
	for i, w := range f.Hit {
		f.Victims[i] = w.Op.Trace
		if w.Op.Process != last {
			last = w.Op.Process
			f.loggedBy(last)
		}
	}
	for _, w := range f.Waits {
		f.weight += max(w.Lost, limit.LineWeight)
	}
	for _, inferred := range []bool{false, true} {
		for _, w := range f.Waits {
			if w.Inferred == inferred && len(f.Evidence) < limit.MostEvidence {
				f.cite(&w.Op.Source, Described(w.Op.Describe(), w.Op.Period))
			}
		}
	}
	slices.Sort(f.Servers)
	slices.SortFunc(f.Programs, facts.Program.Compare)
	f.ID = Hash(cluster, string(f.Rule), f.Topic, f.firstSpan(), f.From.String())
}

func (f *Finding) firstSpan() string {
	switch {
	case len(f.Waits) > 0:
		return list.Greatest(f.Waits, func(w Wait) time.Duration { return -w.From }).Op.Span.String()
	case len(f.Evidence) > 0:
		return f.Evidence[0].Span.String() + f.Programs[0].Place
	}
	return ""
}

// Spans lists every span that the finding was made of.
func (f *Finding) Spans() []facts.Key {
	keys := slices.Concat(
		list.Map(f.Evidence, func(e Evidence) facts.Key { return e.Key }),
		list.Map(f.Waits, func(w Wait) facts.Key { return w.Op.Key }),
		list.Map(f.Events, func(e *facts.Event) facts.Key { return e.Key }),
		list.Map(f.Store, func(op *facts.StoreOp) facts.Key { return op.Key }),
	)
	seen := map[facts.Key]bool{{}: true}
	return slices.DeleteFunc(keys, func(k facts.Key) bool {
		repeated := seen[k]
		seen[k] = true
		return repeated
	})
}

// Weight ranks findings of one severity by the time that they cost.
func (f *Finding) Weight() time.Duration {
	switch {
	case len(f.Waits) > 0:
		return f.weight
	case len(f.Events) > 0:
		return min(time.Duration(f.Lines)*limit.LineWeight, f.Length()+time.Second)
	}
	return f.Length()
}

// WorstFirst orders findings.
func WorstFirst(findings []*Finding) {
	slices.SortStableFunc(findings, func(a, b *Finding) int {
		return cmp.Or(cmp.Compare(b.Severity, a.Severity), cmp.Compare(b.Weight(), a.Weight()), period.Compare(a, b))
	})
}

// perRun makes a finding of each run of items that share a topic.
func perRun[T period.Timed](items []T, topic func(T) string, gap time.Duration, build func([]T) *Finding) []*Finding {
	var out []*Finding
	for _, same := range list.GroupBy(items, topic) {
		for _, run := range period.Runs(same, gap) {
			f := build(run)
			f.Topic = topic(run[0])
			out = append(out, f)
		}
	}
	return out
}

func noTopic[T any](T) string { return "" }
