- &case
  name: a load balancer becomes internal
  settings: settings.yaml
  object: &service
    apiVersion: v1
    kind: Service
    metadata: {name: web, namespace: shop}
    spec: {type: LoadBalancer}
  expect:
    warnings: []
    contains: {metadata: {annotations: {service.beta.kubernetes.io/aws-load-balancer-scheme: internal}}}

- <<: *case
  name: so does one that asks for another scheme
  object:
    <<: *service
    metadata:
      name: web
      namespace: shop
      annotations: {service.beta.kubernetes.io/aws-load-balancer-scheme: internet-facing}

- <<: *case
  name: so does a Service that becomes a load balancer later
  oldObject: {<<: *service, spec: {type: ClusterIP}}

- <<: *case
  name: a public one is left alone
  object: {<<: *service, metadata: {name: web, namespace: shop, labels: {example.com/public: ""}}}
  expect: {unchanged: true}

- <<: *case
  name: so is a Service that states no type
  object: {<<: *service, spec: {}}
  expect: {unchanged: true}
