// Package compare says what changed between two sets of logs, or two periods of
// one. It does no I/O.
package compare

import (
	"cmp"
	"slices"
	"time"

	"github.com/klogspan/klogspan/internal/traffic"
)

// A Result holds the changes, those that matter most first.
type Result struct {
	Before, After Totals
	Changes       []Change
	// Requests and Clients set every kind of request, and every client, side by side.
	Requests, Clients []Pair
	// Comparable is false if the two sides have nothing in common to judge by.
	Comparable bool
	// Notes say what could not be compared. They hold no log text.
	Notes []string
}

// Totals are the figures of all of a side's requests.
type Totals struct {
	Start, End time.Time
	*traffic.Row
}

func (t Totals) seconds() float64 { return t.End.Sub(t.Start).Seconds() }

// A Pair holds the figures of one name on both sides. Neither is nil.
type Pair struct {
	Name          string
	Before, After *traffic.Row
}

// A Change is a difference that chance does not explain.
type Change struct {
	Verdict Verdict
	Measure Measure
	// Name is the kind of request, the client, the phase or the root cause, as Of says.
	Of   Subject
	Name string
	// Before and After are in the Measure's unit.
	Before, After float64
	// Requests is how many there were on each side, if it is about requests.
	Requests [2]int64
	// Diagnosis is set if it is about one.
	Diagnosis *Diagnosis

	// weight ranks changes of one verdict and measure.
	weight float64
}

// A Verdict says whether a change is for the worse. Scripts depend on the spellings.
type Verdict string

// The verdicts, in the order in which they are shown.
const (
	Regression  Verdict = "regression"
	Changed     Verdict = "change"
	Improvement Verdict = "improvement"
)

// A Measure is what changed.
type Measure string

// The measures. Shares are from 0 to 1, and lengths are in milliseconds.
const (
	Severity      Measure = "severity" // of a diagnosis, where 0 is none
	FailedShare   Measure = "failed_share"
	DeniedShare   Measure = "denied_share"
	P50           Measure = "p50_ms"
	P99           Measure = "p99_ms"
	StartupLength Measure = "startup_ms"
	PerSecond     Measure = "per_second"
)

// A Subject is the sort of thing that changed.
type Subject string

// The subjects.
const (
	OfAll       Subject = "all"
	OfRequest   Subject = "request"
	OfClient    Subject = "client"
	OfStartup   Subject = "startup"
	OfDiagnosis Subject = "diagnosis"
)

// Compare finds the changes from before to after.
func Compare(before, after Side) *Result {
	r := &Result{}
	r.compareTraffic(before, after)
	r.compareStartups(before.Startups, after.Startups)
	if before.Judged && after.Judged {
		r.Comparable = true
		r.compareDiagnoses(before.Diagnoses, after.Diagnoses)
	}

	verdicts := []Verdict{Regression, Changed, Improvement}
	measures := []Measure{Severity, FailedShare, DeniedShare, P50, P99, StartupLength, PerSecond}
	slices.SortStableFunc(r.Changes, func(a, b Change) int {
		return cmp.Or(
			slices.Index(verdicts, a.Verdict)-slices.Index(verdicts, b.Verdict),
			slices.Index(measures, a.Measure)-slices.Index(measures, b.Measure),
			cmp.Compare(b.weight, a.weight),
		)
	})
	return r
}

// Count returns how many changes have a verdict.
func (r *Result) Count(verdict Verdict) int {
	n := 0
	for _, c := range r.Changes {
		if c.Verdict == verdict {
			n++
		}
	}
	return n
}

// byDirection calls a rise a regression, and a fall an improvement.
func byDirection(before, after float64) Verdict {
	if after > before {
		return Regression
	}
	return Improvement
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
