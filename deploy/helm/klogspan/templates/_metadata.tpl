{{/* The metadata of an optional object. It takes a list: the top-level context, and more labels. */}}
{{- define "klogspan.metadata" -}}
{{- $top := first . -}}
name: {{ $top.Release.Name }}
namespace: {{ $top.Release.Namespace }}
labels:
  app.kubernetes.io/name: klogspan
  {{- range $key, $value := last . }}
  {{ quote $key }}: {{ quote $value }}
  {{- end }}
{{- end }}
