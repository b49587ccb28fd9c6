# Inlay's settings, the same on every cluster.
annotations:
  prune: true
lookups:
  # Whoever applies a manifest, its patch reads only its own namespace and the facts.
  acrossNamespaces: Never
  public:
    - {apiVersion: v1, kind: ConfigMap, namespace: shared, name: facts}
templates: |
  {{ define "fleet.domain" }}{{ fromConfigMap "shared" "facts" "domain" }}{{ end }}
  {{ define "fleet.region" }}{{ fromConfigMap "shared" "facts" "region" }}{{ end }}
rules:
  - name: region
    targetObjectRef: {apiVersion: v1, kind: Pod}
    namespaceSelector:
      matchLabels: {example.com/tenant: "true"}
    podTemplates: true
    forEach: containers
    patch: |
      env:
        - name: REGION
          value: {{ fromConfigMap "shared" "facts" "region" }}
