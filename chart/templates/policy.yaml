{{- $settings := deepCopy (.Values.settings | default dict) }}
{{- $annotations := merge ($settings.annotations | default dict) (dict "enabled" true "key" "redhat-cop.redhat.io/patch") }}
{{- $_ := set $settings "annotations" $annotations }}

{{- $granted := list (dict "apiVersion" "apiextensions.k8s.io/v1" "kind" "CustomResourceDefinition") }}
{{- range include "inlay.kinds" . | fromYaml }}
  {{- $granted = append $granted (pick . "apiVersion" "kind") | uniq }}
{{- end }}

{{- $tests := list }}
{{- range list "object" "oldObject" }}
  {{- $tests = append $tests (printf "(%[1]s != null && has(%[1]s.metadata) && has(%[1]s.metadata.annotations) && ('%[2]s' in %[1]s.metadata.annotations || '%[2]s-receipt' in %[1]s.metadata.annotations))" . $annotations.key) }}
{{- end }}

{{- /* The reads get their time, and one slow read and the policy's own work two seconds each. */}}
{{- $milliseconds := ($settings.lookups | default dict).timeoutMilliseconds | default 750 }}
{{- $seconds := add 4 (div (add $milliseconds 999) 1000) }}
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: {{ .Release.Name }}-annotations
  labels:
    app.kubernetes.io/part-of: {{ .Release.Name | quote }}
spec:
  module: {{ print (ternary "" "registry://" (contains "://" .Values.module)) .Values.module | quote }}
  policyServer: {{ .Values.policyServer | quote }}
  mutating: true
  backgroundAudit: false
  timeoutEvalSeconds: {{ $seconds }}
  timeoutSeconds: {{ max 10 (add $seconds 1) }}
  # A patch on a kind that is not sent would leave its placeholder stored.
  rules:
    - {apiGroups: ["*"], apiVersions: ["*"], resources: ["*"], operations: [CREATE, UPDATE]}
  matchConditions:
    - name: annotated
      expression: {{ join " || " $tests | quote }}
    # The policy's own access reviews must not come back to it.
    - name: not-a-review
      expression: "!(request.resource.group in ['authentication.k8s.io', 'authorization.k8s.io'])"
  contextAwareResources: {{ toJson $granted }}
  settings: {{ toJson $settings }}
