- &case
  name: a tenant's namespace gets the policy
  settings: settings.yaml
  object: &tenant {apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {example.com/tenant: "true"}}}
  expect:
    creates:
      - kind: NetworkPolicy
        metadata: {name: same-namespace}
        spec: {podSelector: {}, policyTypes: [Ingress], ingress: [{from: [{podSelector: {}}]}]}

- <<: *case
  name: a tenant cannot take Pods out of it
  cluster: *tenant
  object:
    apiVersion: networking.k8s.io/v1
    kind: NetworkPolicy
    metadata: {name: same-namespace, namespace: shop}
    spec: {podSelector: {matchLabels: {app: none}}}
  expect: {contains: {spec: {podSelector: {matchLabels: null}, policyTypes: [Ingress]}}}
