{{- if .Values.alerts.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "klogspan.metadata" (list . .Values.alerts.labels) | nindent 2 }}
spec:
  {{- .Files.Get "files/alerts.yaml" | replace "-n kube-system" (print "-n " .Release.Namespace) | fromYaml | toYaml | nindent 2 }}
{{- end }}
