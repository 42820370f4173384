package follow

import (
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/klogspan/klogspan/internal/run/live"
	"github.com/klogspan/klogspan/spans"
)

// diagnosisMetrics are those that the connector has too.
type diagnosisMetrics struct {
	diagnoses, requests, seconds *prometheus.CounterVec
	active                       activeDiagnoses
}

func (m *diagnosisMetrics) registerDiagnoses(registry *prometheus.Registry) {
	counters := func(name, help string, labels ...string) *prometheus.CounterVec {
		return prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	m.diagnoses = counters(live.DiagnosesMetric, live.DiagnosesHelp, "root_cause", "severity")
	m.requests = counters(live.RequestsMetric, live.RequestsHelp, "verb", "status")
	m.seconds = counters(live.SecondsMetric, live.SecondsHelp, "verb")
	registry.MustRegister(m.diagnoses, m.requests, m.seconds, &m.active)

	for _, l := range live.CountedLabels() {
		m.diagnoses.WithLabelValues(string(l.RootCause), l.Severity.String())
	}
	for _, verb := range live.Verbs {
		m.seconds.WithLabelValues(verb)
		for _, status := range live.Statuses {
			m.requests.WithLabelValues(verb, status)
		}
	}
}

func (m *diagnosisMetrics) observeTally(t *spans.Tally) {
	for _, total := range live.Totals(t) {
		m.requests.WithLabelValues(total.Verb, total.Status).Add(float64(total.Requests))
		m.seconds.WithLabelValues(total.Verb).Add(total.Seconds)
	}
}

// activeDiagnoses is a gauge whose series are replaced all at once, so that no
// scrape finds a lasting diagnosis missing.
type activeDiagnoses struct{ labels atomic.Pointer[[]live.Labels] }

var activeDesc = prometheus.NewDesc(live.ActiveMetric, live.ActiveHelp, []string{"root_cause", "severity", "culprit"}, nil)

func (a *activeDiagnoses) set(labels []live.Labels) { a.labels.Store(&labels) }

func (*activeDiagnoses) Describe(out chan<- *prometheus.Desc) { out <- activeDesc }

func (a *activeDiagnoses) Collect(out chan<- prometheus.Metric) {
	labels := a.labels.Load()
	if labels == nil {
		return
	}
	for _, l := range *labels {
		out <- prometheus.MustNewConstMetric(activeDesc, prometheus.GaugeValue, 1, string(l.RootCause), l.Severity.String(), l.Culprit)
	}
}
