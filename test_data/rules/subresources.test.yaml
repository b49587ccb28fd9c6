# Rules for subresources. The expected results are model-written.
- &scale
  name: a rule for scale checks the Scale
  settings:
    rules:
      - name: at-most-ten
        targetObjectRef: {apiVersion: apps/v1, kind: Deployment, subresource: scale}
        validate: |
          {{ if gt (.spec.replicas | default 0) 10 }}{{ invalid "spec.replicas" "must be at most 10" }}{{ end }}
  subresource: apps/v1/Deployment/scale
  oldObject: &two {apiVersion: autoscaling/v1, kind: Scale, metadata: &web {name: web, namespace: shop}, spec: {replicas: 2}}
  object: {<<: *two, spec: {replicas: 11}}
  expect: {reject: "spec.replicas: must be at most 10"}

- <<: *scale
  name: a Scale to zero has no replicas
  object: {<<: *two, spec: {}}
  expect: {unchanged: true}

- <<: *scale
  name: it is not for the scale of another kind
  subresource: apps/v1/StatefulSet/scale
  expect: {unchanged: true}

- &status
  name: a rule for status patches the status
  settings:
    rules:
      - &rule
        name: r
        targetObjectRef: {apiVersion: example.com/v1, kind: Widget, subresource: status}
        defaults: "status: {phase: Pending}"
  subresource: status
  oldObject: &widget {apiVersion: example.com/v1, kind: Widget, metadata: *web}
  object: &ready {<<: *widget, status: {ready: 0}}
  expect: {contains: {status: {ready: 0, phase: Pending}}}

- name: it is not for the object itself
  settings: {rules: [*rule]}
  object: *ready
  expect: {unchanged: true}

- <<: *status
  name: a wildcard does not opt in to subresources
  settings: {rules: [{<<: *rule, targetObjectRef: {apiVersion: "*", kind: "*"}}]}
  expect: {unchanged: true}

- <<: *status
  name: a wildcard may
  settings: {rules: [{<<: *rule, targetObjectRef: {apiVersion: "*", kind: "*", subresource: status}}]}

- name: a debug container is checked by its path
  settings: ../../examples/allowed-registries/settings.yaml
  subresource: ephemeralcontainers
  oldObject: &pod {apiVersion: v1, kind: Pod, metadata: *web, spec: {containers: &own [{name: web, image: nginx}]}}
  object: {<<: *pod, spec: {containers: *own, ephemeralContainers: [{name: debug, image: busybox}]}}
  expect: {reject: "spec.ephemeralContainers[0].image: must come from"}
