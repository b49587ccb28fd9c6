- &case
  name: a Job is kept for a day
  settings: settings.yaml
  object: &job
    apiVersion: batch/v1
    kind: Job
    metadata: {name: report, namespace: shop}
    spec: {template: &template {spec: {containers: [{name: report}]}}}
  expect: {contains: {spec: {ttlSecondsAfterFinished: 86400}}, warnings: []}

- <<: *case
  name: null counts as absent
  object: {<<: *job, spec: {template: *template, ttlSecondsAfterFinished: null}}

- <<: *case
  name: 0 stays, and means at once
  object: {<<: *job, spec: {template: *template, ttlSecondsAfterFinished: 0}}
  expect: {unchanged: true}

- <<: *case
  name: a CronJob's Job is left alone
  object:
    <<: *job
    metadata:
      name: report-1
      namespace: shop
      ownerReferences: [{apiVersion: batch/v1, kind: CronJob, name: report, uid: "1", controller: true}]
  expect: {unchanged: true}
