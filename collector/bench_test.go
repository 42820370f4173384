package collector

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/connector/connectortest"
	"go.opentelemetry.io/collector/consumer/consumertest"

	"github.com/klogspan/klogspan/internal/testkit/logtest"
)

// BenchmarkConsumeLogs sends batches of file_log's size, of lines that make no span.
func BenchmarkConsumeLogs(b *testing.B) {
	factory := NewFactory()
	c, err := factory.CreateLogsToTraces(b.Context(), connectortest.NewNopSettings(factory.Type()), factory.CreateDefaultConfig(), consumertest.NewNop())
	require.NoError(b, err)
	require.NoError(b, c.Start(b.Context(), componenttest.NewNopHost()))
	text := strings.Repeat(logtest.Noise(logged), 100)
	logs := lines(attrs{"k8s.cluster.name": "prod", "k8s.node.name": "cp1"}, file(podDir+"0.log"), text)
	first := recordsOf(logs).At(0)
	require.NoError(b, c.ConsumeLogs(b.Context(), logs))
	time.Sleep(gatherFor + time.Second)

	b.SetBytes(int64(len(text)))
	b.ReportAllocs()
	for b.Loop() {
		first.SetObservedTimestamp(first.ObservedTimestamp() + 1) // or it would be a repeat
		require.NoError(b, c.ConsumeLogs(b.Context(), logs))
	}
	require.NoError(b, c.Shutdown(b.Context()))
}
