package explain

import (
	"time"

	"github.com/klogspan/klogspan/internal/explain/causes"
	"github.com/klogspan/klogspan/internal/explain/rules"
	"github.com/klogspan/klogspan/internal/k8s"
)

// A Result is what Explain made of some logs. Its strings hold text that clients
// chose, so a view must escape them; backticks in them are always klogspan's
// own, and mark commands. Its times are in UTC.
type Result struct {
	Status Status
	// Healthy is true if Status is ok.
	Healthy bool
	// Verdict answers "what happened?" in a few sentences. If anything is wrong,
	// the first diagnosis's summary is among them.
	Verdict []string
	// Diagnoses and Findings are worst first. Every finding is in one diagnosis.
	Diagnoses []*Diagnosis
	Findings  []*Finding

	// Timeline lists what happened, in order.
	Timeline []Moment
	// Outages are the times when no apiserver in the logs was ready.
	Outages []Outage
	// Attempts lists each start of each program, and Startups compares the apiservers' phase by phase.
	Attempts []Attempt
	Startups StartupTable
	// Traffic counts all requests. It is zero if no log does.
	Traffic rules.Counts
	// FailedProbes is how many of those that failed were health checks.
	FailedProbes int64
	// Time says where the time of the slow requests went.
	Time TimeSpent
	// Notes say what the input cannot show, and what was left out.
	Notes []string

	// Start and End bound the logs. They are zero if there were none.
	Start, End time.Time
	// Servers names the processes that wrote them.
	Servers []string
	// Sources says whose logs they are: "cp-1 and cp-2: etcd and kube-apiserver".
	Sources []string

	scenes []*rules.Scene
	ops    opIndex
}

// The types that views need, so that they import only this package.
type (
	// A Diagnosis is one root cause, with all the findings that it explains.
	Diagnosis = causes.Diagnosis
	// A Reason is a sentence of evidence for a diagnosis.
	Reason = causes.Reason
	// A Finding is one episode of one symptom.
	Finding = rules.Finding
	// Evidence points at a span and its line.
	Evidence = rules.Evidence
	// A Cause says where a finding's time went.
	Cause = rules.Cause
	// A Basis says how a cause is known.
	Basis = rules.Basis
)

// A Status sums up a Result in a word. Scripts depend on the spelling.
type Status string

// The statuses. The first three are the severity of the worst diagnosis.
const (
	StatusFailing  Status = "failing"
	StatusDegraded Status = "degraded"
	StatusMinor    Status = "minor"
	StatusOK       Status = "ok"
	// StatusUnknown means that there was nothing to judge, or that a log was missing from a calm picture.
	StatusUnknown Status = "unknown"
)

// Problems returns the diagnoses that are not harmless, the worst first.
func (r *Result) Problems() []*Diagnosis {
	n := 0
	for n < len(r.Diagnoses) && r.Diagnoses[n].Severity > k8s.Harmless {
		n++
	}
	return r.Diagnoses[:n:n]
}
