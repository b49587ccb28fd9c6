- name: a workload that is seen for the first time keeps its pod template
  settings: settings.yaml
  cluster: &cluster
    - {apiVersion: v1, kind: ConfigMap, metadata: {name: config, namespace: shop}, data: {level: debug}}
  object:
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web, namespace: shop}
    spec: &spec
      template:
        metadata: {labels: {app: web}}
        spec: {containers: [{name: web, envFrom: [{configMapRef: {name: config}}]}]}
  expect:
    contains: {spec: {template: {metadata: {annotations: null}}}}
    warnings: []
