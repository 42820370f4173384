// Package collector is an OpenTelemetry Collector connector that turns
// Kubernetes control-plane logs into traces.
package collector

import (
	"context"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/connector"
	"go.opentelemetry.io/collector/consumer"
)

// NewFactory returns the factory of the connector, whose type is klogspan.
func NewFactory() connector.Factory {
	return connector.NewFactory(component.MustNewType("klogspan"), defaultConfig,
		connector.WithLogsToTraces(create, component.StabilityLevelAlpha))
}

func create(_ context.Context, set connector.Settings, config component.Config, next consumer.Traces) (connector.Logs, error) {
	cfg := config.(*Config)
	options, err := cfg.options()
	if err != nil {
		return nil, err
	}
	m, err := newMetrics(set)
	if err != nil {
		return nil, err
	}
	options.Notify = diagnosticsTo(set.Logger)
	f := newFleet(cfg, options, next, m, set.Logger)
	active, err := m.diagnosis.watchActive(f)
	if err != nil {
		return nil, err
	}
	return &logsToTraces{fleet: f, active: active}, nil
}
