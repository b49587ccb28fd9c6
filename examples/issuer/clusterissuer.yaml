# An ACME issuer that answers challenges in the Route 53 zone of an OpenShift cluster.
apiVersion: cert-manager.io/v1
kind: ClusterIssuer
metadata:
  name: acme
  annotations:
    redhat-cop.redhat.io/patch-type: replace
    redhat-cop.redhat.io/patch: |
      {{- $dns := (lookup "config.openshift.io/v1" "DNS" "" "cluster").spec }}
      __BASE_DOMAIN__: {{ $dns.baseDomain }}
      __ZONE_ID__: {{ $dns.publicZone.id }}
      __REGION__: {{ (lookup "config.openshift.io/v1" "Infrastructure" "" "cluster").status.platformStatus.aws.region }}
spec:
  acme:
    server: https://acme.example.com/directory
    privateKeySecretRef:
      name: acme-account
    solvers:
      - selector:
          dnsZones: [__BASE_DOMAIN__]
        dns01:
          route53: {hostedZoneID: __ZONE_ID__, region: __REGION__}
