# Gives every container of every workload the proxy of the ConfigMap platform/proxy. The platform
# owns these variables, so a new proxy replaces the old one at the workload's next write.
# Kubernetes refuses a variable with both `value` and `valueFrom`, so the patch removes the second.
rules:
  - name: workload-proxy
    targetObjectRef: {apiVersion: v1, kind: Pod}
    exclude: {namespaces: [kube-*, platform]}
    podTemplates: true
    forEach: containers
    patch: |
      env:
        - name: HTTPS_PROXY
          value: {{ fromConfigMap "platform" "proxy" "url" }}
          valueFrom: null
        - name: NO_PROXY
          value: {{ fromConfigMap "platform" "proxy" "direct" }}
          valueFrom: null
