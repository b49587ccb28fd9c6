- &case
  name: a Deployment gets the volume, and each container the mount
  settings: settings.yaml
  object: ../workload-proxy/deployment.yaml
  expect:
    warnings: []
    contains:
      spec:
        template:
          spec:
            volumes: [&volume {name: company-ca, configMap: {name: trust, optional: true}}]
            initContainers: [{volumeMounts: [&mount {name: company-ca, mountPath: /etc/company-ca}]}]
            containers: [{volumeMounts: [*mount]}]

- <<: *case
  name: they go after the Pod's own
  object: &pod
    apiVersion: v1
    kind: Pod
    metadata: {name: web, namespace: shop}
    spec:
      volumes: [&scratch {name: scratch, emptyDir: {}}]
      containers: [{name: web, volumeMounts: [&tmp {name: scratch, mountPath: /tmp}]}]
  expect:
    object: &mounted
      apiVersion: v1
      kind: Pod
      metadata: {name: web, namespace: shop}
      spec:
        volumes: [*scratch, *volume]
        containers: [{name: web, volumeMounts: [*tmp, *mount]}]

- <<: *case
  name: a Pod that has both is left alone
  object: *mounted
  expect: {unchanged: true}

- <<: *case
  name: a volume of that name from another source stays as it is
  object:
    <<: *pod
    spec:
      volumes: [{name: company-ca, secret: {secretName: own}}]
      containers: [{name: web, volumeMounts: [*mount]}]
  expect: {unchanged: true}

- <<: *case
  name: so does another mount at that path
  object:
    <<: *pod
    spec:
      volumes: [*scratch, *volume]
      containers: [{name: web, volumeMounts: [{name: scratch, mountPath: /etc/company-ca}]}]
  expect: {unchanged: true}
