# Shared definitions, short patch types and the functions for rules. The expected results are model-written.
- &case
  name: a definition calls another, and its number stays text
  settings:
    templates: &library |
      Text between definitions is ignored.
      {{ define "id" }}{{ fromConfigMap "platform" "facts" "id" }}{{ end }}
      {{ define "name" }}{{ template "id" . }}-{{ .metadata.name }}{{ end }}
      {{ define "labels" }}{cluster: {{ include "id" . }}}{{ end }}
      {{ define "password" }}{{ randAlphaNum 8 }}{{ end }}
      {{ define "loop" }}{{ include "loop" . }}{{ end }}
    rules:
      - &rule
        name: r
        targetObjectRef: {apiVersion: v1, kind: ConfigMap}
        patch: 'data: {id: {{ include "id" . }}, name: {{ include "name" . }}}'
  cluster: {apiVersion: v1, kind: ConfigMap, metadata: {name: facts, namespace: platform}, data: {id: "007"}}
  user: tenant
  rbac: []
  object: &map {apiVersion: v1, kind: ConfigMap, metadata: &web {name: web, namespace: shop}}
  expect: {contains: {data: {id: "007", name: 007-web}}, warnings: []}

- <<: *case
  name: a definition gives a part of the patch
  settings: {templates: *library, rules: [{<<: *rule, patch: 'metadata: {labels: {{ include "labels" . }}}'}]}
  expect: {contains: {metadata: {labels: {cluster: "007"}}}}

- <<: *case
  name: a local definition wins, and the next rule does not see it
  settings:
    templates: *library
    rules:
      - {<<: *rule, name: first, patch: '{{ define "id" }}own{{ end }}data: {first: {{ include "name" . }}}'}
      - *rule
  expect: {contains: {data: {first: own-web, name: 007-web}}}

- <<: *case
  name: a rule does not see an annotation's definition
  object:
    <<: *map
    metadata:
      <<: *web
      annotations: {redhat-cop.redhat.io/patch: '{{ define "id" }}own{{ end }}data: {first: {{ include "id" . }}}'}
  expect: {contains: {data: {first: own, id: "007"}}}

- <<: *case
  name: called from an annotation, a definition has the requester's rights
  object: {<<: *map, metadata: {<<: *web, annotations: {redhat-cop.redhat.io/patch: 'data: {id: {{ include "id" . }}}'}}}
  expect: {reject: [tenant, platform]}

- <<: *case
  name: so it has in text that a rule gives to tpl
  settings: {templates: *library, rules: [{<<: *rule, patch: "data: {id: {{ tpl .data.own . }}}"}]}
  object: {<<: *map, data: {own: '{{ include "id" . }}'}}
  expect: {reject: [tenant, platform]}

- <<: *case
  name: a refused function counts where it is called
  settings: {templates: *library, rules: [{<<: *rule, patch: 'data: {a: {{ include "password" . }}}'}]}
  expect: {reject: [randAlphaNum, "in the settings' templates, line 5"]}

- <<: *case
  name: a misspelt name is refused
  settings: {templates: *library, rules: [{<<: *rule, patch: 'data: {a: {{ include "nmae" . }}}'}]}
  expect: {reject: nmae}

- <<: *case
  name: a definition that calls itself for ever is refused
  settings: {templates: *library, rules: [{<<: *rule, patch: 'data: {a: {{ include "loop" . }}}'}]}
  expect: {reject: limit}

- <<: *case
  name: a definition prints no value from an absent source
  cluster: []
  expect: {reject: ConfigMap platform/facts was not found}

- name: the short names of the patch types
  settings:
    rules:
      - {<<: *rule, name: a, patchType: strategic, patch: "metadata: {finalizers: [a.example.com/b]}"}
      - {<<: *rule, name: b, patchType: merge, patch: "metadata: {finalizers: [a.example.com/merge]}"}
      - {<<: *rule, name: c, patchType: apply, patch: "metadata: {finalizers: [a.example.com/apply]}"}
      - {<<: *rule, name: d, patchType: json, patch: "[{op: add, path: /data, value: {a: b}}]"}
  object: *map
  expect: {contains: {metadata: {finalizers: [a.example.com/merge, a.example.com/apply]}, data: {a: b}}}

- name: parseImage and jsonPath
  settings:
    rules:
      - name: r
        targetObjectRef: {apiVersion: v1, kind: Pod}
        patch: |
          metadata:
            annotations:
              {{- range $index, $image := jsonPath "..image" .spec }}
              {{- with parseImage $image }}
              image-{{ $index }}: {{ .registry }} {{ .repository }} {{ .tag }}
              {{- end }}
              {{- end }}
              volumes: {{ len (jsonPath ".spec.volumes[*]" .) }}
  object:
    apiVersion: v1
    kind: Pod
    metadata: *web
    spec:
      containers:
        - {name: a, image: "localhost/web"}
        - {name: b, image: "localhost:5000"}
        - {name: c, image: "docker.io/web:1.10"}
        - {name: d, image: "[::1]:5000/web"}
  expect:
    contains:
      metadata:
        annotations:
          image-0: localhost web latest
          image-1: docker.io library/localhost 5000
          image-2: docker.io library/web 1.10
          image-3: "[::1]:5000 web latest"
          volumes: "0"
