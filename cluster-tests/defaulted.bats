#!/usr/bin/env bats
# Each field that `inlay lint` says is defaulted is one that the API server fills.

load helpers

# smallest KIND prints the least that the API server takes as that kind.
smallest() {
  jq -n --arg kind "$1" '
    {httpGet: {port: 80}} as $probe
    | {containers: [{name: "c", image: "c", livenessProbe: $probe, readinessProbe: $probe, startupProbe: $probe}]} as $pod
    | {selector: {matchLabels: {a: "b"}}, template: {metadata: {labels: {a: "b"}}, spec: $pod}} as $workload
    | {template: {spec: ($pod + {restartPolicy: "Never"})}} as $job
    | {accessModes: ["ReadWriteOnce"]} as $volume
    | {
      Pod: ["v1", {spec: $pod}],
      CronJob: ["batch/v1", {spec: {schedule: "@daily", jobTemplate: {spec: $job}}}],
      HorizontalPodAutoscaler: ["autoscaling/v2",
        {spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: "apps/v1", kind: "Deployment", name: "d"}}}],
      Job: ["batch/v1", {spec: $job}],
      NetworkPolicy: ["networking.k8s.io/v1", {spec: {podSelector: {}}}],
      PersistentVolume: ["v1", {spec: ($volume + {capacity: {storage: "1Gi"}, hostPath: {path: "/srv"}})}],
      PersistentVolumeClaim: ["v1", {spec: ($volume + {resources: {requests: {storage: "1Gi"}}})}],
      ReplicationController: ["v1", {spec: {template: $workload.template}}],
      Secret: ["v1", {}],
      Service: ["v1", {spec: {ports: [{port: 80}]}}],
      StorageClass: ["storage.k8s.io/v1", {provisioner: "example.com/none"}]
    }[$kind] // ["apps/v1", {spec: $workload}]
    | {apiVersion: .[0], $kind, metadata: {name: "smallest"}} + .[1]'
}

@test "the API server fills each field that lint calls defaulted" {
  local owner field kind path
  cd "$BATS_TEST_TMPDIR"
  while read -r owner field; do
    case $owner in
      container) kind=Deployment path=.spec.template.spec.containers[0].$field ;;
      template) kind=Deployment path=.spec.template.$field ;;
      *) kind=$owner path=.$field ;;
    esac
    [[ -e $kind.json ]] || smallest "$kind" | kubectl create -f - --dry-run=server -o json >"$kind.json"
    jq -e "$path != null" "$kind.json" >/dev/null || fail "a $kind has no default for $path"
  done <"$ROOT/crates/tools/src/checks/defaulted.txt"
}
