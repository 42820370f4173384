package explain

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/klogspan/klogspan/internal/term"
)

const (
	// noticeable is Kubernetes' own objective for a call on one object.
	noticeable = time.Second
	// sameEpisode is the longest lull within an episode of slow requests.
	sameEpisode = 250 * time.Millisecond
	// sameOutage is the longest lull within an episode of errors, which come only as clients call.
	sameOutage  = time.Minute
	maxEvidence = 5
	// harmOfALine ranks errors, which have no length, against waits.
	harmOfALine = 100 * time.Millisecond
)

// An episode is a Finding in the making.
type episode struct {
	Finding
	interval
	rule *rule
	// topic keeps a rule's episodes apart when they are folded: a webhook, say, or a client.
	topic string
	// subject names the process that an episode is about.
	subject string
	// brief is a noun phrase for the verdict's list of other problems.
	brief string
	// reason, if set, finishes "In 2 of them, …" when episodes are folded.
	reason string
	// aftermath is a sentence on a consequence that belongs in the verdict.
	aftermath string
	// leaseWait is the longest that a leader waited for its lease.
	leaseWait time.Duration
	// waits are the victims, the worst hit first.
	waits []wait
	// lines counts the errors behind an episode that is made of incidents.
	lines int
}

// ofWaits starts an episode from its victims.
func ofWaits(cause Cause, title string, waits []wait) *episode {
	e := &episode{Finding: Finding{Cause: cause, Title: title, Basis: Inferred, Severity: Minor}, interval: hull(waits)}
	e.waits = slices.Clone(waits)
	slices.SortStableFunc(e.waits, func(a, b wait) int { return cmp.Compare(b.lost, a.lost) })
	for _, w := range waits {
		w.op.reported = true
		if !w.inferred {
			e.Basis = Measured
		}
		if w.lost >= noticeable {
			e.Severity = Degraded
		}
	}
	return e
}

// ofEvents starts an episode from the lines that report it.
func ofEvents(cause Cause, title string, severity Severity, events []*event) *episode {
	e := &episode{Finding: Finding{Cause: cause, Title: title, Basis: Measured, Severity: severity}, interval: hull(events)}
	for _, ev := range events {
		e.lines += ev.lines
		e.cite(ev)
	}
	return e
}

// harmless makes an episode that clears its operations.
func harmless(title string, ops []*operation) *episode {
	for _, op := range ops {
		op.benign = true
	}
	e := ofWaits(CauseBenign, title, wholly(ops))
	e.Severity = Harmless
	return e
}

// wholly returns waits that last as long as their operations.
func wholly(ops []*operation) []wait {
	waits := make([]wait, len(ops))
	for i, op := range ops {
		waits[i] = wait{interval: op.interval, op: op, lost: op.length()}
	}
	return waits
}

// cite adds an event to the evidence.
func (e *episode) cite(ev *event) {
	ev.reported = true
	what := ev.name
	if ev.length() >= time.Millisecond {
		what += ", " + term.Duration(ev.length())
	}
	e.citeLine(ev.source, what)
}

func (e *episode) citeLine(from source, what string) {
	if len(e.Evidence) < maxEvidence {
		e.Evidence = append(e.Evidence, from.evidence(what))
	}
	if len(e.waits) == 0 {
		e.addServer(from.server)
	}
}

func (e *episode) addServer(server string) {
	if !slices.Contains(e.Servers, server) {
		e.Servers = append(e.Servers, server)
	}
}

// say adds a sentence to the details.
func (e *episode) say(format string, args ...any) {
	e.Details = append(e.Details, fmt.Sprintf(format, args...))
}

func (e *episode) atLeast(severity Severity) { e.Severity = max(e.Severity, severity) }

// worst returns the longest wait. There must be one.
func (e *episode) worst() wait { return e.waits[0] }

func (e *episode) finish(cluster string) {
	e.Rule, e.Cluster, e.Start, e.End = e.rule.name, cluster, clock(e.start), clock(e.end)
	for _, same := range groupBy(e.waits, func(w wait) [16]byte { return w.op.trace }) {
		e.Victims = append(e.Victims, same[0].op.trace)
		e.addServer(same[0].op.server)
	}
	for _, inferred := range []bool{false, true} {
		for _, w := range e.waits {
			if w.inferred == inferred && len(e.Evidence) < maxEvidence {
				e.citeLine(w.op.source, w.op.describe()+", "+term.Duration(w.op.length()))
			}
		}
	}
	slices.Sort(e.Servers)
}

// harm ranks episodes of one severity.
func (e *episode) harm() time.Duration {
	switch {
	case len(e.waits) > 0:
		return total(e.waits, lostTime)
	case e.Cause == CauseStartup, e.Rule == stallName:
		return e.length()
	}
	return time.Duration(e.lines) * harmOfALine
}

func worstFirst(a, b *episode) int {
	return cmp.Or(cmp.Compare(b.Severity, a.Severity), cmp.Compare(b.harm(), a.harm()), cmp.Compare(a.start, b.start))
}

// perRun makes an episode of each run of items that share a key.
func perRun[T timed](items []T, key func(T) string, gap time.Duration, build func([]T) *episode) []*episode {
	var out []*episode
	for _, same := range groupBy(items, key) {
		for _, run := range runs(same, gap) {
			e := build(run)
			e.topic = key(run[0])
			out = append(out, e)
		}
	}
	return out
}

func together[T any](T) string { return "" }

func allWaits(episodes []*episode) []wait {
	var out []wait
	for _, e := range episodes {
		out = append(out, e.waits...)
	}
	return out
}

func allLines(episodes []*episode) int {
	return total(episodes, func(e *episode) int { return e.lines })
}
