# Lets any ConfigMap, Secret or Service with the label example.com/tokens use two tokens, with no
# patch of its own. Annotations can call the same definitions, so the source is public.
templates: |
  {{ define "cluster.domain" }}{{ fromConfigMap "platform" "cluster-info" "domain" }}{{ end }}
lookups:
  public:
    - {apiVersion: v1, kind: ConfigMap, namespace: platform, name: cluster-info}
rules:
  - name: cluster-tokens
    targetObjectRef:
      apiVersion: v1
      kind: [ConfigMap, Secret, Service]
      labelSelector:
        matchExpressions: [{key: example.com/tokens, operator: Exists}]
    exclude: {namespaces: [kube-*]}
    replace: |
      CLUSTER-DOMAIN: {{ include "cluster.domain" . }}
      OWN-NAMESPACE: {{ .metadata.namespace }}
