# An ACME issuer that answers challenges in the Route 53 zone of an OpenShift cluster.
apiVersion: cert-manager.io/v1
kind: ClusterIssuer
metadata:
  name: acme
  annotations:
    redhat-cop.redhat.io/patch-type: replace
    redhat-cop.redhat.io/patch: |
      {{- $dns := (lookup "config.openshift.io/v1" "DNS" "" "cluster").spec }}
      BASE-DOMAIN: {{ $dns.baseDomain }}
      ZONE-ID: {{ $dns.publicZone.id }}
      REGION: {{ (lookup "config.openshift.io/v1" "Infrastructure" "" "cluster").status.platformStatus.aws.region }}
spec:
  acme:
    server: https://acme.example.com/directory
    privateKeySecretRef:
      name: acme-account
    solvers:
      - selector:
          dnsZones: [BASE-DOMAIN]
        dns01:
          route53: {hostedZoneID: ZONE-ID, region: REGION}
