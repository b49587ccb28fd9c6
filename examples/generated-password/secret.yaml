apiVersion: v1
kind: Secret
metadata:
  name: database
  namespace: shop
  annotations:
    redhat-cop.redhat.io/patch-type: defaults
    redhat-cop.redhat.io/patch: |
      stringData:
        password: {{ randAlphaNum 32 }}
data:
  user: c2hvcA==
