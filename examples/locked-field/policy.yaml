# Keeps one annotation on one custom resource. The API server refuses a strategic merge patch of a
# custom resource; Inlay applies it itself. The rule reads nothing, so it needs no RBAC.
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: inlay-rules-locked-field
spec:
  module: registry://registry.example.com/policies/inlay:v0.1.0
  mutating: true
  backgroundAudit: false
  rules:
    - {apiGroups: [operator.openshift.io], apiVersions: [v1], resources: [ingresscontrollers], operations: [CREATE, UPDATE]}
  settings:
    annotations: {enabled: false}
    rules:
      - name: keep-http2
        targetObjectRef:
          apiVersion: operator.openshift.io/v1
          kind: IngressController
          namespace: openshift-ingress-operator
          name: default
        patch: |
          metadata:
            annotations:
              ingress.operator.openshift.io/default-enable-http2: "true"
