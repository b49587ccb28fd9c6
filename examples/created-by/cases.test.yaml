- &case
  name: a new Namespace names its creator
  settings: settings.yaml
  user: "oidc:tenant"
  object: &bare {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
  expect:
    warnings: []
    object: &recorded
      apiVersion: v1
      kind: Namespace
      metadata: {name: shop, annotations: {example.com/created-by: "oidc:tenant"}}

- <<: *case
  name: the creator cannot name someone else
  object: &forged {<<: *bare, metadata: {name: shop, annotations: {example.com/created-by: admin}}}

- <<: *case
  name: an update cannot change the record
  user: colleague
  oldObject: *recorded
  object: *forged

- <<: *case
  name: nor remove it
  user: colleague
  oldObject: *recorded

- <<: *case
  name: a Namespace that is older than the rule cannot be claimed
  oldObject: *bare
  object: *forged
  expect: {contains: {metadata: {annotations: {example.com/created-by: unknown}}}}
