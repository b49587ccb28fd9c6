- &case
  name: a Job whose template has the label gets the sidecar, ahead of its own init containers
  settings: settings.yaml
  object: &job
    apiVersion: batch/v1
    kind: Job
    metadata: {name: report, namespace: shop}
    spec:
      template:
        metadata: {labels: &label {example.com/logs: ship}}
        spec: &spec {initContainers: [{name: fetch}], containers: [{name: report}]}
  expect:
    warnings: []
    object:
      <<: *job
      spec:
        template:
          metadata: {labels: *label}
          spec: &shipping
            initContainers:
              - name: log-shipper
                image: registry.example.com/log-shipper:2
                restartPolicy: Always
                args: [--source=shop]
              - {name: fetch}
            containers: [{name: report}]

- <<: *case
  name: the Job's Pod does not get a second one
  object: &pod {apiVersion: v1, kind: Pod, metadata: {name: report, namespace: shop, labels: *label}, spec: *shipping}
  expect: {unchanged: true}

- <<: *case
  name: an older sidecar is brought up to date
  object:
    <<: *pod
    spec:
      initContainers: [{name: log-shipper, image: "registry.example.com/log-shipper:1", args: [--old]}, {name: fetch}]
      containers: [{name: report}]
  expect: {object: *pod}

- <<: *case
  name: the label counts on the template, not on the Job
  object: {<<: *job, metadata: {name: report, namespace: shop, labels: *label}, spec: {template: {spec: *spec}}}
  expect: {unchanged: true}
