# Sends the Pods of a namespace with the label example.com/pool to that pool's tainted nodes.
rules:
  - name: node-pool
    targetObjectRef: {apiVersion: v1, kind: Pod}
    namespaceSelector:
      matchExpressions: [{key: example.com/pool, operator: Exists}]
    patch: |
      {{- $pool := index (lookup "v1" "Namespace" "" .metadata.namespace).metadata.labels "example.com/pool" }}
      {{- $toleration := dict "key" "example.com/pool" "operator" "Equal" "value" $pool "effect" "NoSchedule" }}
      spec:
        nodeSelector:
          example.com/pool: {{ $pool }}
        tolerations: {{ appendMissing .spec.tolerations $toleration | toJson }}
