apiVersion: v1
kind: ConfigMap
metadata:
  name: facts
  namespace: platform
data:
  region: north
