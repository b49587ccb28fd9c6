- &case
  name: each emptyDir without a limit gets one, and other volumes stay as they are
  settings: settings.yaml
  object: &set
    apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: db, namespace: shop}
    spec:
      template:
        spec:
          volumes:
            - {name: tmp, emptyDir: {}}
            - {name: config, configMap: {name: db}}
            - {name: sort, emptyDir: {sizeLimit: 20Gi}}
            - {name: shm, emptyDir: {medium: Memory}}
  expect:
    warnings: []
    object:
      <<: *set
      spec:
        template:
          spec:
            volumes:
              - {name: tmp, emptyDir: {sizeLimit: 1Gi}}
              - {name: config, configMap: {name: db}}
              - {name: sort, emptyDir: {sizeLimit: 20Gi}}
              - {name: shm, emptyDir: {medium: Memory, sizeLimit: 1Gi}}

- <<: *case
  name: a workload with no volumes is left alone
  object: ../workload-proxy/deployment.yaml
  expect: {unchanged: true, warnings: []}
