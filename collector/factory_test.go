package collector

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/connector/connectortest"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestLifecycle(t *testing.T) {
	factory := NewFactory()
	require.NoError(t, componenttest.CheckConfigStruct(factory.CreateDefaultConfig()))
	for _, started := range []bool{false, true} {
		c, err := factory.CreateLogsToTraces(t.Context(), connectortest.NewNopSettings(factory.Type()), factory.CreateDefaultConfig(), consumertest.NewNop())
		require.NoError(t, err)
		require.False(t, c.Capabilities().MutatesData)
		if started {
			require.NoError(t, c.Start(t.Context(), componenttest.NewNopHost()))
		}
		require.NoError(t, c.Shutdown(t.Context()))
		require.NoError(t, c.Shutdown(t.Context()))
		require.ErrorIs(t, c.ConsumeLogs(t.Context(), lines(nil, nil, block(1))), errShutDown)
	}
}

func TestSettings(t *testing.T) {
	cfg := defaultConfig().(*Config)
	require.NoError(t, confmap.NewFromStringMap(attrs{
		"slow": "2s", "year": 2024, "timezone": "Asia/Kolkata", "archive": true, "idle_timeout": "1m", "max_streams": 7, "diagnoses": false,
	}).Unmarshal(cfg))
	require.NoError(t, cfg.Validate())
	require.Equal(t, &Config{Slow: 2 * time.Second, Year: 2024, Timezone: "Asia/Kolkata", Archive: true, IdleTimeout: time.Minute, MaxStreams: 7}, cfg)

	for key, value := range (attrs{"slow": "-1s", "year": 25, "timezone": "Mars/Olympus", "idle_timeout": "0s", "max_streams": 0}) {
		cfg := defaultConfig().(*Config)
		require.NoError(t, confmap.NewFromStringMap(attrs{key: value}).Unmarshal(cfg))
		require.ErrorContains(t, cfg.Validate(), key+": ")
	}
}

func TestSettingsReachTheConverter(t *testing.T) {
	const fast = `I0314 09:26:54.000000       1 httplog.go:134] "HTTP" verb="GET" URI="/version" latency="2ms" ` +
		`userAgent="kubectl" audit-ID="5d0c7a52-1b6e-4f0a-9c33-7e21a4b8d901" srcIP="10.0.0.7:4242" resp=200`
	withRig(t, func(c *Config) { c.Slow, c.Year, c.Timezone = 0, 2021, "+05:30" }, func(t *testing.T, r *rig) {
		r.send(lines(nil, nil, fast))
		got := r.finish()
		require.Len(t, got, 1)
		require.Equal(t, time.Date(2021, time.March, 14, 3, 56, 54, 0, time.UTC), got[0].End())
	})
}
