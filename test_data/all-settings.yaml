# The settings that the manual shows.
annotations:
  enabled: true
  key: redhat-cop.redhat.io/patch
lookups:
  kinds:
  - {apiVersion: config.openshift.io/v1, kind: Infrastructure, resource: infrastructures, namespaced: false}
  - {apiVersion: v1, kind: Node, list: true, fields: [status.addresses]}
  public:
  - {apiVersion: v1, kind: ConfigMap, namespace: platform, name: cluster-info}
  acrossNamespaces: ExceptSecrets
fieldValidation: Warn
rules:
- name: region
  targetObjectRef: {apiVersion: v1, kind: ServiceAccount, name: default}
  namespaceSelector: {matchLabels: {tier: apps}}
  operations: [CREATE, UPDATE]
  exclude: {namespaces: [sandbox], users: [], groups: []}
  failurePolicy: Fail
  patchType: application/merge-patch+json
  patch: |
    metadata:
      labels:
        region: {{ fromConfigMap "platform" "cluster-info" "region" }}
  validate: |
    {{ if .secrets }}{{ invalid "secrets" "must be empty" }}{{ end }}
