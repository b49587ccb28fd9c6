# The defaults and checks of Cluster API's MachinePool webhook, as one rule.
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: inlay-rules-machinepool
spec:
  module: registry://registry.example.com/policies/inlay:v0.1.0
  mutating: true
  backgroundAudit: false
  rules:
    - {apiGroups: [cluster.x-k8s.io], apiVersions: [v1beta1], resources: [machinepools], operations: [CREATE, UPDATE]}
  contextAwareResources:
    - {apiVersion: v1, kind: ConfigMap}
  settings:
    annotations: {enabled: false}
    rules:
      - name: machinepool
        targetObjectRef: {apiVersion: cluster.x-k8s.io/v1beta1, kind: MachinePool}
        # The quotes keep a namespace such as 2024 a string, with no need to read the CRD.
        defaults: |
          spec:
            replicas: 1
            minReadySeconds: 0
            template:
              spec:
                infrastructureRef: {namespace: "{{ .metadata.namespace }}"}
                {{- if .spec.template.spec.bootstrap.configRef }}
                bootstrap:
                  configRef: {namespace: "{{ .metadata.namespace }}"}
                {{- end }}
        patch: |
          metadata:
            labels:
              cluster.x-k8s.io/cluster-name: {{ required "spec.clusterName is required" .spec.clusterName }}
          {{- with .spec.template.spec.version }}
          spec:
            template:
              spec:
                version: v{{ trimPrefix "v" . }}
          {{- end }}
        validate: |
          {{ if ne (fromConfigMap "capi-system" "feature-gates" "MachinePool" | default "false") "true" }}
            {{ fail "MachinePools are switched off: set MachinePool to \"true\" in the ConfigMap capi-system/feature-gates" }}
          {{ end }}

          {{ $machine := .spec.template.spec }}
          {{ if not (or $machine.bootstrap.configRef $machine.bootstrap.dataSecretName) }}
            {{ invalid "spec.template.spec.bootstrap" "must have configRef or dataSecretName" }}
          {{ end }}
          {{ range $field, $ref := dict "infrastructureRef" $machine.infrastructureRef "bootstrap.configRef" ($machine.bootstrap.configRef | default dict) }}
            {{ if and $ref (ne $ref.namespace $.metadata.namespace) }}
              {{ invalid (printf "spec.template.spec.%s.namespace" $field) "must be the MachinePool's namespace" }}
            {{ end }}
          {{ end }}

          {{ if and oldObject (ne oldObject.spec.clusterName .spec.clusterName) }}
            {{ invalid "spec.clusterName" "cannot change" }}
          {{ end }}

          {{/* The function semver is too lenient here: it takes v1.31. */}}
          {{ $number := `(0|[1-9]\d*)` }}
          {{ $pre := printf `(%s|\d*[A-Za-z-][\dA-Za-z-]*)` $number }}
          {{ $semver := printf `^v%[1]s\.%[1]s\.%[1]s(-%[2]s(\.%[2]s)*)?(\+%[3]s(\.%[3]s)*)?$` $number $pre `[\dA-Za-z-]+` }}
          {{ if and (hasKey $machine "version") (not (regexMatch $semver $machine.version)) }}
            {{ invalid "spec.template.spec.version" "must be a semantic version, such as v1.31.2" }}
          {{ end }}

          {{/* Kubernetes' syntax for keys and label values. Annotations' keys may be in any case. */}}
          {{ $name := `[\dA-Za-z]([\w.-]{0,61}[\dA-Za-z])?` }}
          {{ $keys := printf `^(%[1]s(\.%[1]s)*/)?%[2]s$` `[\da-z]([\da-z-]*[\da-z])?` $name }}
          {{ range $key, $value := .spec.template.metadata.labels }}
            {{ $field := printf "spec.template.metadata.labels[%s]" $key }}
            {{ if or (not (regexMatch $keys $key)) (gt (len (dir $key)) 253) }}
              {{ invalid $field "is not a valid key" }}
            {{ end }}
            {{ if not (regexMatch (printf `^(%s)?$` $name) $value) }}
              {{ invalid $field "does not have a valid label value" }}
            {{ end }}
          {{ end }}
          {{ $size := 0 }}
          {{ range $key, $value := .spec.template.metadata.annotations }}
            {{ if or (not (regexMatch $keys (lower $key))) (gt (len (dir $key)) 253) }}
              {{ invalid (printf "spec.template.metadata.annotations[%s]" $key) "is not a valid key" }}
            {{ end }}
            {{ $size = add $size (len $key) (len $value) }}
          {{ end }}
          {{ if gt $size 262144 }}
            {{ invalid "spec.template.metadata.annotations" "must not exceed 256 KiB" }}
          {{ end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: inlay-rules-machinepool, namespace: capi-system}
rules:
  - {apiGroups: [""], resources: [configmaps], resourceNames: [feature-gates], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: inlay-rules-machinepool, namespace: capi-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: inlay-rules-machinepool}
subjects:
  - {kind: ServiceAccount, name: policy-server, namespace: kubewarden}
