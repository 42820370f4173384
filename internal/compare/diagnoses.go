package compare

import (
	"maps"
	"slices"

	"github.com/klogspan/klogspan/internal/k8s"
)

// A Diagnosis is what is compared of one of explain's.
type Diagnosis struct {
	RootCause        k8s.RootCause
	Culprit, Summary string
	Severity         k8s.Harm
	// IsHandful is true if all its harm was to a handful of requests.
	IsHandful bool
}

func (d Diagnosis) isSerious() bool { return d.Severity >= k8s.Degraded && !d.IsHandful }

// stallCauses may each be given for the same stall, depending on what else the logs hold.
var stallCauses = []k8s.RootCause{
	k8s.Storage, k8s.EtcdDisk, k8s.EtcdDefrag, k8s.EtcdElection, k8s.EtcdNetwork, k8s.NoisyClient, k8s.APIServerStarved, k8s.Unknown,
}

// diagnosesByCause holds the worst diagnosis of each root cause.
type diagnosesByCause map[k8s.RootCause]Diagnosis

func worstByCause(diagnoses []Diagnosis) diagnosesByCause {
	byCause := diagnosesByCause{}
	for _, d := range diagnoses {
		known := byCause[d.RootCause]
		if d.Severity > known.Severity || d.Severity == known.Severity && d.isSerious() {
			byCause[d.RootCause] = d
		}
	}
	return byCause
}

// isWorseThan reports whether d is serious, and the other side has nothing serious that
// could be the same fault. From one serious severity to the next a request or two can
// tip it, so that is left to the traffic to show.
func (d Diagnosis) isWorseThan(other diagnosesByCause) bool {
	alike := []k8s.RootCause{d.RootCause}
	if slices.Contains(stallCauses, d.RootCause) {
		alike = stallCauses
	}
	isAsBad := func(cause k8s.RootCause) bool { return other[cause].isSerious() || other[cause].Severity >= d.Severity }
	return d.isSerious() && !slices.ContainsFunc(alike, isAsBad)
}

// compareDiagnoses goes by root cause, since a culprit such as a pod may well have
// another name after an upgrade.
func (r *Result) compareDiagnoses(before, after []Diagnosis) {
	was, is := worstByCause(before), worstByCause(after)
	for _, cause := range slices.Sorted(maps.Keys(worstByCause(slices.Concat(before, after)))) {
		a, b := was[cause], is[cause]
		c := Change{Of: OfDiagnosis, Name: string(cause), Measure: Severity, Verdict: Changed, Before: float64(a.Severity), After: float64(b.Severity)}
		switch {
		case a.Severity == b.Severity:
			continue
		case b.isWorseThan(was):
			c.Verdict = Regression
		case a.isWorseThan(is):
			c.Verdict = Improvement
		}
		c.Diagnosis, c.weight = &b, max(c.Before, c.After)
		if a.Severity > b.Severity {
			c.Diagnosis = &a
		}
		r.Changes = append(r.Changes, c)
	}
}
