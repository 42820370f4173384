apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }} # hostPath needs the privileged Pod Security level
  labels:
    app.kubernetes.io/name: klogspan
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: klogspan
  template:
    metadata:
      labels:
        app.kubernetes.io/name: klogspan
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - {key: node-role.kubernetes.io/control-plane, operator: Exists}
      # A node in trouble is the one to watch, so it must neither repel nor evict the pod.
      tolerations:
        - operator: Exists
      priorityClassName: system-node-critical
      automountServiceAccountToken: false # follow never calls the API
      enableServiceLinks: false
      {{- with .Values.imagePullSecrets }}
      imagePullSecrets: {{ toJson . }}
      {{- end }}
      containers:
        - name: klogspan
          image: {{ quote .Values.image }}
          args:
            - follow
            {{- range .Values.podLogs }}
            - {{ print "/var/log/pods/" . | quote }}
            {{- end }}
            {{- with .Values.auditLogDir }}
            - {{ print . "/**/audit*.log*" | quote }}
            {{- end }}
            - --state=/var/lib/klogspan
            - --instance=$(NODE_NAME) # an audit log does not name its server
            - --listen=:9464
            {{- with .Values.clusterName }}
            - {{ print "--cluster=" . | quote }}
            {{- end }}
            {{- if not .Values.endpoint }}
            - --traces=false
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            {{- with .Values.endpoint }}
            - name: OTEL_EXPORTER_OTLP_ENDPOINT
              value: {{ quote . }}
            {{- end }}
            - name: NODE_NAME
              valueFrom:
                fieldRef: {fieldPath: spec.nodeName}
            - name: GOMEMLIMIT
              value: {{ quote .Values.goMemLimit }}
            {{- range .Values.extraEnv }}
            - {{ toJson . }}
            {{- end }}
          ports:
            - {name: metrics, containerPort: 9464}
          # No readiness probe: /readyz fails while the back end is down, which
          # would hold up rollouts and take /metrics out of a Service.
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 30
            timeoutSeconds: 5
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            # Only root may read these logs. As their owner it needs no capability.
            runAsUser: 0
            runAsGroup: 0
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: pod-logs, mountPath: /var/log/pods, readOnly: true}
            {{- with .Values.auditLogDir }}
            - {name: audit-logs, mountPath: {{ quote . }}, readOnly: true}
            {{- end }}
            - {name: state, mountPath: /var/lib/klogspan}
      volumes:
        - name: pod-logs
          hostPath: {path: /var/log/pods, type: Directory}
        {{- with .Values.auditLogDir }}
        - name: audit-logs
          hostPath: {path: {{ quote . }}, type: DirectoryOrCreate}
        {{- end }}
        - name: state
          hostPath: {path: {{ quote .Values.stateDir }}, type: DirectoryOrCreate}
