# Limits each emptyDir volume that has no limit, so that one Pod cannot fill its node's disk.
rules:
  - name: scratch-limit
    targetObjectRef: {apiVersion: v1, kind: Pod}
    exclude: {namespaces: [kube-*]}
    podTemplates: true
    forEach: .spec.volumes[*].emptyDir
    defaults: |
      sizeLimit: 1Gi
