# Lets an annotation on a MachineSet in openshift-machine-api read OpenShift's Infrastructure.
# Put your own reference in `module` before you apply it. `make deploy` writes it with:
# inlay manifest examples/machineset/machineset.yaml examples/machineset/settings.yaml
# This file shares these sources, because patches in the input ask for them:
#   with namespace openshift-machine-api: get infrastructures.config.openshift.io named cluster
# The policy server is taken to run as this account:
#   kubewarden/policy-server
# The account that applies the annotated manifests must be allowed to:
#   get infrastructures.config.openshift.io named cluster
# The account that applies this file must be allowed to:
#   get, create, patch clusteradmissionpolicies.policies.kubewarden.io
#   get, create, patch clusterrolebindings.rbac.authorization.k8s.io
#   get, create, patch, escalate, bind clusterroles.rbac.authorization.k8s.io
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/part-of: inlay
  name: inlay-reader
rules:
- apiGroups:
  - apiextensions.k8s.io
  resourceNames:
  - machinesets.machine.openshift.io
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
- apiGroups:
  - config.openshift.io
  resourceNames:
  - cluster
  resources:
  - infrastructures
  verbs:
  - get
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
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/part-of: inlay
  name: inlay-share:namespace:openshift-machine-api
rules:
- apiGroups:
  - config.openshift.io
  resourceNames:
  - cluster
  resources:
  - infrastructures
  verbs:
  - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/part-of: inlay
  name: inlay-share:namespace:openshift-machine-api
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: inlay-share:namespace:openshift-machine-api
subjects:
- apiGroup: rbac.authorization.k8s.io
  kind: User
  name: inlay:namespace:openshift-machine-api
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
  - apiVersion: config.openshift.io/v1
    kind: Infrastructure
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
      kinds:
      - apiVersion: config.openshift.io/v1
        kind: Infrastructure
        namespaced: false
        resource: infrastructures
  timeoutEvalSeconds: 5
  timeoutSeconds: 10
