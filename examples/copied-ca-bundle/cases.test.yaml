- &case
  name: a new namespace gets the bundle
  settings: settings.yaml
  cluster:
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: trust, namespace: platform}
    data: &data
      ca.crt: |
        -----BEGIN CERTIFICATE-----
        MIIB
        -----END CERTIFICATE-----
  object: {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
  expect:
    creates:
      - {kind: ConfigMap, metadata: {name: company-ca, namespace: shop}, data: *data}

- <<: *case
  name: Kubernetes' own namespaces get none
  object: {apiVersion: v1, kind: Namespace, metadata: {name: kube-public}}
  expect: {creates: []}
