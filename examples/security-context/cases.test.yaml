- &case
  name: each container of a Deployment gets all four
  settings: settings.yaml
  cluster:
    apiVersion: v1
    kind: Namespace
    metadata: {name: shop, labels: {pod-security.kubernetes.io/enforce: restricted}}
  object: ../workload-proxy/deployment.yaml
  expect:
    warnings: []
    contains:
      spec:
        template:
          spec:
            initContainers:
              - &restricted
                securityContext:
                  allowPrivilegeEscalation: false
                  capabilities: {drop: [ALL]}
                  runAsNonRoot: true
                  seccompProfile: {type: RuntimeDefault}
            containers: [*restricted]

- <<: *case
  name: what a container states stays, false and an empty list too
  object: &pod
    apiVersion: v1
    kind: Pod
    metadata: {name: web, namespace: shop}
    spec:
      containers:
        - name: web
          securityContext:
            allowPrivilegeEscalation: true
            capabilities: {drop: []}
            runAsNonRoot: false
            seccompProfile: &profile {type: Localhost, localhostProfile: web.json}
  expect: {unchanged: true}

- <<: *case
  name: what the Pod states is not overridden in its containers
  object:
    <<: *pod
    spec:
      securityContext: {runAsNonRoot: false, seccompProfile: *profile}
      containers: [{name: web}]
  expect:
    contains:
      spec:
        containers:
          - securityContext: {allowPrivilegeEscalation: false, runAsNonRoot: null, seccompProfile: null}

- <<: *case
  name: a privileged container is left alone, and its neighbour is not
  object: {<<: *pod, spec: {containers: [{name: agent, securityContext: {privileged: true}}, {name: web}]}}
  expect:
    contains: {spec: {containers: [{securityContext: {allowPrivilegeEscalation: null}}, *restricted]}}

- <<: *case
  name: a Windows Pod is left alone
  object: {<<: *pod, spec: {os: {name: windows}, containers: [{name: web}]}}
  expect: {unchanged: true}

- <<: *case
  name: so is a namespace that is not restricted
  cluster: {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
  expect: {unchanged: true}
