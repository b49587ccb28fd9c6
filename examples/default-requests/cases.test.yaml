- &case
  name: each container and init container gets both requests
  settings: settings.yaml
  object:
    apiVersion: v1
    kind: Pod
    metadata: {name: web, namespace: shop}
    spec: {initContainers: [{name: a}], containers: [{name: b}]}
  expect:
    warnings: []
    contains:
      spec:
        initContainers: [&both {resources: {requests: {cpu: 100m, memory: 128Mi}}}]
        containers: [*both]

- <<: *case
  name: a Deployment's template is left for the LimitRange to see first
  object: ../workload-proxy/deployment.yaml
  expect: {unchanged: true}

- <<: *case
  name: a request that is there stays, even 0
  object: &pod
    apiVersion: v1
    kind: Pod
    metadata: {name: web, namespace: shop}
    spec:
      containers:
        - {name: a, resources: {requests: {cpu: "2"}}}
        - {name: b, resources: {requests: {memory: "0"}}}
  expect:
    contains:
      spec:
        containers:
          - resources: {requests: {cpu: "2", memory: 128Mi}}
          - resources: {requests: {cpu: 100m, memory: "0"}}

- <<: *case
  name: empty and null resources are filled
  object: {<<: *pod, spec: {containers: [{name: a, resources: {}}, {name: b, resources: null}]}}
  expect: {contains: {spec: {containers: [*both, *both]}}}

- <<: *case
  name: a limit below the default gets no request above it
  object: {<<: *pod, spec: {containers: [{name: a, resources: {limits: {memory: 64Mi}}}]}}
  expect: {contains: {spec: {containers: [{resources: {requests: {cpu: 100m, memory: null}}}]}}}

- <<: *case
  name: a container with both limits is left alone
  object: {<<: *pod, spec: {containers: [{name: a, resources: {limits: {cpu: 50m, memory: 64Mi}}}]}}
  expect: {unchanged: true}
