{{- if .Values.podMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  {{- include "klogspan.metadata" (list . .Values.podMonitor.labels) | nindent 2 }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: klogspan
  podMetricsEndpoints:
    - port: metrics
      interval: 15s
      relabelings:
        - {action: replace, targetLabel: instance, sourceLabels: [__meta_kubernetes_pod_node_name]}
        {{- with .Values.clusterName }}
        - {action: replace, targetLabel: cluster, replacement: {{ quote . }}}
        {{- end }}
{{- end }}
