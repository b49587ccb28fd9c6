# Holds each new namespace to the baseline Pod Security Standard, unless it states its own level.
rules:
  - name: namespace-defaults
    targetObjectRef: {apiVersion: v1, kind: Namespace}
    operations: [CREATE]
    exclude:
      names: [kube-*, openshift-*]
      users: ["system:serviceaccount:platform:*"]
    defaults: |
      metadata:
        labels:
          pod-security.kubernetes.io/enforce: baseline
          pod-security.kubernetes.io/warn: restricted
