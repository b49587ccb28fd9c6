- &case
  name: a new namespace gets both labels
  settings: settings.yaml
  user: tenant
  object: &shop {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
  expect:
    warnings: []
    contains:
      metadata:
        labels: {pod-security.kubernetes.io/enforce: baseline, pod-security.kubernetes.io/warn: restricted}

- <<: *case
  name: a level that it states stays
  object: {<<: *shop, metadata: {name: shop, labels: {pod-security.kubernetes.io/enforce: restricted}}}
  expect:
    contains:
      metadata:
        labels: {pod-security.kubernetes.io/enforce: restricted, pod-security.kubernetes.io/warn: restricted}

- <<: *case
  name: a name that only holds an excluded one is not excluded
  object: {<<: *shop, metadata: {name: my-kube-tools}}

- <<: *case
  name: a system namespace is left alone
  object: {<<: *shop, metadata: {name: openshift-dns}}
  expect: {unchanged: true}

- <<: *case
  name: so is one that the platform's own accounts create
  user: system:serviceaccount:platform:installer
  expect: {unchanged: true}

- <<: *case
  name: so is one that exists already, whose Pods may not meet the standard
  oldObject: *shop
  object: {<<: *shop, metadata: {name: shop, labels: {tier: apps}}}
  expect: {unchanged: true}
