# Gives every container in a labelled namespace the variables of OpenShift's cluster-wide proxy.
# Whoever may read such a Pod sees them, with any password in the proxy's URL.
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: inlay-rules-proxy
spec:
  module: registry://registry.example.com/policies/inlay:v0.1.0
  mutating: true
  backgroundAudit: false
  rules:
    - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}
  # Other Pods do not wait for the policy server. Kubewarden would drop matchLabels here.
  namespaceSelector:
    matchExpressions:
      - {key: example.com/proxy, operator: In, values: [enabled]}
  contextAwareResources:
    - {apiVersion: config.openshift.io/v1, kind: Proxy}
    - {apiVersion: v1, kind: Namespace}
  settings:
    annotations: {enabled: false}
    rules:
      - name: proxy
        targetObjectRef: {apiVersion: v1, kind: Pod}
        namespaceSelector:
          matchLabels: {example.com/proxy: enabled}
        forEach: containers
        # Programs differ in the case that they read, so both are set, unless the container's `env`
        # has either. A patch puts them first, so that its own variables can use $(HTTP_PROXY). As
        # any entry of `env` does, they hide the same names in `envFrom`.
        patch: |
          {{- $proxy := (lookup "config.openshift.io/v1" "Proxy" "" "cluster").status }}
          {{- $own := jsonPath ".env[*].name" . | join " " | upper | splitList " " }}
          env:
            {{- range $name, $value := dict "HTTP_PROXY" $proxy.httpProxy "HTTPS_PROXY" $proxy.httpsProxy "NO_PROXY" $proxy.noProxy }}
            {{- if and $value (not (has $name $own)) }}
            - {name: {{ $name }}, value: {{ $value }}}
            - {name: {{ lower $name }}, value: {{ $value }}}
            {{- end }}
            {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: inlay-rules-proxy}
rules:
  - {apiGroups: [config.openshift.io], resources: [proxies], resourceNames: [cluster], verbs: [get]}
  - {apiGroups: [""], resources: [namespaces], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: inlay-rules-proxy}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: inlay-rules-proxy}
subjects:
  - {kind: ServiceAccount, name: policy-server, namespace: kubewarden}
