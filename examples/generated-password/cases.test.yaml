- name: a password that the manifest has stays
  object:
    apiVersion: v1
    kind: Secret
    metadata:
      name: database
      annotations:
        redhat-cop.redhat.io/patch-type: defaults
        redhat-cop.redhat.io/patch: "stringData: {password: {{ randAlphaNum 32 }} }"
    data: {password: Z2l2ZW4=}
  expect: {contains: {data: {password: Z2l2ZW4=}}}

- name: the other keys stay
  object: secret.yaml
  expect: {contains: {data: {user: c2hvcA==}}, warnings: []}
