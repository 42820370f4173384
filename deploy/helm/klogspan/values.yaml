# No image is published: docker build -t … . in a checkout, and push it.
image: registry.example.com/klogspan:dev
imagePullSecrets: []

# Names the cluster in traces and log lines and, with the PodMonitor, in metrics and alerts.
clusterName: ""

# An OTLP receiver, such as http://otel-collector.observability:4317. With none,
# no spans are sent, and there are still metrics and log lines.
endpoint: ""

# Patterns under /var/log/pods.
podLogs:
  - kube-system_kube-apiserver-*/kube-apiserver/*.log*
  - kube-system_etcd-*/etcd/*.log*
  - kube-system_kube-controller-manager-*/kube-controller-manager/*.log*
  - kube-system_kube-scheduler-*/kube-scheduler/*.log*
# The node's folder that holds audit*.log, at any depth. Empty leaves the audit log out.
auditLogDir: /var/log/kubernetes
# The node's folder for the checkpoint, and for spans that wait for the back end.
stateDir: /var/lib/klogspan

extraArgs: []
# For example OTEL_EXPORTER_OTLP_HEADERS, from a Secret.
extraEnv: []

resources:
  requests: {cpu: 10m, memory: 64Mi}
  limits: {cpu: 500m, memory: 256Mi}
# Keep this at about four fifths of the memory limit.
goMemLimit: 200MiB

# These two need the Prometheus Operator. Give them the labels that your Prometheus selects.
podMonitor:
  enabled: false
  labels: {}
alerts:
  enabled: false
  labels: {}

# A ConfigMap for Grafana's dashboard sidecar.
dashboard:
  enabled: false
  labels: {grafana_dashboard: "1"}
