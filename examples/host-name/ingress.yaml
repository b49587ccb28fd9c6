# The patch puts the cluster's domain wherever the Ingress says CLUSTER-DOMAIN.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: web
  namespace: shop
  annotations:
    redhat-cop.redhat.io/patch-type: replace
    redhat-cop.redhat.io/patch: |
      CLUSTER-DOMAIN: {{ fromConfigMap "platform" "cluster-info" "domain" }}
spec:
  tls:
    - hosts: [shop.CLUSTER-DOMAIN]
      secretName: web-tls
  rules:
    - host: shop.CLUSTER-DOMAIN
      http:
        paths:
          - path: /
            pathType: Prefix
            backend: {service: {name: web, port: {number: 8080}}}
