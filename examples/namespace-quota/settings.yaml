# Gives a namespace the quota that its label names. Only administrators may label a Namespace.
controller: {serviceAccount: inlay/inlay-controller}
rules:
  - name: quota
    create: true
    targetObjectRef: {apiVersion: v1, kind: ResourceQuota, name: size}
    namespaceSelector:
      matchExpressions: [{key: example.com/size, operator: In, values: [small, large]}]
    patch: |
      {{- $labels := (lookup "v1" "Namespace" "" .metadata.namespace).metadata.labels }}
      {{- if eq (index $labels "example.com/size") "large" }}
      spec: {hard: {requests.cpu: "32", requests.memory: 128Gi}}
      {{- else }}
      spec: {hard: {requests.cpu: "4", requests.memory: 16Gi}}
      {{- end }}
