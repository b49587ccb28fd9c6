apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: store
  annotations:
    redhat-cop.redhat.io/patch-type: replace
    redhat-cop.redhat.io/patch: |
      cluster-domain.invalid: {{ include "fleet.domain" . }}
spec:
  tls:
    - hosts: [store.cluster-domain.invalid]
      secretName: store-tls
  rules:
    - host: store.cluster-domain.invalid
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: store, port: {name: http}}
