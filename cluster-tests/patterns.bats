#!/usr/bin/env bats
# The webhooks that `inlay manifest` writes for wildcards, pod templates and subresources are sent
# all that a rule is for, and nothing else.

load helpers
load narrow

MARKED='{"pattern/pod": "yes"}'
OWNED='ownerReferences: [{apiVersion: "apps/v1", kind: "Deployment", name: "d", uid: "1", controller: true}]'

template() {
  echo "{metadata: {labels: ({app: \"a\"} + $1)}, spec: {containers: [{name: \"c\", image: \"c\"}]${2:-}}}"
}

# workload KIND METADATA TEMPLATE-LABELS
workload() {
  create apps/v1 "$1" pattern-plain "$2" "{spec: {selector: {matchLabels: {app: \"a\"}}, template: $(template "$3")}}"
}

cron_job() {
  create batch/v1 CronJob pattern-plain '{name: "c"}' \
    "{spec: {schedule: \"@daily\", jobTemplate: {spec: {template: $(template "$1" ', restartPolicy: "Never"')}}}}"
}

runner() { create patterns.example.com/v1 Runner pattern-plain '{name: "r"}' "{spec: {for: {\"pod-template\": $1}}}"; }

scaler() {
  create "autoscaling/$1" HorizontalPodAutoscaler pattern-plain "{name: \"$2\"}" \
    '{spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: "apps/v1", kind: "Deployment", name: "d"}}}'
}

change() { kubectl -n "$1" patch "$2" --type merge --dry-run=server -p "${@:3}"; }

each_request() {
  local locked='{name: "m", labels: {"pattern/locked": "yes"}}'
  $1 web-maps map pattern-plain '{name: "web-1"}'
  $1 web-maps map pattern-plain '{generateName: "web-"}'
  $1 web-maps map pattern-plain '{generateName: "web-spared"}'
  $1 web-maps map pattern-plain '{name: "web-1-a-2"}'
  $1 web-maps create v1 Secret pattern-plain '{name: "web-1"}' '{}'
  $1 - create v1 ServiceAccount pattern-plain '{name: "web-1"}' '{}'
  $1 - map pattern-plain '{generateName: "web"}'
  $1 - map pattern-plain '{name: "web-spared"}'
  $1 - map pattern-plain '{name: "web-1.a.2"}'
  $1 - map pattern-free '{name: "web-1"}'
  $1 - map default '{name: "web-1"}'
  $1 - map pattern-plain '{name: "web-1"}' --as ci-7 --as-group system:masters
  $1 - map pattern-plain '{name: "web-1"}' --as ann --as-group system:masters --as-group team:spared
  $1 anything-locked map default "$locked"
  $1 anything-locked create patterns.example.com/v1 Runner default "$locked" '{}'
  $1 - create v1 Node '' "$locked" '{}'
  $1 any-scaler scaler v1 pattern
  $1 any-scaler scaler v2 pattern
  $1 - scaler v2 other
  $1 labelled-templates workload Deployment '{name: "w"}' "$MARKED"
  $1 labelled-templates workload ReplicaSet '{name: "w"}' "$MARKED"
  $1 - workload ReplicaSet "{name: \"w\", $OWNED}" "$MARKED"
  $1 - workload Deployment "{name: \"w\", labels: $MARKED}" '{}'
  $1 labelled-templates cron_job "$MARKED"
  $1 - cron_job '{}'
  $1 labelled-templates runner "$(template "$MARKED")"
  $1 - runner '{metadata: {labels: null}}'
  $1 - runner null
  $1 scaling change pattern-plain deployment/pinned '{"spec": {"replicas": 2}}' --subresource scale
  $1 - change pattern-plain deployment/loose '{"spec": {"replicas": 2}}' --subresource scale
  $1 - change pattern-plain deployment/pinned '{"spec": {"replicas": 2}}'
  $1 statuses change pattern-plain service/web '{"status": {"loadBalancer": {}}}' --subresource status
  $1 - change pattern-plain service/web '{"metadata": {"labels": {"a": "b"}}}'
}

install() {
  inlay manifest "$@" --name pattern --service-account kubewarden/pattern >"$BATS_FILE_TMPDIR/installed.yaml"
  inlay lint "$BATS_FILE_TMPDIR/installed.yaml"
  install_policies --account kubewarden/pattern "$BATS_FILE_TMPDIR/installed.yaml"
}

setup_file() {
  namespace pattern-plain pattern-free
  kubectl apply -f "$FIXTURES/runner-crd.yaml"
  kubectl wait --for condition=Established -f "$FIXTURES/runner-crd.yaml"
  kubectl -n pattern-plain create deployment pinned --image c --replicas 0
  kubectl -n pattern-plain create deployment loose --image c --replicas 0
  kubectl -n pattern-plain create service clusterip web --tcp 80
  kubectl -n kubewarden create serviceaccount pattern
  install "$FIXTURES/pattern-rules.yaml" "$FIXTURES/runner-crd.yaml"
}

teardown_file() { uninstall_policies; }

@test "each rule with a pattern, a pod template or a subresource is sent what it is for" {
  each_request is_refused_by
}

@test "with the policy server stopped, whatever no such rule is for can still be written" {
  kill "$(<"$BATS_SUITE_TMPDIR/server.pid")"
  eventually needs_the_server_for web-maps map pattern-plain '{name: "web-1"}'
  each_request needs_the_server_for
}

@test "the API server takes the conditions of hundreds of rules" {
  jq -n '{rules: [range(250) | {
    name: "map-\(.)", validate: "{{ fail `matched` }}",
    targetObjectRef: {apiVersion: "v1", kind: "ConfigMap", namespace: "pattern-plain", name: "map-\(.)"}
  }]}' >"$BATS_TEST_TMPDIR/many.json"
  install "$BATS_TEST_TMPDIR/many.json"
  is_refused_by map-249 map pattern-plain '{name: "map-249"}'
  kill "$(<"$BATS_SUITE_TMPDIR/server.pid")"
  map pattern-plain '{name: "map-250"}'
}

@test "a rule for everything is not sent the access reviews of a shared definition" {
  cd "$BATS_FILE_TMPDIR"
  kubectl -n pattern-plain create configmap facts --from-literal region=north
  config_map pattern-plain reader '{{ include "region" . }}' >reader.json
  cat >everything.yaml <<'SETTINGS'
templates: '{{ define "region" }}{{ fromConfigMap "pattern-plain" "facts" "region" }}{{ end }}'
rules:
- name: everything
  targetObjectRef: {apiVersion: "*", kind: "*"}
  exclude: {groups: ["system:serviceaccounts:kube-system"], users: ["system:kube*", "system:apiserver"]}
  defaults: 'metadata: {labels: {region: {{ include "region" . }} }}'
SETTINGS
  install reader.json everything.yaml
  as admin create -f reader.json
  holds pattern-plain configmap/reader '[.data.value, .metadata.labels.region]' '["north","north"]'
  kill "$(<"$BATS_SUITE_TMPDIR/server.pid")"
  eventually needs_the_server_for everything map pattern-plain '{name: "m"}'
  kubectl auth can-i get configmaps
}
