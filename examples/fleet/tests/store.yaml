# kustomize build apps/store | inlay test tests/store.yaml
- &case
  name: the Ingress gets heron's domain
  object: "-"
  select: {kind: Ingress}
  settings: ../platform/settings.yaml
  cluster: [../clusters/heron.yaml, ../tenants/store.yaml]
  user: system:serviceaccount:store:deployer
  expect:
    idempotent: true
    contains:
      spec:
        tls: [{hosts: [store.heron.example.com]}]
        rules: [{host: store.heron.example.com}]

- <<: *case
  name: the Deployment gets egret's address and region
  select: {kind: Deployment}
  cluster: [../clusters/egret.yaml, ../tenants/store.yaml]
  expect:
    idempotent: true
    includes:
      spec:
        template:
          spec:
            containers:
              - name: web
                env:
                  - {name: PUBLIC_URL, value: https://store.egret.example.com}
                  - {name: REGION, value: us-east-2}
