# A Collector with the klogspan connector, and what the examples need beside it.
# Give it to the OpenTelemetry Collector Builder v0.166.0 from the root of the
# checkout, or run: make otelcol
dist:
  name: otelcol-klogspan
  description: OpenTelemetry Collector with the klogspan connector
  output_path: bin/otelcol

connectors:
  - gomod: github.com/klogspan/klogspan/collector v0.0.0

receivers:
  - gomod: go.opentelemetry.io/collector/receiver/otlpreceiver v0.166.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/receiver/filelogreceiver v0.166.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/receiver/journaldreceiver v0.166.0

exporters:
  - gomod: go.opentelemetry.io/collector/exporter/nopexporter v0.166.0
  - gomod: go.opentelemetry.io/collector/exporter/otlpexporter v0.166.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/exporter/loadbalancingexporter v0.166.0

extensions:
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/extension/storage/filestorage v0.166.0

providers:
  - gomod: go.opentelemetry.io/collector/confmap/provider/envprovider v1.72.0
  - gomod: go.opentelemetry.io/collector/confmap/provider/fileprovider v1.72.0
  - gomod: go.opentelemetry.io/collector/confmap/provider/yamlprovider v1.72.0

# These paths start from output_path.
replaces:
  - github.com/klogspan/klogspan => ../..
  - github.com/klogspan/klogspan/collector => ../../collector
