# Records who created a Namespace, and keeps anyone from changing the record.
rules:
  - name: created-by
    targetObjectRef: {apiVersion: v1, kind: Namespace}
    exclude: {names: [kube-*]}
    patch: |
      {{- $key := "example.com/created-by" }}
      {{- $creator := request.userInfo.username }}
      {{- if oldObject }}{{ $creator = index oldObject.metadata.annotations $key | default "unknown" }}{{ end }}
      metadata:
        annotations:
          {{ $key }}: {{ $creator }}
