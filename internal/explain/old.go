package explain

import (
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/klogspan/klogspan/internal/explain/facts"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/spans"
)

// A Collector is for the report, until it uses facts.Set.
type Collector struct {
	Slow    time.Duration
	EtcdLog bool
	Unread  int
	set     facts.Set
}

// Add takes a trace.
func (c *Collector) Add(t *spans.Trace) { c.set.Slow = c.Slow; c.set.Add(t) }

// Result explains the traces.
func (c *Collector) Result() *Result { return Explain(&c.set) }

// A Group is for the report, until it shows diagnoses.
type Group struct {
	Summary  string
	Details  []string
	Findings []*Finding
}

func groupsOf(diagnoses []*Diagnosis) (groups []Group) {
	for _, d := range diagnoses {
		groups = append(groups, Group{Summary: d.Summary, Findings: d.Findings})
	}
	return groups
}

// CauseOf is for the report, until it uses Operation.
func (r *Result) CauseOf(id trace.TraceID, root trace.SpanID) Cause {
	if op := r.Operation(id, root); op != nil {
		return op.MainCause()
	}
	return 0
}

// Severity is for diff, until it uses k8s.Harm.
type Severity = k8s.Harm

// Degraded is for diff too.
const Degraded = k8s.Degraded
