- &allowed
  name: the shop's team reads the shop's ConfigMap
  user: ann
  groups: [shop-team]
  rbac: roles.yaml
  namespace: shop
  cluster: {apiVersion: v1, kind: ConfigMap, metadata: {name: facts}, data: {region: north}}
  object:
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: app
      annotations:
        redhat-cop.redhat.io/patch: |
          data:
            region: {{ fromConfigMap "shop" "facts" "region" }}
  expect: {contains: {data: {region: north}}}
- <<: *allowed
  name: the bank's team does not
  groups: [bank-team]
  expect: {reject: [ann, configmaps]}
- <<: *allowed
  name: a service account of the binding's namespace does
  user: system:serviceaccount:shop:deployer
  groups: []
- <<: *allowed
  name: its namesake in another namespace does not
  user: system:serviceaccount:bank:deployer
  groups: []
  expect: {reject: [deployer, configmaps]}
- <<: *allowed
  name: a right to another name, verb, resource or group is not enough
  user: almost
  groups: []
  expect: {reject: [almost, configmaps]}
- <<: *allowed
  name: a ClusterRoleBinding holds in every namespace
  user: auditor
  groups: []
- <<: *allowed
  name: the superusers need no role
  groups: [system:masters]
  rbac: []
- <<: *allowed
  name: with no RBAC objects nobody else reads anything
  rbac: []
  expect: {reject: [ann, configmaps]}
