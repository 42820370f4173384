# klogspan as a second container of the apiserver's static pod. This file is a
# strategic merge patch: for kubeadm, save it as kube-apiserver+strategic.yaml in
# the folder given to --patches. Set the image and the endpoint first.
#
# WARNING: a pod is ready only while all its containers are. If this one cannot
# be pulled or keeps failing, the apiserver's pod is unready, and whatever waits
# for that pod, such as an upgrade or a load balancer, is held up. Prefer
# daemonset.yaml.
#
# It is not an init container, so that it can never keep the apiserver from
# starting, and it has no readiness probe, so that a back end's outage does not count.
apiVersion: v1
kind: Pod
metadata:
  name: kube-apiserver
  namespace: kube-system
  annotations:
    kubectl.kubernetes.io/default-container: kube-apiserver
spec:
  # A patch would put its container first, and kubeadm reads the cluster's
  # version from the tag of the first container's image.
  $setElementOrder/containers:
    - name: kube-apiserver
    - name: klogspan
  containers:
    - name: klogspan
      image: registry.example.com/klogspan:dev # docker build -t … . in a checkout
      args:
        - follow
        - /var/log/pods/kube-system_kube-apiserver-*/kube-apiserver/*.log*
        - --state=/var/lib/klogspan
        - --listen=:9464 # on the node's own addresses, with no authentication
      env:
        # The pod is on the host's network, and cannot resolve the names of Services.
        - name: OTEL_EXPORTER_OTLP_ENDPOINT
          value: https://otlp.example.com:4317
        - name: GOMEMLIMIT
          value: 200MiB
      resources:
        requests: {cpu: 10m, memory: 64Mi}
        limits: {cpu: 500m, memory: 256Mi}
      securityContext:
        # Only root may read these logs. As their owner it needs no capability.
        runAsUser: 0
        runAsGroup: 0
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: {drop: [ALL]}
        seccompProfile: {type: RuntimeDefault}
      volumeMounts:
        - {name: klogspan-pod-logs, mountPath: /var/log/pods, readOnly: true}
        - {name: klogspan-state, mountPath: /var/lib/klogspan}
  volumes:
    - name: klogspan-pod-logs
      hostPath: {path: /var/log/pods, type: Directory}
    - name: klogspan-state
      hostPath: {path: /var/lib/klogspan, type: DirectoryOrCreate}
