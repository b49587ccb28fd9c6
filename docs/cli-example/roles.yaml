apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: read-facts, namespace: platform}
rules:
- {apiGroups: [""], resources: [configmaps], resourceNames: [facts], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: read-facts, namespace: platform}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: read-facts}
subjects:
- {apiGroup: rbac.authorization.k8s.io, kind: Group, name: shop-team}
