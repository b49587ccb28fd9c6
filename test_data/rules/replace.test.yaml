# `replace`, in rules and in annotations. The expected results are model-written.
- &case
  name: the longest token wins, and what is put in is not searched again
  settings:
    rules:
      - &rule
        name: r
        targetObjectRef: {apiVersion: "*", kind: "*"}
        replace: "{ID: one, ID-LONG: two, FIRST: ID}"
  object: &map
    apiVersion: v1
    kind: ConfigMap
    metadata: &web {name: web, namespace: shop}
    data: {a: ID-LONG ID-SHORT IDID, b: FIRST, c: id}
  expect: {object: {<<: *map, data: {a: two one-SHORT oneone, b: ID, c: id}}, warnings: []}

- <<: *case
  name: the text stays a string as it is written, and may be empty
  settings: {rules: [{<<: *rule, replace: "{A: 007, B: 1.10, C: no, D: '', E: {{ 3 }}}"}]}
  object: {<<: *map, data: {a: A, b: B, c: C, d: xDx, e: E}}
  expect: {contains: {data: {a: "007", b: "1.10", c: "no", d: xx, e: "3"}}}

- <<: *case
  name: a token is no pattern, and its text has no references
  settings: {rules: [{<<: *rule, replace: "{'${a.b}': '$1\\0', 'é': e}"}]}
  object: {<<: *map, data: {a: "${a.b} ${axb} é"}}
  expect: {contains: {data: {a: '$1\0 ${axb} e'}}}

- <<: *case
  name: a requester's text adds no key and no token
  settings: {rules: [{<<: *rule, replace: "ID: {{ .data.own }}"}]}
  object: {<<: *map, data: {own: "x\", \"new\": \"y\nweb: z", a: ID}}
  expect:
    object: {<<: *map, data: {own: "x\", \"new\": \"y\nweb: z", a: "x\", \"new\": \"y\nweb: z"}}

- <<: *case
  name: a token is not found across an escape of JSON
  settings: {rules: [{<<: *rule, replace: "nID: x"}]}
  object: {<<: *map, data: {a: "\nID"}}
  expect: {unchanged: true}

- <<: *case
  name: numbers and booleans are not searched
  settings: {rules: [{<<: *rule, replace: "{'42': x, 'true': x}"}]}
  object: &widget {apiVersion: example.com/v1, kind: Widget, metadata: *web, spec: {a: 42, b: true}}
  expect: {unchanged: true}

- <<: *case
  name: a token with no text is refused
  settings: {rules: [{<<: *rule, replace: "ID:"}]}
  expect: {reject: ID}

- <<: *case
  name: an empty token is refused
  settings: {rules: [{<<: *rule, replace: "'': x"}]}
  expect: {reject: empty}

- <<: *case
  name: a patch in place of tokens is refused
  settings: {rules: [{<<: *rule, replace: "data: {a: b}"}]}
  expect: {reject: data}

- <<: *case
  name: a source that is absent is refused
  settings: {rules: [{<<: *rule, replace: 'ID: {{ fromConfigMap "shop" "facts" "id" }}'}]}
  expect: {reject: ConfigMap shop/facts was not found}

- <<: *case
  name: keys that would collide are refused with their path
  object: {<<: *widget, spec: {pools: [{tags: {ID: a, one: b}}]}}
  expect: {reject: "spec.pools[0].tags"}

- <<: *case
  name: two keys may change places
  settings: {rules: [{<<: *rule, replace: "{LEFT: RIGHT, RIGHT: LEFT}"}]}
  object: {<<: *map, data: {LEFT: a, RIGHT: b}}
  expect: {object: {<<: *map, data: {RIGHT: a, LEFT: b}}}

- <<: *case
  name: the type, the namespace, the status and the bookkeeping are left alone
  settings: {rules: [{<<: *rule, replace: "{Widget: x, example: x, shop: x}"}]}
  object: &kept
    apiVersion: example.com/v1
    kind: Widget
    metadata:
      <<: *web
      managedFields: [{manager: shop}]
      annotations: {kubectl.kubernetes.io/last-applied-configuration: shop}
    status: {home: shop}
    spec: {kind: Widget, status: shop, metadata: {namespace: shop}}
  expect: {object: {<<: *kept, spec: {kind: x, status: x, metadata: {namespace: x}}}}

- <<: *case
  name: a token in the name is refused on CREATE
  settings: &renaming {rules: [{<<: *rule, replace: "web: new"}]}
  object: &named {<<: *map, data: {a: web}}
  expect: {reject: metadata.name}

