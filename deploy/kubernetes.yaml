# Lets an annotation on any object read the ConfigMap platform/cluster-info. That namespace must exist.
# Put your own reference in `module` before you apply it. `make deploy` writes it with:
# inlay manifest --any-kind examples/host-name/ingress.yaml examples/host-name/settings.yaml
# The policy server is taken to run as this account:
#   kubewarden/policy-server
# The account that applies this file must be allowed to:
#   get, create, patch clusteradmissionpolicies.policies.kubewarden.io
#   get, create, patch clusterrolebindings.rbac.authorization.k8s.io
#   get, create, patch, escalate, bind clusterroles.rbac.authorization.k8s.io
#   get, create, patch rolebindings.rbac.authorization.k8s.io in namespace platform
#   get, create, patch, escalate, bind roles.rbac.authorization.k8s.io in namespace platform
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/part-of: inlay
  name: inlay-reader
rules:
- apiGroups:
  - apiextensions.k8s.io
  resources:
  - customresourcedefinitions
  verbs:
  - get
- apiGroups:
  - authorization.k8s.io
  resources:
  - subjectaccessreviews
  verbs:
  - create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/part-of: inlay
  name: inlay-reader
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: inlay-reader
subjects:
- kind: ServiceAccount
  name: policy-server
  namespace: kubewarden
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    app.kubernetes.io/part-of: inlay
  name: inlay-reader
  namespace: platform
rules:
- apiGroups:
  - ""
  resourceNames:
  - cluster-info
  resources:
  - configmaps
  verbs:
  - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/part-of: inlay
  name: inlay-reader
  namespace: platform
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: inlay-reader
subjects:
- kind: ServiceAccount
  name: policy-server
  namespace: kubewarden
---
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  labels:
    app.kubernetes.io/part-of: inlay
  name: inlay-annotations
spec:
  backgroundAudit: false
  contextAwareResources:
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
  - apiVersion: v1
    kind: ConfigMap
  matchConditions:
  - expression: (object != null && has(object.metadata) && has(object.metadata.annotations)
      && ('redhat-cop.redhat.io/patch' in object.metadata.annotations || 'redhat-cop.redhat.io/patch-receipt'
      in object.metadata.annotations)) || (oldObject != null && has(oldObject.metadata)
      && has(oldObject.metadata.annotations) && ('redhat-cop.redhat.io/patch' in oldObject.metadata.annotations
      || 'redhat-cop.redhat.io/patch-receipt' in oldObject.metadata.annotations))
    name: annotated
  - expression: '!(request.resource.group in [''authentication.k8s.io'', ''authorization.k8s.io''])'
    name: not-a-review
  module: registry://registry.example.com/policies/inlay:v0.1.0
  mutating: true
  policyServer: default
  rules:
  - apiGroups:
    - '*'
    apiVersions:
    - '*'
    operations:
    - CREATE
    - UPDATE
    resources:
    - '*'
  settings:
    annotations:
      enabled: true
      key: redhat-cop.redhat.io/patch
    lookups:
      public:
      - apiVersion: v1
        kind: ConfigMap
        name: cluster-info
        namespace: platform
  timeoutEvalSeconds: 5
  timeoutSeconds: 10
