# Two teams, and each way in which RBAC can give or withhold a read of shop/facts.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: team-member}
aggregationRule:
  clusterRoleSelectors: [{matchLabels: {for: team-member}}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: config-reader, labels: {for: team-member}}
rules: [{apiGroups: [""], resources: [configmaps], verbs: [get]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: team, namespace: shop}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: team-member}
subjects:
- {kind: Group, name: shop-team}
- {kind: ServiceAccount, name: deployer}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: team, namespace: bank}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects: [{kind: Group, name: bank-team}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: almost, namespace: shop}
rules:
- {apiGroups: [""], resources: [configmaps], verbs: [get], resourceNames: [other]}
- {apiGroups: [""], resources: [configmaps], verbs: [list]}
- {apiGroups: [""], resources: [secrets], verbs: ["*"]}
- {apiGroups: [apps], resources: ["*"], verbs: ["*"]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: almost, namespace: shop}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: almost}
subjects: [{kind: User, name: almost}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: auditor}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: config-reader}
subjects: [{kind: User, name: auditor}]
