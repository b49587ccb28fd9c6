# A namespace, and the account that applies this tenant's manifests.
apiVersion: v1
kind: Namespace
metadata:
  name: blog
  labels:
    example.com/tenant: "true"
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: deployer
  namespace: blog
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: deployer
  namespace: blog
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit}
subjects:
  - {kind: ServiceAccount, name: deployer, namespace: blog}
