{{- if .Values.dashboard.enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "klogspan.metadata" (list . .Values.dashboard.labels) | nindent 2 }}
data:
  klogspan.json: |
    {{- .Files.Get "files/dashboard.json" | nindent 4 }}
{{- end }}
