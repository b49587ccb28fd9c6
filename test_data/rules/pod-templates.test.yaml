# Rules for Pods that run on pod templates. The expected results are model-written.
- &case
  name: a Deployment, of whose disguise as a Pod nothing is stored
  settings:
    rules:
      - &rule
        name: r
        targetObjectRef: {apiVersion: v1, kind: Pod}
        podTemplates: true
        patch: |
          spec:
            subdomain: {{ lower .kind }}-{{ .apiVersion }}-{{ .metadata.namespace }}
  object: &sent
    apiVersion: apps/v1
    kind: Deployment
    metadata: &web {name: web, namespace: shop}
    spec: &plain {template: &template {spec: {containers: &containers [{name: web}]}}}
  expect:
    warnings: []
    object: &admitted
      <<: *sent
      spec: &patched {template: {spec: {containers: *containers, subdomain: pod-v1-shop}}}

- <<: *case
  name: a StatefulSet
  object: {<<: *sent, kind: StatefulSet}
  expect: &done {contains: {spec: *patched}, warnings: [], idempotent: true}

- {<<: *case, name: a DaemonSet, object: {<<: *sent, kind: DaemonSet}, expect: *done}
- {<<: *case, name: a ReplicaSet, object: {<<: *sent, kind: ReplicaSet}, expect: *done}
- {<<: *case, name: a ReplicationController, object: {<<: *sent, apiVersion: v1, kind: ReplicationController}, expect: *done}
- {<<: *case, name: a Job, object: &job {<<: *sent, apiVersion: batch/v1, kind: Job}, expect: *done}

- <<: *case
  name: a CronJob
  object: {<<: *job, kind: CronJob, spec: {jobTemplate: {spec: *plain}}}
  expect: {object: {<<: *job, kind: CronJob, spec: {jobTemplate: {spec: *patched}}}}

- <<: *case
  name: a Pod
  object: {apiVersion: v1, kind: Pod, metadata: *web, spec: {containers: *containers}}
  expect: {contains: {spec: {subdomain: pod-v1-shop}}}

- <<: *case
  name: an update of a Deployment, though a Pod's updates are left out
  oldObject: *admitted

- <<: *case
  name: not an update, if the rule lists only CREATE
  settings: {rules: [{<<: *rule, operations: [CREATE]}]}
  oldObject: *admitted
  expect: {unchanged: true}

- <<: *case
  name: a Job that is older than the rule can be updated, though its template cannot change
  oldObject: *job
  object: {<<: *job, spec: {template: *template, suspend: true}}
  expect: {unchanged: true, warnings: immutable}

- <<: *case
  name: not a CronJob's Job
  object:
    <<: *job
    metadata: {<<: *web, ownerReferences: [{apiVersion: batch/v1, kind: CronJob, name: web, uid: "1", controller: true}]}
  expect: {unchanged: true, warnings: []}

- <<: *case
  name: a Job whose owner is not its controller
  object: {<<: *job, metadata: {<<: *web, ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: web, uid: "1"}]}}
  expect: *done

- <<: *case
  name: a Deployment that an operator controls
  object:
    <<: *sent
    metadata: {<<: *web, ownerReferences: [{apiVersion: example.com/v1, kind: Shop, name: web, uid: "1", controller: true}]}
  expect: *done

- <<: *case
  name: not without podTemplates
  settings: {rules: [{<<: *rule, podTemplates: false}]}
  expect: {unchanged: true}

- <<: *case
  name: not a custom kind with a workload's name
  object: {<<: *sent, apiVersion: example.com/v1}
  expect: {unchanged: true, warnings: []}

- &rollout
  name: a further kind
  settings:
    podTemplateKinds:
      - {apiVersion: argoproj.io/v1alpha1, kind: Rollout, path: spec.template}
    rules: [*rule]
  object: &argo {<<: *sent, apiVersion: argoproj.io/v1alpha1, kind: Rollout}
  expect: {object: {<<: *argo, spec: *patched}, warnings: []}

- <<: *rollout
  name: one that has no template gets none
  object: {<<: *argo, spec: {workloadRef: {kind: Deployment, name: web}}}
  expect: {unchanged: true, warnings: []}

- name: a further kind's containers merge by name, with no CRD
  settings:
    podTemplateKinds: [{apiVersion: example.com/*, kind: Widget, path: spec.worker.pod}]
    rules: [{<<: *rule, patch: "spec: {containers: [{name: b, image: new}]}"}]
  object:
    apiVersion: example.com/v3
    kind: Widget
    metadata: *web
    spec: {worker: {pod: {spec: {containers: [{name: a, image: a}, {name: b, image: b}]}}}}
  expect: {contains: {spec: {worker: {pod: {spec: {containers: [{name: a, image: a}, {name: b, image: new}]}}}}}}

- <<: *case
  name: labels go to the template, and not to the workload
  settings: {rules: [{<<: *rule, patch: "metadata: {labels: {home: {{ .metadata.namespace }}}}"}]}
  expect:
    object: {<<: *sent, spec: {template: {<<: *template, metadata: {labels: {home: shop}}}}}

- <<: *case
  name: selectors see the template's annotations
  settings:
    rules: [{<<: *rule, targetObjectRef: {apiVersion: v1, kind: Pod, annotationSelector: {matchLabels: {mesh: "on"}}}}]
  object: {<<: *sent, spec: {template: {<<: *template, metadata: {annotations: {mesh: "on"}}}}}
  expect: *done

- <<: *case
  name: a name is compared with the workload's
  settings: {rules: [{<<: *rule, exclude: {names: [web*]}}]}
  expect: {unchanged: true}

- <<: *case
  name: a JSON patch's paths start at the Pod
  settings:
    rules: [{<<: *rule, patchType: json, patch: "[{op: add, path: /spec/subdomain, value: pod-v1-shop}]"}]

- <<: *case
  name: oldObject is the stored template
  settings: {rules: [{<<: *rule, patch: "spec: {subdomain: {{ oldObject.spec.subdomain }}}"}]}
  oldObject: *admitted

- <<: *case
  name: an append that would run again on each Pod is refused
  settings:
    rules: [{<<: *rule, patchType: json, patch: "[{op: add, path: /spec/containers/-, value: {name: side}}]"}]
  expect: {reject: again on each Pod}

- <<: *case
  name: a template has no name, so printing one is refused
  settings: {rules: [{<<: *rule, patch: "spec: {hostname: {{ .metadata.name }}}"}]}
  expect: {reject: .metadata.name}

- <<: *case
  name: validate reports the path in the workload
  settings:
    rules:
      - name: r
        targetObjectRef: {apiVersion: v1, kind: Pod}
        podTemplates: true
        validate: '{{ invalid "spec.hostNetwork" "is forbidden" }}{{ invalid "metadata.labels[team]" "is required" }}'
  expect:
    reject:
      - Deployment "web" is invalid
      - "spec.template.spec.hostNetwork: is forbidden"
      - "spec.template.metadata.labels[team]: is required"

- <<: *case
  name: a value of the wrong type is refused by its path in the patch
  settings: {rules: [{<<: *rule, patch: "spec: {tolerations: {key: a}}"}]}
  expect: {reject: "spec.tolerations: this field takes a list"}

- <<: *case
  name: tokens are replaced in the template alone
  settings: {rules: [{<<: *rule, patch: null, replace: "web: new"}]}
  expect: {object: {<<: *sent, spec: {template: {spec: {containers: [{name: new}]}}}}}
