- &case
  name: tokens are replaced in values and in keys
  settings: settings.yaml
  cluster: ../host-name/cluster.yaml
  user: tenant
  object: &map
    apiVersion: v1
    kind: ConfigMap
    metadata: &labelled {name: web, namespace: shop, labels: {example.com/tokens: ""}}
    data:
      OWN-NAMESPACE.json: '{"url": "https://OWN-NAMESPACE.CLUSTER-DOMAIN"}'
  expect:
    warnings: []
    object:
      <<: *map
      data:
        shop.json: '{"url": "https://shop.apps.heron.example.com"}'

- <<: *case
  name: and in a Secret's decoded values
  object: {apiVersion: v1, kind: Secret, metadata: *labelled, data: {host: ZGIuQ0xVU1RFUi1ET01BSU4=}}
  expect: {contains: {data: {host: ZGIuYXBwcy5oZXJvbi5leGFtcGxlLmNvbQ==}}}

- <<: *case
  name: two keys that would become one are refused
  object: {<<: *map, data: {OWN-NAMESPACE.json: a, shop.json: b}}
  expect: {reject: [cluster-tokens, data]}

- <<: *case
  name: an object without the label keeps its text
  object: {<<: *map, metadata: {name: web, namespace: shop}}
  expect: {unchanged: true}

- <<: *case
  name: an annotation on any other object can call the definition
  object:
    apiVersion: networking.k8s.io/v1
    kind: Ingress
    metadata:
      name: web
      namespace: shop
      annotations:
        redhat-cop.redhat.io/patch-type: replace
        redhat-cop.redhat.io/patch: |
          CLUSTER-DOMAIN: {{ include "cluster.domain" . }}
    spec: {rules: [{host: shop.CLUSTER-DOMAIN}]}
  expect: {contains: {spec: {rules: [{host: shop.apps.heron.example.com}]}}}
