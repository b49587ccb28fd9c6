# Gives each tenant's namespace the registry's login, and has its Pods use it.
controller: {serviceAccount: inlay/inlay-controller}
rules:
  - name: pull-secret
    create: true
    targetObjectRef: {apiVersion: v1, kind: Secret, name: registry}
    namespaceSelector: {matchLabels: {example.com/tenant: "true"}}
    patch: |
      type: kubernetes.io/dockerconfigjson
      data: {{ toJson (lookup "v1" "Secret" "platform" "registry").data }}
  # Kubernetes makes this account, so the rule only patches it.
  - name: use-pull-secret
    follow: true
    targetObjectRef: {apiVersion: v1, kind: ServiceAccount, name: default}
    namespaceSelector: {matchLabels: {example.com/tenant: "true"}}
    patch: |
      imagePullSecrets: {{ toJson (append (.imagePullSecrets | default list) (dict "name" "registry") | uniq) }}
