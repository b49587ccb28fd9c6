controller:
  serviceAccount: inlay/inlay-controller
  receiptKey: kubewarden/inlay-receipt-key
rules:
  - name: region
    follow: true
    targetObjectRef: {apiVersion: apps/v1, kind: Deployment, namespace: upgrade}
    patch: |
      spec: {template: {metadata: {annotations: {region: {{ fromConfigMap "upgrade-facts" "facts" "value" }} }}}}
