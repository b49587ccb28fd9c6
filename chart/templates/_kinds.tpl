{{/* Each kind that the settings name, by APIVERSION/KIND, with what RBAC needs to know of it. */}}
{{- define "inlay.kinds" }}
{{- $lookups := dig "lookups" nil (.Values.settings | default dict) | default dict }}
{{- $core := dict "ConfigMap" true "Secret" true "Service" true "ServiceAccount" true "Namespace" false "Node" false }}
{{- $kinds := dict }}
{{- range $lookups.kinds }}
  {{- $name := printf "%s/%s" .apiVersion .kind }}
  {{- if hasKey $kinds $name }}
    {{- fail (printf "settings.lookups.kinds has %s twice; join the two entries" $name) }}
  {{- else if and .fields (not .list) }}
    {{- fail (printf "settings.lookups.kinds gives %s fields, which is for lists; add list: true" $name) }}
  {{- end }}
  {{- $_ := set $kinds $name (deepCopy .) }}
{{- end }}
{{- range $lookups.public }}
  {{- $name := printf "%s/%s" .apiVersion .kind }}
  {{- $kind := get $kinds $name | default (pick . "apiVersion" "kind") }}
  {{- $_ := set $kinds $name (set $kind "public" (append ($kind.public | default list) .)) }}
{{- end }}
{{- range $name, $kind := $kinds }}
  {{- if and (eq .apiVersion "v1") (hasKey $core .kind) }}
    {{- $_ := set (set $kind "resource" (printf "%ss" (lower .kind))) "namespaced" (get $core .kind) }}
  {{- else if not (and .resource (hasKey $kind "namespaced")) }}
    {{- fail (printf "give %s an entry in settings.lookups.kinds, with its plural as resource and with namespaced" $name) }}
  {{- end }}
{{- end }}
{{- toYaml $kinds }}
{{- end }}
