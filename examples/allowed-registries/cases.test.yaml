- &case
  name: a Deployment with the company's images passes
  settings: settings.yaml
  object: ../workload-proxy/deployment.yaml
  expect: {unchanged: true, warnings: []}

- <<: *case
  name: each other image is refused by its path in the CronJob
  object:
    apiVersion: batch/v1
    kind: CronJob
    metadata: {name: report, namespace: shop}
    spec:
      jobTemplate:
        spec:
          template:
            spec:
              initContainers: [{name: fetch, image: busybox}]
              containers:
                - {name: report, image: "registry.example.com/report:1"}
                - {name: upload, image: "registry.example.com.example.org/upload:1"}
  expect:
    reject:
      - "spec.jobTemplate.spec.template.spec.initContainers[0].image: must come from registry.example.com"
      - "spec.jobTemplate.spec.template.spec.containers[1].image: must come from registry.example.com"

- <<: *case
  name: a running Pod cannot change to another registry
  oldObject: &pod
    apiVersion: v1
    kind: Pod
    metadata: {name: web, namespace: shop}
    spec: {containers: [{name: web, image: "registry.example.com/web:1"}]}
  object: {<<: *pod, spec: {containers: [{name: web, image: nginx}]}}
  expect: {reject: "spec.containers[0].image: must come from"}

- <<: *case
  name: a template whose image is yet to be filled in passes
  object:
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web, namespace: shop}
    spec: {template: {spec: {containers: [{name: web, image: " "}]}}}
  expect: {unchanged: true}
