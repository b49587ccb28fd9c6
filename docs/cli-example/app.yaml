apiVersion: v1
kind: ConfigMap
metadata:
  name: app
  namespace: shop
  annotations:
    redhat-cop.redhat.io/patch: |
      data:
        region: {{ fromConfigMap "platform" "facts" "region" }}
data:
  region: PLACEHOLDER
