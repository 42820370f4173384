package live

import (
	"log/slog"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/klogspan/klogspan/internal/explain"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/term"
)

// A State says what a Notice tells of. Users' queries read these values.
type State string

// The states.
const (
	Began     State = "began"
	Changed   State = "changed"   // in severity
	Continues State = "continues" // and a part has gone out as a trace
	Ended     State = "ended"
	Past      State = "past"      // it was over before it could be announced
	Withdrawn State = "withdrawn" // later evidence has overturned it
)

// Labels are those of a diagnosis's metrics.
type Labels struct {
	RootCause k8s.RootCause
	Severity  k8s.Harm
	Culprit   string
}

// The metrics that follow and the connector share, so that one set of alerts suits both.
const (
	DiagnosesMetric = "klogspan_diagnoses_total"
	DiagnosesHelp   = "Diagnoses, each counted when it is first made."
	ActiveMetric    = "klogspan_diagnosis_active"
	ActiveHelp      = "1 for each diagnosis, for as long as it lasts."
	RequestsMetric  = "klogspan_requests_total"
	RequestsHelp    = "All requests in audit events and httplog lines."
	SecondsMetric   = "klogspan_request_seconds_total"
	SecondsHelp     = "The time that they took, but for watches and other long-running requests."
)

// CountedLabels returns the labels that diagnoses are counted under. Each series
// must begin at 0, or increase() would miss its first diagnosis.
func CountedLabels() (all []Labels) {
	for _, cause := range k8s.RootCauses {
		for _, severity := range []k8s.Harm{k8s.Minor, k8s.Degraded, k8s.Failing} {
			all = append(all, Labels{RootCause: cause, Severity: severity})
		}
	}
	return all
}

func labelsOf(d *explain.Diagnosis, severity k8s.Harm) Labels {
	// Room for the longest name that Kubernetes allows.
	const longestCulprit = 253
	return Labels{d.RootCause, severity, term.Fit(term.Safe(d.Culprit), longestCulprit)}
}

// A Notice tells of a change in a diagnosis.
type Notice struct {
	State State
	Labels
	// First is true of the first Notice of an episode, which is the one to count.
	First bool
	// Diagnosis is nil if it is withdrawn.
	Diagnosis *explain.Diagnosis
	// Servers names all whose logs were seen.
	Servers []string
	// Dropped counts the facts of the window that were left out to bound memory.
	Dropped int
	// TraceID is zero unless a trace has just gone out.
	TraceID trace.TraceID
}

// Message is that of every Notice's log line.
const Message = "diagnosis"

// Urgent reports whether the Notice tells of harm that is going on.
func (n *Notice) Urgent() bool {
	lasts := n.State == Began || n.State == Changed || n.State == Continues
	return lasts && n.Severity >= k8s.Degraded
}

// Fields returns those of the Notice's log line.
func (n *Notice) Fields() (fields []slog.Attr) {
	add := func(key, value string) {
		if value != "" {
			fields = append(fields, slog.String(key, term.Safe(value)))
		}
	}
	add("state", string(n.State))
	add("root_cause", string(n.RootCause))
	add("culprit", n.Culprit)
	add("severity", n.Severity.String())
	if n.TraceID.IsValid() {
		add("trace_id", n.TraceID.String())
	}
	d := n.Diagnosis
	if d == nil {
		return fields
	}
	add("basis", string(d.Basis))
	add("alternatives", strings.Join(d.AlternativeNames(), ","))
	add("summary", d.Summary)
	add("evidence", strings.Join(d.ReasonTexts(), " "))
	add("next", d.Next)
	add("command", d.Command)
	add("start", d.Start.Format(time.RFC3339Nano))
	add("end", d.End.Format(time.RFC3339Nano))
	add("servers_seen", strings.Join(n.Servers, ","))
	if n.Dropped > 0 {
		add("facts_dropped", strconv.Itoa(n.Dropped))
	}
	return fields
}
