- &case
  name: a Deployment is spread by its own selector
  settings: settings.yaml
  object: ../workload-proxy/deployment.yaml
  expect:
    warnings: []
    contains:
      spec:
        template:
          spec:
            topologySpreadConstraints:
              - topologyKey: topology.kubernetes.io/zone
                maxSkew: 1
                whenUnsatisfiable: ScheduleAnyway
                labelSelector: {matchLabels: {app: web}}

- <<: *case
  name: so is a StatefulSet whose selector has expressions
  object: &set
    apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: db, namespace: shop}
    spec:
      selector: &selector {matchExpressions: [{key: shard, operator: In, values: ["01"]}]}
      template: {spec: {containers: [{name: db}]}}
  expect: {contains: {spec: {template: {spec: {topologySpreadConstraints: [{labelSelector: *selector}]}}}}}

- <<: *case
  name: a workload with a constraint of its own is left alone
  object:
    <<: *set
    spec:
      selector: *selector
      template:
        spec:
          topologySpreadConstraints: [{topologyKey: kubernetes.io/hostname, maxSkew: 2, whenUnsatisfiable: DoNotSchedule}]
  expect: {unchanged: true}

- <<: *case
  name: so is a DaemonSet
  object: {<<: *set, kind: DaemonSet}
  expect: {unchanged: true}
