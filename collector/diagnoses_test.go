package collector

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/klogspan/klogspan/internal/run/live"
	"github.com/klogspan/klogspan/internal/testkit/logtest"
	"github.com/klogspan/klogspan/internal/testkit/otlptest"
)

// activeSeries returns the cluster and root cause of each series of the gauge.
func (r *rig) activeSeries() (series []string) {
	m, err := r.telemetry.GetMetric(live.ActiveMetric)
	if err != nil {
		return nil
	}
	for _, point := range m.Data.(metricdata.Gauge[int64]).DataPoints {
		cluster, _ := point.Attributes.Value("cluster")
		cause, _ := point.Attributes.Value("root_cause")
		series = append(series, cluster.AsString()+" "+cause.AsString())
	}
	return series
}

func (r *rig) sum(name string) (total int64) {
	m, err := r.telemetry.GetMetric(name)
	require.NoError(r.t, err)
	for _, point := range m.Data.(metricdata.Sum[int64]).DataPoints {
		total += point.Value
	}
	return total
}

// stall returns the blocks of five writes that waited for storage until a time.
func stall(until time.Time) (text string) {
	for n := range 5 {
		text += logtest.CRI(logtest.Block(n, until), until)
	}
	return text
}

func TestOnlyALiveStallIsActiveAndEachGoesOutAsATrace(t *testing.T) {
	withRig(t, func(c *Config) { c.Diagnoses = true }, func(t *testing.T, r *rig) {
		r.send(lines(attrs{"k8s.cluster.name": "prod"}, nil, stall(time.Now().UTC())))
		r.send(lines(attrs{"k8s.cluster.name": "old"}, nil, stall(time.Now().UTC().Add(-time.Hour))))
		pass(30 * time.Second)
		require.Equal(t, []string{"prod storage"}, r.activeSeries())
		require.EqualValues(t, 2, r.sum(live.DiagnosesMetric))

		pass(2 * time.Minute)
		require.Empty(t, r.activeSeries())
		var said, traced []string
		for _, line := range r.logs.FilterMessage(live.Message).All() {
			said = append(said, line.ContextMap()["cluster"].(string)+" "+line.ContextMap()["state"].(string))
		}
		require.ElementsMatch(t, []string{"old past", "prod began", "prod ended"}, said)
		for _, s := range slices.DeleteFunc(r.spans(), func(s otlptest.Span) bool { return s.Attr("klogspan.kind") != "diagnosis" }) {
			traced = append(traced, s.Attr("k8s.cluster.name")+" "+s.Attr("klogspan.root_cause"))
		}
		require.Equal(t, []string{"old storage", "prod storage"}, traced)
	})
}

func TestRequestsAreCounted(t *testing.T) {
	withRig(t, nil, func(t *testing.T, r *rig) {
		r.send(lines(nil, nil, auditOfBlock0))
		pass(30 * time.Second)
		require.EqualValues(t, 1, r.sum(live.RequestsMetric))
	})
}
