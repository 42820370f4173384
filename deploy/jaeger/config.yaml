# Jaeger v2, keeping traces in memory. There is no batch processor, so a span
# that was acknowledged has been stored.
service:
  extensions: [jaeger_storage, jaeger_query]
  pipelines:
    traces:
      receivers: [otlp]
      exporters: [jaeger_storage_exporter]
  telemetry:
    logs:
      # Leaves klogspan's links at the end of the output of docker compose up.
      level: warn
    metrics:
      level: none

receivers:
  otlp:
    protocols:
      grpc:
        endpoint: 0.0.0.0:4317
      http:
        endpoint: 0.0.0.0:4318

exporters:
  jaeger_storage_exporter:
    trace_storage: memory

extensions:
  jaeger_storage:
    backends:
      memory:
        memory:
          # Past this, the first traces to arrive are dropped without a word.
          max_traces: 200000
  jaeger_query:
    storage:
      traces: memory
    ui:
      config_file: /etc/jaeger/ui.json
    # Otherwise Jaeger lists traces of its own queries beside the logs'.
    enable_tracing: false
    http:
      endpoint: 0.0.0.0:16686
    grpc:
      endpoint: 127.0.0.1:16685
