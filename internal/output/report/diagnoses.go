package report

import (
	"slices"
	"strings"

	"github.com/klogspan/klogspan/internal/explain"
	diagnosistrace "github.com/klogspan/klogspan/internal/output/diagnosis"
	"github.com/klogspan/klogspan/internal/output/jaeger"
	"github.com/klogspan/klogspan/spans"
)

// addVerdict copies the sentences that no diagnosis says. If anything is wrong,
// those are the ones before the worst diagnosis's own, such as "Nothing serious."
func (data *index) addVerdict(result *explain.Result) {
	data.Status, data.Verdict = result.Status, result.Verdict
	problems := result.Problems()
	if len(problems) == 0 {
		return
	}
	own := slices.IndexFunc(result.Verdict, func(sentence string) bool { return strings.HasSuffix(sentence, problems[0].Summary) })
	data.Verdict = result.Verdict[:max(own, 0)]
}

// addDiagnoses copies the diagnoses that have a finding in the page, in explain's order.
func (data *index) addDiagnoses(result *explain.Result, findings findingPlaces, rows rowPlaces, ui *jaeger.UI) {
	data.Diagnoses = []diagnosis{}
	for _, d := range result.Diagnoses {
		out := newDiagnosis(d, rows)
		if id, sent := diagnosistrace.TraceID(d); sent {
			out.Link = ui.Trace(id)
		}
		for _, f := range d.Findings {
			if place, kept := findings[f.ID]; kept {
				out.Findings = append(out.Findings, place)
			}
		}
		if len(out.Findings) > 0 {
			data.Diagnoses = append(data.Diagnoses, out)
		}
	}
}

func newDiagnosis(d *explain.Diagnosis, rows rowPlaces) diagnosis {
	out := diagnosis{
		period: periodOf(d.Start, d.End),
		Cause:  d.RootCause, Culprit: d.Culprit, Cluster: d.Cluster, Alternatives: d.Alternatives,
		Severity: d.Severity.String(), Basis: d.Basis, Episodes: d.Episodes,
		Title: d.Headline(), Summary: d.Summary, Chain: d.Chain,
		Victims: d.Impact.Victims, Requests: d.Impact.Requests,
		Next: d.Next, Command: d.Command,
	}
	for _, reason := range d.Reasons {
		out.Evidence = append(out.Evidence, newEvidence(reason.Text, reason.Evidence, rows))
	}
	for _, other := range d.RuledOut {
		out.RuledOut = append(out.RuledOut, ruledOut{other.Cause, other.Why})
	}
	return out
}

// addMoments copies the start of explain's timeline, and the outages.
func (data *index) addMoments(result *explain.Result, findings findingPlaces, rows rowPlaces) {
	for _, m := range result.Timeline[:min(len(result.Timeline), maxOthers)] {
		out := moment{Time: instant(m.Time), Server: m.Server, What: m.What, Row: rows.of(m.Span)}
		if place, kept := findings[m.FindingID]; kept {
			out.Finding = &place
		}
		data.Moments = append(data.Moments, out)
	}
	for _, outage := range result.Outages {
		data.Outages = append(data.Outages, periodOf(outage.Start, outage.End))
	}
}

// addTime copies where the time of the slow requests went.
func (data *index) addTime(spent explain.TimeSpent) {
	data.Time.Inferred = millis(spent.Inferred)
	for _, share := range spent.ByClass {
		class := spans.Class(share.Name)
		if class == explain.Unattributed {
			class = ""
		}
		data.Time.Parts = append(data.Time.Parts, part{Class: class, Length: millis(share.Duration)})
	}
}
