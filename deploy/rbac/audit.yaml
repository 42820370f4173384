# Optional: lets the group klogspan fetch audit logs through the kubelet.
#
# This is far more than reading logs. Get on nodes/proxy opens the kubelet's whole
# API, through which commands can be run in any pod on the node. Grant it only to
# those who administer these nodes anyway, and name the nodes in resourceNames.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: klogspan-audit}
rules:
  - apiGroups: [""]
    resources: [nodes/proxy]
    verbs: [get]
    resourceNames: [cp-1, cp-2, cp-3]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: klogspan-audit}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: klogspan-audit}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: klogspan}
