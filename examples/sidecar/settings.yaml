# Adds a log shipper to each Pod with the label example.com/logs: ship. An init container that
# always restarts is Kubernetes' own form of a sidecar: it starts first, and lets a Job finish.
rules:
  - name: sidecar
    targetObjectRef:
      apiVersion: v1
      kind: Pod
      labelSelector:
        matchLabels: {example.com/logs: ship}
    exclude: {namespaces: [kube-*]}
    podTemplates: true
    patch: |
      spec:
        initContainers:
          - name: log-shipper
            image: registry.example.com/log-shipper:2
            restartPolicy: Always
            args: ["--source={{ .metadata.namespace }}"]
