# Names the Secret `registry` in each Pod that pulls from the company's registry.
# examples/pull-secret makes that Secret. The rule is for Pods alone: a template that names a pull
# secret would keep Kubernetes from adding those of the Pod's service account.
rules:
  - name: image-pull-secret
    targetObjectRef: {apiVersion: v1, kind: Pod}
    exclude: {namespaces: [kube-*]}
    defaults: |
      {{- range concat (.spec.initContainers | default list) .spec.containers }}
      {{- if eq (parseImage .image).registry "registry.example.com" }}
      spec:
        imagePullSecrets: [{name: registry}]
      {{- break }}
      {{- end }}
      {{- end }}
