- &case
  name: a short name is written out as the container runtime reads it
  settings: settings.yaml
  object: &pod
    apiVersion: v1
    kind: Pod
    metadata: {name: web, namespace: shop}
    spec:
      initContainers: [{name: a, image: busybox}]
      containers:
        - {name: b, image: "redis:7.10"}
        - {name: c, image: "team/web:1"}
        - {name: d, image: "index.docker.io/team/web:1"}
        - {name: e, image: "quay.io/team/deep/web:1"}
  expect:
    warnings: []
    contains:
      spec:
        initContainers: [{image: "mirror.example.com/docker.io/library/busybox:latest"}]
        containers:
          - image: mirror.example.com/docker.io/library/redis:7.10
          - image: mirror.example.com/docker.io/team/web:1
          - image: mirror.example.com/docker.io/team/web:1
          - image: mirror.example.com/quay.io/team/deep/web:1

- <<: *case
  name: a digest stays, with or without a tag
  object:
    <<: *pod
    spec:
      containers:
        - {name: a, image: "ghcr.io/team/web@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"}
        - {name: b, image: "ghcr.io/team/web:1@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"}
  expect:
    contains:
      spec:
        containers:
          - image: mirror.example.com/ghcr.io/team/web@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
          - image: mirror.example.com/ghcr.io/team/web:1@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef

- <<: *case
  name: the mirror's own images and those of other registries stay
  object:
    <<: *pod
    spec:
      containers:
        - {name: a, image: "mirror.example.com/docker.io/library/redis:7"}
        - {name: b, image: "localhost:5000/web"}
        - {name: c, image: "quay.io.example.com/web:1"}
  expect: {unchanged: true}

- <<: *case
  name: text that is no image reference is refused
  object: {<<: *pod, spec: {containers: [{name: a, image: "Team/Web App"}]}}
  expect: {reject: [registry-mirror, image]}
