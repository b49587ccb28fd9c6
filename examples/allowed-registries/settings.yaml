# Refuses an image from any other registry. On a workload the refusal reaches whoever applies it,
# and not only the controller that makes its Pods. An update can change a Pod's image, and
# `kubectl debug` adds a container through a subresource, so both are checked too.
templates: |
  {{ define "image.check" }}
    {{ if and (trim .image) (ne (parseImage .image).registry "registry.example.com") }}
      {{ invalid "image" "must come from registry.example.com" }}
    {{ end }}
  {{ end }}
rules:
  - name: allowed-registries
    targetObjectRef: {apiVersion: v1, kind: Pod}
    operations: [CREATE, UPDATE]
    exclude: {namespaces: [kube-*]}
    podTemplates: true
    forEach: containers
    validate: '{{ include "image.check" . }}'
  - name: allowed-registries-debug
    targetObjectRef: {apiVersion: v1, kind: Pod, subresource: ephemeralcontainers}
    operations: [UPDATE]
    exclude: {namespaces: [kube-*]}
    forEach: .spec.ephemeralContainers[*]
    validate: '{{ include "image.check" . }}'
