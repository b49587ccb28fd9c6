- &case
  name: a large namespace gets the large quota
  settings: settings.yaml
  object: {apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {example.com/size: large}}}
  expect:
    creates:
      - {kind: ResourceQuota, metadata: {name: size}, spec: {hard: {requests.cpu: "32", requests.memory: 128Gi}}}

- <<: *case
  name: a small one gets the small quota
  object: {apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {example.com/size: small}}}
  expect:
    creates:
      - {kind: ResourceQuota, metadata: {name: size}, spec: {hard: {requests.cpu: "4", requests.memory: 16Gi}}}

- <<: *case
  name: one without the label gets none
  object: {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
  expect: {creates: []}
