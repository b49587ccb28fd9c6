- name: the shop's team gets the region
  object: app.yaml
  cluster: cluster.yaml
  rbac: roles.yaml
  user: ann
  groups: [shop-team]
  expect:
    idempotent: true
    contains:
      data: {region: north}
- name: another team is refused
  object: app.yaml
  cluster: cluster.yaml
  rbac: roles.yaml
  user: bob
  expect:
    reject: [bob, configmaps]
