# What logs.yaml grants, in the namespaces of OpenShift's control plane.
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: klogspan, namespace: openshift-kube-apiserver}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [list]}
  - {apiGroups: [""], resources: [pods/log], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: klogspan, namespace: openshift-kube-apiserver}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: klogspan}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: klogspan}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: klogspan, namespace: openshift-etcd}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [list]}
  - {apiGroups: [""], resources: [pods/log], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: klogspan, namespace: openshift-etcd}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: klogspan}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: klogspan}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: klogspan, namespace: openshift-kube-scheduler}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [list]}
  - {apiGroups: [""], resources: [pods/log], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: klogspan, namespace: openshift-kube-scheduler}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: klogspan}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: klogspan}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: klogspan, namespace: openshift-kube-controller-manager}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [list]}
  - {apiGroups: [""], resources: [pods/log], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: klogspan, namespace: openshift-kube-controller-manager}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: klogspan}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: klogspan}
