- &case
  name: a tenant's namespace gets the login
  settings: settings.yaml
  cluster:
    - apiVersion: v1
      kind: Secret
      metadata: {name: registry, namespace: platform}
      type: kubernetes.io/dockerconfigjson
      data: &data {.dockerconfigjson: eyJhdXRocyI6e319}
    - &tenant {apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {example.com/tenant: "true"}}}
  object: *tenant
  expect:
    creates:
      - {kind: Secret, metadata: {name: registry}, type: kubernetes.io/dockerconfigjson, data: *data}

- <<: *case
  name: another namespace gets none
  object: {apiVersion: v1, kind: Namespace, metadata: {name: guests}}
  expect: {creates: []}

- <<: *case
  name: the default account uses it, beside the logins that it has
  object:
    apiVersion: v1
    kind: ServiceAccount
    metadata: {name: default, namespace: shop}
    imagePullSecrets: [{name: own}]
  expect: {contains: {imagePullSecrets: [{name: own}, {name: registry}]}}
