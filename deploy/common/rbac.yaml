# `pipesight cluster status` runs as cluster-status, and `label-edge` as label-edge. No pod uses either.
apiVersion: v1
kind: ServiceAccount
metadata: {name: cluster-status}
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: pipesight-status}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [list]}
  - {apiGroups: [apps], resources: [deployments, daemonsets], verbs: [list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: pipesight-status}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: pipesight-status}
subjects: [{kind: ServiceAccount, name: cluster-status, namespace: pipesight}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: pipesight-list-nodes}
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: pipesight-list-nodes}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: pipesight-list-nodes}
subjects: [{kind: ServiceAccount, name: cluster-status, namespace: pipesight}]
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: label-edge}
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: pipesight-label-edge}
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [get, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: pipesight-label-edge}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: pipesight-label-edge}
subjects: [{kind: ServiceAccount, name: label-edge, namespace: pipesight}]
