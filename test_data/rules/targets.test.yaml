# Which requests a rule is for. The expected results are model-written.
- &seen
  name: a list of kinds matches its last
  settings:
    rules:
      - &rule
        name: r
        targetObjectRef: {apiVersion: v1, kind: [Service, Secret, ConfigMap]}
        patch: "metadata: {labels: {seen: 'yes'}}"
  object: &map {apiVersion: v1, kind: ConfigMap, metadata: {name: web-1, namespace: shop}}
  expect: {contains: {metadata: {labels: {seen: "yes"}}}, warnings: []}

- &unseen
  name: a kind that is part of a listed one does not match
  settings: {rules: [{<<: *rule, targetObjectRef: {apiVersion: v1, kind: [ServiceAccount, Secret]}}]}
  object: {<<: *map, kind: Service}
  expect: {unchanged: true, warnings: []}

- <<: *unseen
  name: the same kind in another group does not match
  settings: {rules: [{<<: *rule, targetObjectRef: {apiVersion: v1, kind: [Service]}}]}
  object: {<<: *map, apiVersion: serving.knative.dev/v1, kind: Service}

- <<: *seen
  name: a kind that is listed twice is patched once
  settings:
    rules:
      - name: r
        targetObjectRef: {apiVersion: v1, kind: [ConfigMap, ConfigMap, "*"]}
        patch: "data: {count: '{{ .data.count | default \"\" }}x'}"
  expect: {contains: {data: {count: x}}}

- <<: *seen
  name: any kind of the core group
  settings: &core {rules: [{<<: *rule, targetObjectRef: {apiVersion: v1, kind: "*"}}]}

- <<: *unseen
  name: v1 is not the version v1 of every group
  settings: *core
  object: &deployment {<<: *map, apiVersion: apps/v1, kind: Deployment}

- <<: *seen
  name: any version of a group
  settings: &group {rules: [{<<: *rule, targetObjectRef: {apiVersion: example.com/*, kind: "*"}}]}
  object: &widget {<<: *map, apiVersion: example.com/v2alpha1, kind: Widget}

- <<: *unseen
  name: but not of a group that ends with its name
  settings: *group
  object: {<<: *widget, apiVersion: other.example.com/v1}

- <<: *seen
  name: a list of kinds from several groups
  settings: {rules: [{<<: *rule, targetObjectRef: {apiVersion: "*", kind: [Service, Deployment]}}]}
  object: *deployment

- <<: *seen
  name: any kind takes a cluster-scoped one
  settings: &all {rules: [{<<: *rule, targetObjectRef: &any {apiVersion: "*", kind: "*"}}]}
  object: &role {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: reader}}

- <<: *unseen
  name: any kind leaves out access reviews
  settings: *all
  object: {apiVersion: authorization.k8s.io/v1, kind: SubjectAccessReview, metadata: {name: q}, spec: {user: ann}}

- <<: *unseen
  name: any kind leaves out an update of a Pod
  settings: *all
  oldObject: &pod {<<: *map, kind: Pod, spec: {containers: [{name: web}]}}
  object: {<<: *pod, metadata: {name: web-1, namespace: shop, labels: {a: b}}}

- <<: *seen
  name: a list with Pod keeps the updates of its other kinds
  settings: {rules: [{<<: *rule, targetObjectRef: {apiVersion: v1, kind: [Pod, ConfigMap]}}]}
  oldObject: *map
  object: {<<: *map, data: {a: b}}

- <<: *unseen
  name: any namespace is not no namespace
  settings: {rules: [{<<: *rule, targetObjectRef: {<<: *any, namespace: "*"}}]}
  object: *role

- <<: *seen
  name: excluding every namespace leaves the cluster-scoped objects
  settings: {rules: [{<<: *rule, targetObjectRef: *any, exclude: {namespaces: ["*"]}}]}
  object: *role

- <<: *seen
  name: several wildcards in a name and a namespace, which may match nothing
  settings: {rules: [{<<: *rule, targetObjectRef: {<<: *any, name: "*w*-1*", namespace: "s*op"}}]}

- <<: *unseen
  name: a pattern matches the whole name
  settings: {rules: [{<<: *rule, targetObjectRef: {<<: *any, name: "eb-*"}}]}
  object: *map

- <<: *unseen
  name: a dot and a question mark are no wildcards
  settings:
    rules:
      - {<<: *rule, targetObjectRef: {<<: *any, name: "web.*"}}
      - {<<: *rule, name: s, targetObjectRef: {<<: *any, name: "web-?"}}
  object: *map

- <<: *unseen
  name: the two ends of a pattern do not overlap
  settings: {rules: [{<<: *rule, targetObjectRef: {<<: *any, name: "web*b-1"}}]}
  object: *map

- <<: *seen
  name: a pattern matches a name that is yet to be generated
  settings: {rules: [{<<: *rule, targetObjectRef: {<<: *any, name: "web-*"}}]}
  object: &generated {<<: *map, metadata: {generateName: web-, namespace: shop}}

- <<: *seen
  name: a whole name does not exclude one that is yet to be generated
  settings: {rules: [{<<: *rule, exclude: {names: [web-]}}]}
  object: *generated

- <<: *unseen
  name: excluded by name
  settings: {rules: [{<<: *rule, exclude: {names: [other, "*-1"]}}]}
  object: *map

- <<: *unseen
  name: excluded by namespace
  settings: {rules: [{<<: *rule, exclude: {namespaces: ["sh*"], names: [other]}}]}
  object: *map

- <<: *unseen
  name: a Namespace is excluded by its own name
  settings: {rules: [{<<: *rule, targetObjectRef: *any, exclude: {namespaces: [kube-*]}}]}
  object: {apiVersion: v1, kind: Namespace, metadata: {name: kube-public}}

- <<: *unseen
  name: excluded by user
  settings: {rules: [{<<: *rule, exclude: {users: ["system:serviceaccount:*:deployer"]}}]}
  user: system:serviceaccount:shop:deployer
  object: *map

- <<: *unseen
  name: excluded by one of the groups
  settings: {rules: [{<<: *rule, exclude: {groups: ["oidc:platform-*"]}}]}
  user: ann
  groups: [shop, "oidc:platform-admins"]
  object: *map

- <<: *seen
  name: empty exclusions exclude nothing
  settings: {rules: [{<<: *rule, exclude: {namespaces: [], names: null, users: [], groups: []}}]}

- name: a rule for DELETE checks the object that goes
  settings:
    rules:
      - name: keep-claims
        targetObjectRef:
          apiVersion: v1
          kind: PersistentVolumeClaim
          labelSelector: {matchLabels: {example.com/keep: "true"}}
        operations: [DELETE]
        validate: |
          {{ fail "remove the label example.com/keep first" }}
  operation: DELETE
  object:
    apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: data, namespace: shop, labels: {example.com/keep: "true"}}
  expect: {reject: remove the label example.com/keep first}
