- &case
  name: a Service gets the two labels and no other, and a number stays text
  settings: settings.yaml
  cluster:
    apiVersion: v1
    kind: Namespace
    metadata:
      name: shop
      labels: {example.com/team: web, example.com/cost-centre: "004217", tier: apps}
  user: tenant
  object: &service {apiVersion: v1, kind: Service, metadata: {name: web, namespace: shop}}
  expect:
    warnings: []
    object:
      <<: *service
      metadata:
        name: web
        namespace: shop
        labels: &labels {example.com/team: web, example.com/cost-centre: "004217"}

- <<: *case
  name: a claim cannot name another cost centre, and keeps its own labels
  object:
    apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: data, namespace: shop, labels: {example.com/cost-centre: "1", app: web}}
  expect: {contains: {metadata: {labels: {example.com/cost-centre: "004217", app: web}}}}

- <<: *case
  name: a Pod whose name is yet to be generated gets them
  object: {apiVersion: v1, kind: Pod, metadata: {generateName: web-, namespace: shop}}
  expect: {contains: {metadata: {labels: *labels}}}

- <<: *case
  name: a Namespace without the labels changes nothing
  cluster: {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
  object: {<<: *service, metadata: {name: web, namespace: shop, labels: {app: web}}}
  expect: {unchanged: true, warnings: []}

- <<: *case
  name: a kind that is not listed is left alone
  object: {<<: *service, kind: ConfigMap}
  expect: {unchanged: true}
