# `defaults`, in rules and in annotations. The expected results are model-written.
- &case
  name: an empty string, 0, false and an empty list stay, and null and an empty map are filled
  settings:
    rules:
      - &rule
        name: r
        targetObjectRef: {apiVersion: "*", kind: "*"}
        defaults: "spec: {text: a, number: 1, flag: true, list: [a], none: a, map: {a: b}, new: {a: {b: c}}}"
  object: &widget
    apiVersion: example.com/v1
    kind: Widget
    metadata: &web {name: web, namespace: shop}
    spec: {text: "", number: 0, flag: false, list: [], none: null, map: {}}
  expect:
    warnings: []
    idempotent: true
    object: {<<: *widget, spec: {text: "", number: 0, flag: false, list: [], none: a, map: {a: b}, new: {a: {b: c}}}}

- <<: *case
  name: a value of another shape stays
  settings: {rules: [{<<: *rule, defaults: "spec: {text: {a: b}, map: a, list: {a: b}}"}]}
  expect: {unchanged: true}

- <<: *case
  name: a null default removes nothing and adds nothing
  settings: {rules: [{<<: *rule, defaults: "spec: {text: null, other: null}"}]}
  expect: {unchanged: true}

- <<: *case
  name: a directive is refused
  settings: {rules: [{<<: *rule, defaults: "spec: {$patch: replace, a: b}"}]}
  expect: {reject: $patch}

- <<: *case
  name: a keyed list gains its missing items last, and its own are filled
  settings:
    rules:
      - <<: *rule
        defaults: "spec: {containers: [{name: side, image: side}, {name: web, image: other, tty: true}]}"
  object: &pod {apiVersion: v1, kind: Pod, metadata: *web, spec: {containers: [{name: web, image: web}, {name: log}]}}
  expect:
    object: {<<: *pod, spec: {containers: [{name: web, image: web, tty: true}, {name: log}, {name: side, image: side}]}}

- <<: *case
  name: a list without keys stays
  settings: {rules: [{<<: *rule, defaults: "spec: {tolerations: [{key: b}]}"}]}
  object: {<<: *pod, spec: {tolerations: [{key: a}]}}
  expect: {unchanged: true}

- <<: *case
  name: a variable from a Secret gets no value
  settings: {rules: [{<<: *rule, forEach: containers, defaults: "env: [{name: A, value: a}]"}]}
  object: {<<: *pod, spec: {containers: [{name: web, env: [{name: A, valueFrom: {secretKeyRef: {name: s, key: k}}}]}]}}
  expect: {unchanged: true}

- <<: *case
  name: a port of another protocol is another item
  settings: {rules: [{<<: *rule, defaults: "spec: {ports: [{name: tcp, port: 53, protocol: TCP}]}"}]}
  object: {apiVersion: v1, kind: Service, metadata: *web, spec: {ports: [{name: udp, port: 53, protocol: UDP}]}}
  expect: {contains: {spec: {ports: [{name: udp, protocol: UDP}, {name: tcp, protocol: TCP}]}}}

- <<: *case
  name: a custom resource's list has the keys of its CRD
  settings: {rules: [{<<: *rule, defaults: "spec: {parts: [{id: b, size: 1}, {id: a, size: 1}]}"}]}
  cluster:
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: widgets.example.com}
    spec:
      group: example.com
      scope: Namespaced
      names: {kind: Widget, plural: widgets}
      versions:
        - name: v1
          served: true
          storage: true
          schema:
            openAPIV3Schema:
              type: object
              properties:
                spec:
                  type: object
                  properties:
                    parts:
                      type: array
                      x-kubernetes-list-type: map
                      x-kubernetes-list-map-keys: [id]
                      items: {type: object, properties: {id: {type: string}, size: {type: integer}}}
  object: {<<: *widget, spec: {parts: [{id: a}]}}
  expect: {contains: {spec: {parts: [{id: a, size: 1}, {id: b, size: 1}]}}}

- <<: *case
  name: stringData does not overwrite a key that a Secret has
  settings: {rules: [{<<: *rule, defaults: "stringData: {user: guest, port: '1'}"}]}
  object: {apiVersion: v1, kind: Secret, metadata: *web, data: {user: YW5u}}
  expect: {contains: {data: {user: YW5u, port: MQ==}}}

- <<: *case
  name: the order is replace, defaults, patch, and each sees the result of the last
  settings:
    rules:
      - name: r
        targetObjectRef: {apiVersion: v1, kind: ConfigMap}
        operations: [CREATE]
        patch: "data: {third: {{ .data.second }}-3}"
        defaults: "data: {second: {{ .data.first }}-2, token: TOKEN}"
        replace: "TOKEN: '1'"
  object: {apiVersion: v1, kind: ConfigMap, metadata: *web, data: {first: TOKEN}}
  expect: {contains: {data: {first: "1", second: 1-2, third: 1-2-3, token: TOKEN}}}

- name: an annotation of the type defaults
  object:
    apiVersion: v1
    kind: ConfigMap
    metadata:
      <<: *web
      annotations:
        redhat-cop.redhat.io/patch-type: defaults
        redhat-cop.redhat.io/patch: "data: {own: other, home: {{ .metadata.namespace }}}"
    data: {own: ""}
  expect: {contains: {data: {own: "", home: shop}}, idempotent: true, warnings: []}
