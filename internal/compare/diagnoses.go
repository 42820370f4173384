package compare

import (
	"maps"
	"slices"

	"github.com/klogspan/klogspan/internal/k8s"
)

// A Diagnosis is what is compared of one of explain's.
type Diagnosis struct {
	RootCause, Culprit, Summary string
	Severity                    k8s.Harm
	// IsHandful is true if all its harm was to a handful of requests.
	IsHandful bool
}

func (d Diagnosis) isSerious() bool { return d.Severity >= k8s.Degraded && !d.IsHandful }

// compareDiagnoses goes by root cause, since a culprit such as a pod may well have
// another name after an upgrade. Which cause a stall is put down to depends on what
// else the logs hold, so it is a regression only if the worst of all is worse too.
func (r *Result) compareDiagnoses(before, after []Diagnosis) {
	was, worstBefore := worstByCause(before)
	is, worstAfter := worstByCause(after)
	causes := slices.Concat(slices.Collect(maps.Keys(was)), slices.Collect(maps.Keys(is)))
	slices.Sort(causes)
	for _, cause := range slices.Compact(causes) {
		a, b := was[cause], is[cause]
		c := Change{Of: OfDiagnosis, Name: cause, Measure: Severity, Verdict: Changed, Before: float64(a.Severity), After: float64(b.Severity)}
		switch {
		case a.Severity == b.Severity:
			continue
		case a.isSerious() && b.isSerious():
			// A request or two can tip one severity into the next. The traffic shows if it is worse.
		case b.Severity > worstBefore && b.isSerious():
			c.Verdict = Regression
		case a.Severity > worstAfter && a.isSerious():
			c.Verdict = Improvement
		}
		c.Diagnosis, c.weight = &b, max(c.Before, c.After)
		if a.Severity > b.Severity {
			c.Diagnosis = &a
		}
		r.Changes = append(r.Changes, c)
	}
}

func worstByCause(diagnoses []Diagnosis) (byCause map[string]Diagnosis, worst k8s.Harm) {
	byCause = map[string]Diagnosis{}
	for _, d := range diagnoses {
		known := byCause[d.RootCause]
		if d.Severity > known.Severity || d.Severity == known.Severity && d.isSerious() {
			byCause[d.RootCause] = d
		}
		worst = max(worst, d.Severity)
	}
	return byCause, worst
}