- <<: *case
  name: and left alone on UPDATE
  settings: *renaming
  oldObject: *map
  object: *named
  expect: {contains: {metadata: {name: web}, data: {a: new}}}

- <<: *case
  name: a Secret's values are searched decoded, and its binary ones are left alone
  why: SUQ= is ID, b25l is one, and the base64 of the two others holds the letters ID.
  object: &secret {apiVersion: v1, kind: Secret, metadata: *web, data: {ID: SUQ=, text: ICID, binary: /4ID}}
  expect: {object: {<<: *secret, data: {one: b25l, text: ICID, binary: /4ID}}}

- <<: *case
  name: an apply that merges the token's key beside the stored one replaces it
  oldObject: {<<: *map, data: {one: old}}
  object: {<<: *map, data: {one: old, ID: new}}
  expect: {object: {<<: *map, data: {one: new}}}

- <<: *case
  name: the same for an item of a keyed list
  oldObject: &deployment
    apiVersion: apps/v1
    kind: Deployment
    metadata: *web
    spec: {template: {spec: {volumes: [{name: v-one, emptyDir: {}}]}}}
  object: {<<: *deployment, spec: {template: {spec: {volumes: [{name: v-ID, emptyDir: {}}, {name: v-one, emptyDir: {}}]}}}}
  expect: {object: *deployment}

- <<: *case
  name: the same under forEach
  settings: {rules: [{<<: *rule, forEach: .spec.template}]}
  oldObject: *deployment
  object: {<<: *deployment, spec: {template: {spec: {volumes: [{name: v-ID, emptyDir: {}}, {name: v-one, emptyDir: {}}]}}}}
  expect: {object: *deployment}

- <<: *case
  name: the same in a Secret
  oldObject: {<<: *secret, data: {one: YQ==}}
  object: {<<: *secret, data: {one: YQ==, ID: Yg==}}
  expect: {object: {<<: *secret, data: {one: Yg==}}}

- <<: *case
  name: a text that holds its own token is refused on UPDATE, or it would grow at each write
  settings: {rules: [{<<: *rule, replace: "ID: ID-1"}]}
  oldObject: {<<: *map, data: {}}
  expect: {reject: 'rule "r"'}

- &annotated
  name: an annotation's own text is left alone
  cluster: &facts {apiVersion: v1, kind: ConfigMap, metadata: {name: facts, namespace: shop}, data: {id: heron}}
  user: author
  object: &manifest
    apiVersion: v1
    kind: ConfigMap
    metadata:
      <<: *web
      annotations: &patch
        redhat-cop.redhat.io/patch-type: replace
        redhat-cop.redhat.io/patch: 'TOKEN: {{ fromConfigMap "shop" "facts" "id" }}'
    data: {a: TOKEN}
  expect: {object: {<<: *manifest, data: {a: heron}}, idempotent: true}

- <<: *annotated
  name: a token that another user sends later, at a new path, is replaced
  user: colleague
  oldObject: &stored
    <<: *manifest
    metadata: &receipted
      <<: *web
      annotations: &with-receipt
        <<: *patch
        redhat-cop.redhat.io/patch-receipt: '{"v":2,"digest":"4703b2b4eb6d5d350123c04e18438df7","author":"author","reads":["v1/ConfigMap/shop/facts"],"paths":[],"allGroups":true,"tokens":{"TOKEN":true}}'
    data: {a: heron}
  object: &later {<<: *stored, data: {a: heron, b: x-TOKEN}}
  expect: {contains: {data: {a: heron, b: x-heron}}}

- <<: *annotated
  name: so is one in a new label's key
  user: colleague
  oldObject: *stored
  object: {<<: *stored, metadata: {<<: *receipted, labels: {TOKEN: a}}}
  expect: {contains: {metadata: {labels: {heron: a, TOKEN: null}}}}

- <<: *annotated
  name: that user needs no right to the source, as the read is not new
  user: colleague
  rbac: []
  oldObject: *stored
  object: *later
  expect: {contains: {data: {a: heron, b: x-heron}}}

- <<: *annotated
  name: it is refused if the source is gone, also for the author
  cluster: []
  oldObject: *stored
  object: *later
  expect: {reject: ConfigMap shop/facts was not found}

- <<: *annotated
  name: in a copy of the object it is replaced
  user: colleague
  object: *later
  expect: {contains: {data: {a: heron, b: x-heron}}}
