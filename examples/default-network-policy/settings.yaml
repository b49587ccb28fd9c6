# Lets a tenant's Pods be reached only from their own namespace, until another NetworkPolicy allows more.
controller: {serviceAccount: inlay/inlay-controller}
rules:
  - name: default-network-policy
    create: true
    targetObjectRef: {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, name: same-namespace}
    namespaceSelector: {matchLabels: {example.com/tenant: "true"}}
    # This sets the whole spec, so nobody can add to it.
    patchType: application/json-patch+json
    patch: |
      - op: add
        path: /spec
        value:
          podSelector: {}
          policyTypes: [Ingress]
          ingress:
            - from: [{podSelector: {}}]
