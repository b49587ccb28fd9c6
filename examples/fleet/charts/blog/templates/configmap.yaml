apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
  annotations:
    redhat-cop.redhat.io/patch: |
      {{- .Files.Get "patches/configmap.tpl" | nindent 6 }}
data:
  url: PLACEHOLDER
