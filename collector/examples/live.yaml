# Takes live logs from agents (agent.yaml), and sends their traces to a back end.
#
#   otelcol-klogspan --config live.yaml
receivers:
  otlp:
    protocols:
      grpc:
        endpoint: 0.0.0.0:4317
        # A hundred audit events with their bodies can pass the default of 4 MiB.
        max_recv_msg_size_mib: 128

connectors:
  klogspan:

exporters:
  otlp_grpc:
    endpoint: jaeger:4317
    tls: {insecure: true}
    retry_on_failure: {max_elapsed_time: 0s}
    # The queue outlives a crash, and lets diagnosis go on while the back end is
    # down. Once its 1 GiB is full, the agents are told to wait.
    sending_queue: {storage: file_storage, sizer: bytes, queue_size: 1073741824}

extensions:
  file_storage: {directory: /var/lib/otelcol, create_directory: true}

service:
  extensions: [file_storage]
  pipelines:
    logs: {receivers: [otlp], exporters: [klogspan]}
    traces: {receivers: [klogspan], exporters: [otlp_grpc]}
