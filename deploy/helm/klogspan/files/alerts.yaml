# A Prometheus rule file. The chart wraps it in a PrometheusRule; without the
# Operator, name it under rule_files.
groups:
  # klogspan has already weighed the evidence, so these fire at once. They stay
  # for five minutes, so that a fault which comes and goes is one alert.
  - name: klogspan-diagnoses
    rules:
      - alert: ControlPlaneFailing
        expr: max by (cluster, root_cause, culprit) (max_over_time(klogspan_diagnosis_active{severity="failing"}[5m]))
        labels: {severity: critical}
        annotations:
          summary: 'The control plane{{ with $labels.cluster }} of {{ . }}{{ end }} is failing: {{ $labels.root_cause }}{{ with $labels.culprit }} ({{ . }}){{ end }}'
          description: &look "klogspan's log has the evidence and the next step: kubectl logs -n kube-system -l app.kubernetes.io/name=klogspan --prefix --tail=-1 | grep {{ $labels.root_cause }}"
      - alert: ControlPlaneDegraded
        expr: |
          max by (cluster, root_cause, culprit) (max_over_time(klogspan_diagnosis_active{severity="degraded"}[5m]))
          unless max by (cluster, root_cause, culprit) (max_over_time(klogspan_diagnosis_active{severity="failing"}[5m]))
        labels: {severity: warning}
        annotations:
          summary: 'The control plane{{ with $labels.cluster }} of {{ . }}{{ end }} is degraded: {{ $labels.root_cause }}{{ with $labels.culprit }} ({{ . }}){{ end }}'
          description: *look

  # While one of these fires, a quiet klogspan does not mean a healthy cluster.
  - name: klogspan-itself
    rules:
      - alert: KlogspanReadsNothing
        expr: klogspan_files == 0 or klogspan_unreadable_files > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: klogspan on {{ $labels.instance }} finds no logs, or cannot read some
      - alert: KlogspanIsBehind
        expr: klogspan_lag_bytes > 16 * 1024 * 1024
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: klogspan on {{ $labels.instance }} is {{ $value | humanize1024 }}B behind its logs, so its diagnoses are late
      - alert: KlogspanLostLogs
        expr: increase(klogspan_lost_files_total[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: Logs on {{ $labels.instance }} were rotated away before klogspan had read them
      - alert: KlogspanCannotDeliver
        expr: increase(klogspan_send_retries_total[5m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: klogspan on {{ $labels.instance }} cannot reach the tracing back end, and keeps spans on disk
