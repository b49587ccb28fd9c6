{{- /* The policy server's rights by namespace. The empty one stands for the cluster. */}}
{{- $rules := dict "" (list
  (dict "apiGroups" (list "apiextensions.k8s.io") "resources" (list "customresourcedefinitions") "verbs" (list "get"))
  (dict "apiGroups" (list "authorization.k8s.io") "resources" (list "subjectaccessreviews") "verbs" (list "create"))) }}
{{- range $kind := include "inlay.kinds" . | fromYaml }}
  {{- $group := ternary (dir .apiVersion) "" (contains "/" .apiVersion) }}
  {{- $resource := dict "apiGroups" (list $group) "resources" (list .resource) }}
  {{- range .public | default (list dict) }}
    {{- $rule := merge (dict "verbs" (list "get")) $resource }}
    {{- with .name }}{{ $_ := set $rule "resourceNames" (list .) }}{{ end }}
    {{- $namespace := ternary (.namespace | default "") "" $kind.namespaced }}
    {{- $_ := set $rules $namespace (append (get $rules $namespace | default list) $rule) }}
  {{- end }}
  {{- /* Kubewarden hangs on a list that it is refused, and a template may list anywhere. */}}
  {{- if .list }}
    {{- $_ := set $rules "" (append (get $rules "") (merge (dict "verbs" (list "list" "watch")) $resource)) }}
  {{- end }}
{{- end }}

{{- range $namespace, $own := $rules }}
{{- $kind := ternary "ClusterRole" "Role" (empty $namespace) }}
{{- $metadata := dict "name" (print $.Release.Name "-reader") "labels" (dict "app.kubernetes.io/part-of" $.Release.Name) }}
{{- with $namespace }}{{ $_ := set $metadata "namespace" . }}{{ end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {{ toJson $metadata }}
rules: {{ toJson $own }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {{ toJson $metadata }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $metadata.name }}}
subjects:
  - kind: ServiceAccount
    namespace: {{ dir $.Values.serviceAccount | quote }}
    name: {{ base $.Values.serviceAccount | quote }}
{{- end }}
