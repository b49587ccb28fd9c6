- &case
  name: a Pod with two private images gets the Secret once
  settings: settings.yaml
  object: &pod
    apiVersion: v1
    kind: Pod
    metadata: {name: web, namespace: shop}
    spec:
      containers: &private
        - {name: web, image: "registry.example.com/web:1"}
        - {name: metrics, image: "registry.example.com/metrics:1"}
  expect: &named
    warnings: []
    contains: {spec: {imagePullSecrets: [{name: registry}]}}

- <<: *case
  name: an init container counts
  object: {<<: *pod, spec: {initContainers: *private, containers: [{name: cache, image: redis}]}}
  expect: *named

- <<: *case
  name: the Pod's own pull secrets stay, and come first
  object: {<<: *pod, spec: {containers: *private, imagePullSecrets: [{name: own}]}}
  expect: {contains: {spec: {imagePullSecrets: [{name: own}, {name: registry}]}}}

- <<: *case
  name: a Pod that names it is left alone
  object: {<<: *pod, spec: {containers: *private, imagePullSecrets: [{name: registry}]}}
  expect: {unchanged: true}

- <<: *case
  name: a registry with a similar name does not count
  object: {<<: *pod, spec: {containers: [{name: web, image: "registry.example.com.example.org/web:1"}]}}
  expect: {unchanged: true}
