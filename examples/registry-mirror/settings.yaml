# Pulls the images of three public registries through a mirror. The rule is for Pods alone, so
# workloads keep the names that Git has, and a GitOps tool sees no drift.
rules:
  - name: registry-mirror
    targetObjectRef: {apiVersion: v1, kind: Pod}
    exclude: {namespaces: [kube-*]}
    forEach: containers
    patch: |
      {{- $image := parseImage .image }}
      {{- if has $image.registry (list "docker.io" "ghcr.io" "quay.io") }}
      image: mirror.example.com/{{ $image.registry }}/{{ $image.repository }}
        {{- with $image.tag }}:{{ . }}{{ end }}
        {{- with $image.digest }}@{{ . }}{{ end }}
      {{- end }}
