controller: {serviceAccount: inlay/controller}
rules:
  - name: restart-on-change
    targetObjectRef: {apiVersion: apps/v1, kind: [Deployment, StatefulSet, DaemonSet], namespace: shop}
    follow: true
    defaults: |
      metadata: {annotations: {example.com/first-config: "{{ configDigest }}"}}
    patch: |
      {{- if ne configDigest (index .metadata.annotations "example.com/first-config") }}
      spec: {template: {metadata: {annotations: {example.com/config: "{{ configDigest }}"}}}}
      {{- end }}
