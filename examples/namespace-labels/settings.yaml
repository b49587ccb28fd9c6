# Copies two labels from the Namespace to the objects that cost money.
rules:
  - name: namespace-labels
    targetObjectRef:
      apiVersion: v1
      kind: [Pod, Service, PersistentVolumeClaim]
    exclude: {namespaces: [kube-*]}
    patch: |
      {{- $labels := (lookup "v1" "Namespace" "" .metadata.namespace).metadata.labels | default dict }}
      metadata:
        labels:
          {{- range $key, $value := pick $labels "example.com/team" "example.com/cost-centre" }}
          {{ $key }}: {{ $value }}
          {{- end }}
