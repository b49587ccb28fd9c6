# All that is particular to this cluster.
apiVersion: v1
kind: Namespace
metadata:
  name: shared
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: facts
  namespace: shared
data:
  region: eu-west-1
  domain: ibis.example.com
