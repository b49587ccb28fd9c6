# A namespace, and the account that applies this tenant's manifests.
apiVersion: v1
kind: Namespace
metadata:
  name: store
  labels:
    example.com/tenant: "true"
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: deployer
  namespace: store
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: deployer
  namespace: store
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit}
subjects:
  - {kind: ServiceAccount, name: deployer, namespace: store}
