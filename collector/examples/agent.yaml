# Runs on each control-plane node, and sends all of a cluster's logs to one of
# the Collectors that run live.yaml. Any otelcol-contrib can be this agent.
#
#   CLUSTER=prod NODE=cp1 otelcol-klogspan --config agent.yaml --feature-gates stanza.synchronousLogEmitter
#
# Without that gate, file_log can reorder lines, and loses some in a crash.
receivers:
  file_log:
    include:
      - /var/log/pods/kube-system_kube-apiserver-*/kube-apiserver/*.log
      - /var/log/pods/kube-system_etcd-*/etcd/*.log
      - /var/log/kubernetes/audit/audit.log
    # No operators: the connector reads lines as they are, and pods from their paths.
    include_file_path: true
    # The default of 1 MiB would cut an audit event with large bodies into pieces.
    max_log_size: 8MiB
    preserve_leading_whitespaces: true
    preserve_trailing_whitespaces: true
    resource:
      k8s.cluster.name: "${env:CLUSTER}"
      k8s.node.name: "${env:NODE}"
    start_at: beginning
    storage: file_storage
    retry_on_failure: {enabled: true, max_elapsed_time: 0s}

exporters:
  load_balancing:
    routing_key: attributes
    routing_attributes: [k8s.cluster.name]
    # Every agent needs the same list.
    resolver:
      static:
        hostnames: [klogspan-0.klogspan:4317, klogspan-1.klogspan:4317]
    # The files are the queue. Either of the exporter's two would reorder lines.
    sending_queue: {enabled: false}
    protocol:
      otlp:
        tls: {insecure: true}
        sending_queue: {enabled: false}
        retry_on_failure: {initial_interval: 1s, max_elapsed_time: 0s}

extensions:
  file_storage: {directory: /var/lib/otelcol, create_directory: true}

service:
  extensions: [file_storage]
  pipelines:
    logs: {receivers: [file_log], exporters: [load_balancing]}
