# helm template blog charts/blog -n blog | inlay test tests/blog.yaml
- &case
  name: the ConfigMap gets heron's domain
  object: "-"
  select: {kind: ConfigMap}
  settings: ../platform/settings.yaml
  cluster: [../clusters/heron.yaml, ../tenants/blog.yaml]
  user: system:serviceaccount:blog:deployer
  expect:
    contains:
      data: {url: https://blog.heron.example.com}

- <<: *case
  name: the Deployment gets egret's bucket
  select: {kind: Deployment}
  cluster: [../clusters/egret.yaml, ../tenants/blog.yaml]
  expect:
    contains:
      spec:
        template:
          spec:
            containers: [{args: [--bucket=blog-media-us-east-2]}]
