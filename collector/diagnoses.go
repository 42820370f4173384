package collector

import (
	"context"
	"errors"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.uber.org/zap"

	"github.com/klogspan/klogspan/internal/run/live"
	"github.com/klogspan/klogspan/spans"
)

// diagnosisMetrics are those that follow has too, under the same names.
type diagnosisMetrics struct {
	connector           attribute.KeyValue
	diagnoses, requests metric.Int64Counter
	seconds             metric.Float64Counter
	active              metric.Int64ObservableGauge
	meter               metric.Meter
}

func newDiagnosisMetrics(meter metric.Meter, connector attribute.KeyValue) (*diagnosisMetrics, error) {
	m := &diagnosisMetrics{meter: meter, connector: connector}
	var errs [4]error
	m.diagnoses, errs[0] = meter.Int64Counter(live.DiagnosesMetric, metric.WithDescription(live.DiagnosesHelp))
	m.requests, errs[1] = meter.Int64Counter(live.RequestsMetric, metric.WithDescription(live.RequestsHelp))
	m.seconds, errs[2] = meter.Float64Counter(live.SecondsMetric, metric.WithDescription(live.SecondsHelp))
	m.active, errs[3] = meter.Int64ObservableGauge(live.ActiveMetric, metric.WithDescription(live.ActiveHelp))
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	for _, labels := range live.CountedLabels() {
		m.count(labels, 0)
	}
	return m, nil
}

// The counters have no label for the cluster: the Collector never drops a
// counter's series, and clusters come and go.

func (m *diagnosisMetrics) count(l live.Labels, n int64) {
	m.diagnoses.Add(context.Background(), n, metric.WithAttributes(m.connector,
		attribute.String("root_cause", string(l.RootCause)), attribute.Stringer("severity", l.Severity)))
}

func (m *diagnosisMetrics) addTally(t *spans.Tally) {
	for _, total := range live.Totals(t) {
		verb, status := attribute.String("verb", total.Verb), attribute.String("status", total.Status)
		m.requests.Add(context.Background(), int64(total.Requests), metric.WithAttributes(m.connector, verb, status))
		m.seconds.Add(context.Background(), total.Seconds, metric.WithAttributes(m.connector, verb))
	}
}

// watchActive makes each scrape ask the fleet for the diagnoses that last.
func (m *diagnosisMetrics) watchActive(f *fleet) (metric.Registration, error) {
	return m.meter.RegisterCallback(func(_ context.Context, observer metric.Observer) error {
		for _, c := range f.allClusters() {
			for _, l := range *c.active.Load() {
				observer.ObserveInt64(m.active, 1, metric.WithAttributes(m.connector, attribute.String("cluster", c.name),
					attribute.String("root_cause", string(l.RootCause)), attribute.Stringer("severity", l.Severity), attribute.String("culprit", l.Culprit)))
			}
		}
		return nil
	}, m.active)
}

func (c *cluster) newWatcher() *live.Watcher {
	cfg := live.Config{Slow: c.fleet.options.Slow, Complete: c.fleet.cfg.Archive, Notify: c.notice}
	if c.fleet.cfg.Diagnoses {
		cfg.Emit = c.outbox.add
	}
	return live.NewWatcher(cfg)
}

func (c *cluster) notice(n live.Notice) {
	if n.First {
		c.fleet.metrics.diagnosis.count(n.Labels, 1)
	}
	level := zap.InfoLevel
	if n.Urgent() {
		level = zap.WarnLevel
	}
	var fields []zap.Field
	for _, field := range n.Fields() {
		fields = append(fields, zap.String(field.Key, field.Value.String()))
	}
	c.logger.Log(level, live.Message, fields...)
}

// diagnose goes by the time of day, so that no diagnosis stays active for ever while logs are refused.
func (c *cluster) diagnose() {
	if c.watcher != nil && c.watcher.Update(c.converter, time.Now()) {
		c.noteActive()
	}
}

// noteActive lets a scrape read the diagnoses without the cluster's lock.
func (c *cluster) noteActive() { c.active.Store(new(c.watcher.Active())) }
