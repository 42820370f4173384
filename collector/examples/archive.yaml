# Converts stored logs, plain or gzipped, from one folder for each cluster:
# /archive/prod/cp1/apiserver.log.gz, /archive/prod/cp1/audit.log.gz, …
#
#   otelcol-klogspan --config archive.yaml --feature-gates stanza.synchronousLogEmitter
#
# It keeps no state. After a crash, run it again: the spans will have the same IDs.
receivers:
  file_log:
    include: [/archive/*/**/*]
    compression: auto
    start_at: beginning
    include_file_path: true
    # The default of 1 MiB would cut an audit event with large bodies into pieces.
    max_log_size: 8MiB
    preserve_leading_whitespaces: true
    preserve_trailing_whitespaces: true
    retry_on_failure: {enabled: true, max_elapsed_time: 0s}
    operators:
      - type: add
        field: resource["k8s.cluster.name"]
        value: EXPR(split(trimPrefix(attributes["log.file.path"], "/archive/"), "/")[0])

connectors:
  klogspan:
    archive: true
    # A cluster's last traces go out once its files have been silent for this long.
    idle_timeout: 30s
    max_streams: 10000

exporters:
  otlp_grpc:
    endpoint: jaeger:4317
    tls: {insecure: true}
    retry_on_failure: {max_elapsed_time: 0s}
    # With no queue, reading goes at the back end's pace.
    sending_queue: {enabled: false}

service:
  pipelines:
    logs: {receivers: [file_log], exporters: [klogspan]}
    traces: {receivers: [klogspan], exporters: [otlp_grpc]}
