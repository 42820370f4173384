# Made from deploy/helm/klogspan by make manifest. In a copy, set the image and
# the endpoint, then: kubectl apply -f daemonset.yaml
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: klogspan
  namespace: kube-system # hostPath needs the privileged Pod Security level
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
      containers:
        - name: klogspan
          image: "registry.example.com/klogspan:dev"
          args:
            - follow
            - "/var/log/pods/kube-system_kube-apiserver-*/kube-apiserver/*.log*"
            - "/var/log/pods/kube-system_etcd-*/etcd/*.log*"
            - "/var/log/pods/kube-system_kube-controller-manager-*/kube-controller-manager/*.log*"
            - "/var/log/pods/kube-system_kube-scheduler-*/kube-scheduler/*.log*"
            - "/var/log/kubernetes/**/audit*.log*"
            - --state=/var/lib/klogspan
            - --instance=$(NODE_NAME) # an audit log does not name its server
            - --listen=:9464
          env:
            - name: OTEL_EXPORTER_OTLP_ENDPOINT
              value: "http://otel-collector.observability:4317"
            - name: NODE_NAME
              valueFrom:
                fieldRef: {fieldPath: spec.nodeName}
            - name: GOMEMLIMIT
              value: "200MiB"
          ports:
            - {name: metrics, containerPort: 9464}
          # No readiness probe: /readyz fails while the back end is down, which
          # would hold up rollouts and take /metrics out of a Service.
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 30
            timeoutSeconds: 5
          resources:
            limits:
              cpu: 500m
              memory: 256Mi
            requests:
              cpu: 10m
              memory: 64Mi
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
            - {name: audit-logs, mountPath: "/var/log/kubernetes", readOnly: true}
            - {name: state, mountPath: /var/lib/klogspan}
      volumes:
        - name: pod-logs
          hostPath: {path: /var/log/pods, type: Directory}
        - name: audit-logs
          hostPath: {path: "/var/log/kubernetes", type: DirectoryOrCreate}
        - name: state
          hostPath: {path: "/var/lib/klogspan", type: DirectoryOrCreate}
