# Rules that run on each item. The expected results are model-written.
- &case
  name: dot is the container, and object is the Pod
  settings:
    rules:
      - &rule
        name: r
        targetObjectRef: {apiVersion: v1, kind: Pod}
        forEach: containers
        patch: |
          env:
            - name: SERVICE
              value: {{ object.metadata.name }}-{{ .name }}
  object: &pod
    apiVersion: v1
    kind: Pod
    metadata: &web {name: web, namespace: shop}
    spec:
      initContainers: [{name: a}]
      containers: [{name: b, env: [{name: SERVICE, value: old}]}, {name: c}]
  expect:
    warnings: []
    idempotent: true
    contains:
      spec:
        initContainers: [{env: [{name: SERVICE, value: web-a}]}]
        containers: [{env: [{name: SERVICE, value: web-b}]}, {env: [{name: SERVICE, value: web-c}]}]

- <<: *case
  name: absent init containers do not appear
  object: {<<: *pod, spec: {containers: [{name: b}]}}
  expect: {object: {<<: *pod, spec: {containers: [{name: b, env: [{name: SERVICE, value: web-b}]}]}}}

- <<: *case
  name: containers finds those of a workload that is itself the target
  settings: {rules: [{<<: *rule, targetObjectRef: {apiVersion: apps/v1, kind: Deployment}}]}
  object: {apiVersion: apps/v1, kind: Deployment, metadata: *web, spec: {template: {spec: {containers: [{name: b}]}}}}
  expect: {contains: {spec: {template: {spec: {containers: [{env: [{name: SERVICE, value: web-b}]}]}}}}}

- <<: *case
  name: containers finds those of a further kind that is itself the target
  settings:
    podTemplateKinds: [{apiVersion: example.com/v1, kind: Widget, path: spec.worker}]
    rules: [{<<: *rule, targetObjectRef: {apiVersion: example.com/v1, kind: Widget}}]
  object: {apiVersion: example.com/v1, kind: Widget, metadata: *web, spec: {worker: {spec: {containers: [{name: b}]}}}}
  expect: {contains: {spec: {worker: {spec: {containers: [{env: [{name: SERVICE, value: web-b}]}]}}}}}

- <<: *case
  name: neighbouring items are removed, in every container
  settings:
    rules:
      - name: no-debug
        targetObjectRef: {apiVersion: v1, kind: Pod}
        forEach: .spec.containers[*].env[*]
        patch: |
          {{- if hasPrefix "DEBUG_" .name }}
          $patch: delete
          {{- end }}
  object:
    <<: *pod
    spec:
      containers:
        - {name: a, env: [{name: DEBUG_A}, {name: DEBUG_B}, {name: PORT}, {name: DEBUG_C}]}
        - {name: b}
        - {name: c, env: [{name: HOST}, {name: DEBUG_A}]}
  expect:
    object: {<<: *pod, spec: {containers: [{name: a, env: [{name: PORT}]}, {name: b}, {name: c, env: [{name: HOST}]}]}}

- <<: *case
  name: a filter picks the items
  settings: {rules: [{<<: *rule, forEach: '.spec.containers[?(@.name=="c")]', patch: "tty: true"}]}
  expect: &only-c {contains: {spec: {containers: [{tty: null}, {tty: true}]}}}

- <<: *case
  name: kubectl's braces are taken
  settings: {rules: [{<<: *rule, forEach: "{.spec.containers[-1]}", patch: "tty: true"}]}
  expect: *only-c

- <<: *case
  name: a field of a map is removed
  settings: {rules: [{<<: *rule, forEach: ".spec.containers[*].env", patch: "$patch: delete"}]}
  expect: {contains: {spec: {containers: [{name: b, env: null}, {name: c}]}}}

- <<: *case
  name: a string is removed from a list
  settings:
    rules: [{<<: *rule, forEach: ".spec.containers[*].args[*]", patch: '{{ if eq . "--debug" }}$patch: delete{{ end }}'}]
  object: {<<: *pod, spec: {containers: [{name: a, args: [--debug, serve, --debug]}]}}
  expect: {contains: {spec: {containers: [{args: [serve]}]}}}

- <<: *case
  name: no match does nothing, and renders nothing
  settings: {rules: [{<<: *rule, forEach: ".spec.volumes[*]", patch: '{{ fail "ran" }}', validate: '{{ fail "ran" }}'}]}
  expect: {unchanged: true, warnings: []}

- <<: *case
  name: a list in place of its items is refused
  settings: {rules: [{<<: *rule, forEach: .spec.containers, patch: "tty: true"}]}
  expect: {reject: spec.containers}

- <<: *case
  name: a patch written for the whole Pod gets a warning
  settings: {rules: [{<<: *rule, patch: "spec: {hostNetwork: false}"}]}
  expect: {contains: {kind: Pod}, warnings: unknown field}

- <<: *case
  name: a JSON patch's paths start at the item
  settings:
    rules: [{<<: *rule, forEach: ".spec.containers[1]", patchType: json, patch: "[{op: add, path: /tty, value: true}]"}]
  expect: *only-c

- <<: *case
  name: a printed value takes the type of the item's field
  settings: {rules: [{<<: *rule, patch: '{workingDir: {{ "12" }}, stdin: {{ "true" }}}'}]}
  expect: {contains: {spec: {initContainers: [{workingDir: "12", stdin: true}]}}}

- <<: *case
  name: tokens are replaced in each item by its own text, and nowhere else
  settings: {rules: [{<<: *rule, patch: null, replace: "OWN: {{ .name }}"}]}
  object: {<<: *pod, spec: {hostname: OWN, containers: [{name: a, args: [OWN]}, {name: b, args: [OWN]}]}}
  expect: {object: {<<: *pod, spec: {hostname: OWN, containers: [{name: a, args: [a]}, {name: b, args: [b]}]}}}

- <<: *case
  name: a requester's text adds no key to an item
  settings: {rules: [{<<: *rule, patch: "workingDir: {{ object.metadata.annotations.dir }}"}]}
  object: {<<: *pod, metadata: {<<: *web, annotations: {dir: "/a\ntty: true"}}}
  expect: {contains: {spec: {initContainers: [{workingDir: "/a\ntty: true", tty: null}]}}}

- <<: *case
  name: nor does it remove one
  settings: {rules: [{<<: *rule, patch: "{{ object.metadata.annotations.extra }}"}]}
  object: {<<: *pod, metadata: {<<: *web, annotations: {extra: "$patch: delete"}}}
  expect: {reject: 'rule "r"'}

- <<: *case
  name: a failure names its item
  settings: {rules: [{<<: *rule, forEach: ".spec.containers[*]", patch: "workingDir: {{ (first .env).value }}"}]}
  expect: {reject: "spec.containers[1]"}

- <<: *case
  name: validate reports each item by its path
  settings: {rules: [{<<: *rule, patch: null, validate: '{{ if not .env }}{{ invalid "env" "is required" }}{{ end }}'}]}
  expect: {reject: ["spec.initContainers[0].env: is required", "spec.containers[1].env: is required"]}

- <<: *case
  name: an empty field is the item itself
  settings: {rules: [{<<: *rule, patch: null, validate: '{{ if eq .name "c" }}{{ invalid "" "is unwanted" }}{{ end }}'}]}
  expect: {reject: "spec.containers[1]: is unwanted"}

- <<: *case
  name: an ignored failure on a later item leaves every item as it was
  settings:
    rules: [{<<: *rule, failurePolicy: Ignore, patch: '{{ if eq .name "c" }}{{ fail "no" }}{{ end }}tty: true'}]
  expect: {unchanged: true, warnings: skipped}
