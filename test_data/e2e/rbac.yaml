# The rights in force while the host calls in this folder are recorded.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: read-infrastructure}
rules:
  - {apiGroups: [config.openshift.io], resources: [infrastructures], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: platform-team}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: read-infrastructure}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: platform}
  - {apiGroup: rbac.authorization.k8s.io, kind: User, name: "inlay:namespace:openshift-machine-api"}
