- &case
  name: a Deployment's containers and init containers get the variables, ahead of their own
  settings: settings.yaml
  cluster: cluster.yaml
  user: tenant
  object: deployment.yaml
  expect:
    warnings: []
    contains:
      spec:
        template:
          spec:
            initContainers:
              - env: &both
                  - &url {name: HTTPS_PROXY, value: "http://proxy.example.com:3128"}
                  - &direct {name: NO_PROXY, value: ".svc,.cluster.local"}
            containers:
              - env: [*url, *direct, {name: PORT, value: "8080"}]

- <<: *case
  name: so do a CronJob's
  object:
    apiVersion: batch/v1
    kind: CronJob
    metadata: {name: report, namespace: shop}
    spec: {schedule: "@daily", jobTemplate: {spec: {template: {spec: {containers: [{name: report}]}}}}}
  expect:
    contains: {spec: {jobTemplate: {spec: {template: {spec: {containers: [{env: *both}]}}}}}}

- <<: *case
  name: a Pod from a patched template is left as it is
  object: &pod
    apiVersion: v1
    kind: Pod
    metadata: {name: web, namespace: shop}
    spec: {containers: [{name: web, env: *both}]}
  expect: {unchanged: true}

- <<: *case
  name: an older proxy is replaced
  object: {<<: *pod, spec: {containers: [{name: web, env: [{name: HTTPS_PROXY, value: "http://old"}]}]}}
  expect: {contains: *pod}

- <<: *case
  name: a variable that came from a Secret is replaced too
  object:
    <<: *pod
    spec: {containers: [{name: web, env: [{name: HTTPS_PROXY, valueFrom: {secretKeyRef: {name: own, key: url}}}]}]}
  expect: {contains: {spec: {containers: [{env: [{value: "http://proxy.example.com:3128", valueFrom: null}, *direct]}]}}}

- <<: *case
  name: Kubernetes' own namespaces are left alone
  object: {<<: *pod, metadata: {name: dns, namespace: kube-system}, spec: {containers: [{name: dns}]}}
  expect: {unchanged: true}

- <<: *case
  name: without the ConfigMap the workload is refused
  cluster: []
  expect: {reject: ConfigMap platform/proxy was not found}
