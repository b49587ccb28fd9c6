- &case
  name: a Pod gets the selector and the toleration
  settings: settings.yaml
  cluster: {apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {example.com/pool: "007"}}}
  user: tenant
  object: &pod
    apiVersion: v1
    kind: Pod
    metadata: {name: web, namespace: shop}
    spec: {containers: &containers [{name: web}]}
  expect:
    warnings: []
    object: &placed
      <<: *pod
      spec:
        containers: *containers
        nodeSelector: {example.com/pool: "007"}
        tolerations: [&pool {key: example.com/pool, operator: Equal, value: "007", effect: NoSchedule}]

- <<: *case
  name: the tolerations that the API server has added stay
  object:
    <<: *pod
    spec:
      containers: *containers
      tolerations: [&own {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 300}]
  expect: {contains: {spec: {tolerations: [*own, *pool]}}}

- <<: *case
  name: a Pod that has the toleration does not get it twice
  object: *placed
  expect: {unchanged: true}

- <<: *case
  name: a Pod cannot choose another pool, and its other selectors stay
  object: {<<: *pod, spec: {containers: *containers, nodeSelector: {example.com/pool: gpu, kubernetes.io/arch: arm64}}}
  expect: {contains: {spec: {nodeSelector: {example.com/pool: "007", kubernetes.io/arch: arm64}}}}

- <<: *case
  name: a namespace with no pool is left alone
  cluster: {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
  expect: {unchanged: true}
