# Has Kubernetes delete a Job one day after it ends. A Job with an owner is left to that owner, as
# a CronJob's are left to its history limits.
rules:
  - name: job-cleanup
    targetObjectRef: {apiVersion: batch/v1, kind: Job}
    operations: [CREATE]
    exclude: {namespaces: [kube-*]}
    defaults: |
      {{- if not .metadata.ownerReferences }}
      spec:
        ttlSecondsAfterFinished: 86400
      {{- end }}
