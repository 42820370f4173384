// Package diagnose names the root causes in the traces and traffic that package
// converter reads from logs. It uses the rules of the klogspan command.
//
// Give a Facts every trace and tally of one Converter, close the Converter, and
// call Explain with its logs.
package diagnose

import (
	"time"

	"github.com/klogspan/klogspan/internal/explain"
	"github.com/klogspan/klogspan/internal/explain/facts"
	"github.com/klogspan/klogspan/internal/output/diagnosis"
	"github.com/klogspan/klogspan/spans"
)

// Facts keeps what the rules need to know about some logs, in bounded memory.
// The zero value is ready to use. It is not safe for concurrent use.
type Facts struct{ set facts.Set }

// AddTrace takes a trace, in any order, and does not keep it. It never fails:
// it returns an error only so that it can be the emit of converter.New.
func (f *Facts) AddTrace(t *spans.Trace) error {
	f.set.Add(t)
	return nil
}

// AddTally counts requests. Make it the Traffic of converter.Options: without
// the counts, a client that floods the apiserver cannot be named.
func (f *Facts) AddTally(t *spans.Tally) { f.set.AddTally(t) }

// Explain judges what has been added, and may be called again after more is.
// logs is what the Converter's Logs returns. It ties each process to its node,
// and shows which ones were there but had nothing to report.
func (f *Facts) Explain(logs []spans.Log) *Result {
	f.set.SetLogs(logs)
	explained := explain.Explain(&f.set)
	result := &Result{Status: string(explained.Status), Verdict: explained.Verdict, Notes: explained.Notes}
	for _, d := range explained.Problems() {
		result.Diagnoses = append(result.Diagnoses, diagnosisOf(d))
	}
	return result
}

// A Result says what was wrong. Its sentences quote logs, so escape them before
// they go to a page or a terminal. Their wording may change between releases.
type Result struct {
	// Status is "failing", "degraded", "minor" or "ok", or "unknown" if the logs
	// are not enough to judge by. Only "ok" is an all-clear.
	Status string
	// Verdict answers "what happened?" in a few sentences.
	Verdict []string
	// Diagnoses has the worst first, and leaves out what was harmless.
	Diagnoses []Diagnosis
	// Notes say what the logs cannot show, and what was left out.
	Notes []string
}

// A Diagnosis is one root cause and what it led to.
type Diagnosis struct {
	// RootCause is a name such as "etcd-disk", or "unknown". Later releases may add names.
	RootCause string
	// Culprit is the node, user, webhook or the like, as the logs spell it. It may be empty.
	Culprit string
	// Alternatives are the root causes that the logs cannot rule out.
	Alternatives []string
	// Severity is "failing", "degraded" or "minor".
	Severity string
	// Basis is "measured" if the logs state the cause, and "inferred" if it was worked out.
	Basis      string
	Start, End time.Time
	// Summary gives the cause and its effects in a sentence.
	Summary string
	// Reasons are the evidence, the most telling first.
	Reasons []Reason
	// Next says what to do. Command is a line for a shell, or empty.
	Next, Command string
	// Trace is the diagnosis as klogspan convert sends it: a span for each
	// episode, and links to the requests that were held up.
	Trace *spans.Trace
}

// A Reason is a sentence of evidence. File and Line say where to see it, if one line shows it.
type Reason struct {
	Text string
	File string
	Line int64
}

func diagnosisOf(d *explain.Diagnosis) Diagnosis {
	out := Diagnosis{
		RootCause: string(d.RootCause),
		Culprit:   d.Culprit,
		Severity:  d.Severity.String(),
		Basis:     string(d.Basis),
		Start:     d.Start,
		End:       d.End,
		Summary:   d.Summary,
		Next:      d.Next,
		Command:   d.Command,
		Trace:     diagnosis.Trace(d, nil),
	}
	for _, cause := range d.Alternatives {
		out.Alternatives = append(out.Alternatives, string(cause))
	}
	for _, reason := range d.Reasons {
		out.Reasons = append(out.Reasons, Reason{reason.Text, reason.File, reason.Line})
	}
	return out
}
