package collector

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/connector"
	"go.opentelemetry.io/collector/connector/connectortest"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/klogspan/klogspan/internal/testkit/logtest"
	"github.com/klogspan/klogspan/internal/testkit/otlptest"
)

// A rig is a running connector, in a test whose clock is fake.
type rig struct {
	connector.Logs
	t         *testing.T
	sink      consumertest.TracesSink
	telemetry *componenttest.Telemetry
	logs      *observer.ObservedLogs
	// answer, if set, is asked before the sink gets a batch.
	answer atomic.Pointer[func(context.Context) error]
}

func withRig(t *testing.T, change func(*Config), test func(*testing.T, *rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t, telemetry: componenttest.NewTelemetry()}
		factory := NewFactory()
		cfg := factory.CreateDefaultConfig().(*Config)
		cfg.Diagnoses = false
		if change != nil {
			change(cfg)
		}
		next, err := consumer.NewTraces(func(ctx context.Context, traces ptrace.Traces) error {
			if answer := r.answer.Load(); answer != nil {
				if err := (*answer)(ctx); err != nil {
					traces.MoveTo(ptrace.NewTraces()) // a consumer owns its data, even if it fails
					return err
				}
			}
			return r.sink.ConsumeTraces(ctx, traces)
		})
		require.NoError(t, err)
		settings := connectortest.NewNopSettings(factory.Type())
		settings.TelemetrySettings = r.telemetry.NewTelemetrySettings()
		core, logs := observer.New(zap.InfoLevel)
		settings.Logger, r.logs = zap.New(core), logs
		r.Logs, err = factory.CreateLogsToTraces(t.Context(), settings, cfg, next)
		require.NoError(t, err)
		require.NoError(t, r.Start(t.Context(), componenttest.NewNopHost()))
		defer func() { require.NoError(t, r.Shutdown(t.Context())) }()
		test(t, r)
	})
}

func (r *rig) failWith(err error) {
	r.answer.Store(new(func(context.Context) error { return err }))
}

func (r *rig) send(logs plog.Logs) {
	r.t.Helper()
	logs.MarkReadOnly()
	require.NoError(r.t, r.ConsumeLogs(r.t.Context(), logs))
}

func (r *rig) spans() []otlptest.Span { return otlptest.Flatten(r.sink.AllTraces()...) }

// finish shuts the connector down, and returns all of its spans.
func (r *rig) finish() []otlptest.Span {
	r.t.Helper()
	require.NoError(r.t, r.Shutdown(r.t.Context()))
	return r.spans()
}

// metric returns one of the connector's own counters.
func (r *rig) metric(name string) int64 { return r.sum(metricPrefix + name) }

type attrs = map[string]any

// lines returns a batch with a record for each line of text.
func lines(resource, record attrs, text string) plog.Logs {
	return records(resource, record, strings.Split(strings.TrimSuffix(text, "\n"), "\n")...)
}

func records(resource, record attrs, bodies ...string) plog.Logs {
	logs := plog.NewLogs()
	group := logs.ResourceLogs().AppendEmpty()
	_ = group.Resource().Attributes().FromRaw(resource)
	list := group.ScopeLogs().AppendEmpty().LogRecords()
	for _, body := range bodies {
		r := list.AppendEmpty()
		r.Body().SetStr(body)
		r.SetObservedTimestamp(pcommon.NewTimestampFromTime(time.Now()))
		_ = r.Attributes().FromRaw(record)
	}
	return logs
}

func recordsOf(logs plog.Logs) plog.LogRecordSlice {
	return logs.ResourceLogs().At(0).ScopeLogs().At(0).LogRecords()
}

func file(path string) attrs { return attrs{"log.file.path": path} }

var logged = time.Date(2025, time.March, 14, 9, 26, 54, 0, time.UTC)

func block(n int) string { return logtest.Block(n, logged.Add(time.Duration(n)*time.Millisecond)) }

// halves cuts block n after its second line.
func halves(n int) (top, bottom string) {
	parts := strings.SplitAfterN(block(n), "\n", 3)
	return parts[0] + parts[1], parts[2]
}

// pass lets fake time pass, and lets a tick at that same instant finish too.
func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}
