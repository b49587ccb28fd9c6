# The patch puts the cluster's domain wherever the Ingress says __CLUSTER_DOMAIN__.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: web
  namespace: shop
  annotations:
    redhat-cop.redhat.io/patch-type: replace
    redhat-cop.redhat.io/patch: |
      __CLUSTER_DOMAIN__: {{ fromConfigMap "platform" "cluster-info" "domain" }}
spec:
  tls:
    - hosts: [shop.__CLUSTER_DOMAIN__]
      secretName: web-tls
  rules:
    - host: shop.__CLUSTER_DOMAIN__
      http:
        paths:
          - path: /
            pathType: Prefix
            backend: {service: {name: web, port: {number: 8080}}}
