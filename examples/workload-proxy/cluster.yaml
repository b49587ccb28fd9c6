apiVersion: v1
kind: ConfigMap
metadata: {name: proxy, namespace: platform}
data:
  url: http://proxy.example.com:3128
  direct: .svc,.cluster.local
