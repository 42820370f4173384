# The least that --from-cluster and collect need, for the group klogspan.
# Put your own group, user or service account in its place.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: klogspan, namespace: kube-system}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [list]}
  - {apiGroups: [""], resources: [pods/log], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: klogspan, namespace: kube-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: klogspan}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: klogspan}
