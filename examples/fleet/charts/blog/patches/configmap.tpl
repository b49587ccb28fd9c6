data:
  url: https://{{ .metadata.name }}.{{ include "fleet.domain" . }}
