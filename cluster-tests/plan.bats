#!/usr/bin/env bats
# `inlay plan` is held against what then happens: the settings are installed, the controller runs,
# every object is written and every workload makes a Pod. Each test goes on from the one before.

load helpers
load exits
load controller

KINDS=configmaps,serviceaccounts,deployments,statefulsets,cronjobs

# plan ARGUMENT... saves the plan, which must find something.
plan() {
  local status=0
  "$INLAY" plan -A -o json "$@" >plan.out || status=$?
  [[ $status == 1 ]] || fail "exit code $status: $(<plan.out)"
}

# planned EFFECT... prints the objects with any of these effects, as NAMESPACE/KIND/NAME.
planned() {
  jq -r '.objects[] | select(.object.namespace | startswith("plan-"))
    | select(any(.effects[].effect; IN($ARGS.positional[])))
    | .object | "\(.namespace)/\(.kind)/\(.name)"' plan.out --args "$@" | sort
}

# state prints a map of all the objects, without what is Inlay's or a controller's own.
state() {
  kubectl get "$KINDS" -A -o json | jq '[.items[] | select(.metadata.namespace | startswith("plan-"))
    | {key: "\(.metadata.namespace)/\(.kind)/\(.metadata.name)", value: {labels: .metadata.labels, data, spec}}
  ] | from_entries'
}

# changed STATE [FILTER] prints the objects that differ from a saved state, in all or in a part.
changed() {
  state | jq -r --slurpfile old "$1" "def part: ${2:-.};"' to_entries[]
    | select((.value | part) != ($old[0][.key] | part)) | .key' | sort
}

# agree PLANNED HAPPENED compares two lists, which must not be empty.
agree() { [[ -n $1 && $1 == "$2" ]] || fail "planned:"$'\n'"$1"$'\n'"happened:"$'\n'"$2"; }

# has_changed_as_planned STATE EFFECT...
has_changed_as_planned() { agree "$(planned "${@:2}")" "$(changed "$1")"; }

versions() { kubectl get "$KINDS,pods" -A -o json | jq -c '[.items[] | select(.metadata.namespace | startswith("plan-")) | [.metadata.uid, .metadata.generation // .metadata.resourceVersion]]'; }

# pods prints the labels and variables of each workload's Pod, by the workload's name.
pods() {
  kubectl get pods -n plan-blog -o json |
    jq '[.items[] | {key: .metadata.labels.app, value: [.metadata.labels.seen, .spec.containers[0].env]}] | from_entries'
}

has_pods() { [[ $(pods | jq -r 'keys | join(" ")') == "$*" ]]; }

install() { install_with_controller reader.json --settings "$FIXTURES/plan/$1.yaml"; }

setup_file() {
  cd "$BATS_FILE_TMPDIR"
  kubectl apply -f "$FIXTURES/policy-crd.yaml"
  namespace plan-shop plan-blog
  kubectl -n plan-shop create configmap facts --from-literal region=north --from-literal tier=gold
  kubectl -n plan-shop create secret generic login --from-literal password=hunter2
  config_map plan-shop reader '{{ fromConfigMap "plan-shop" "facts" "region" }}' >reader.json
  install old
  eventually kubectl -n plan-blog get serviceaccount default
  as admin create -f reader.json
  as admin -n plan-shop create configmap keeper
  as admin -n plan-shop create serviceaccount labelled
  for name in followed later steady; do as admin -n plan-shop create deployment "$name" --image web; done
  for name in web broken old; do as admin -n plan-blog create deployment "$name" --image "$name"; done
  as admin -n plan-blog create cronjob nightly --image job --schedule '0 0 29 2 *'
  as admin -n plan-blog create configmap ownerless
  as admin -n plan-blog create configmap owned --from-literal owner=me
  as admin -n plan-blog create configmap debugging --from-literal debug=on
  kubectl -n plan-blog patch cronjob nightly -p '{"spec": {"jobTemplate": {"spec": {"template": {"metadata": {"labels": {"app": "nightly"}}}}}}}'
  kubectl -n plan-blog create job first --from cronjob/nightly
  jq -n '{apiVersion: "apps/v1", kind: "StatefulSet", metadata: {name: "db"}, spec: {
    selector: {matchLabels: {app: "db"}},
    template: {metadata: {labels: {app: "db"}}, spec: {containers: [{name: "db", image: "db", volumeMounts: [{name: "data", mountPath: "/data"}]}]}},
    volumeClaimTemplates: [{metadata: {name: "data"}, spec: {accessModes: ["ReadWriteOnce"], resources: {requests: {storage: "1Gi"}}}}]
  }}' | as admin -n plan-blog create -f -
  eventually has_pods broken db nightly old web
  eventually holds plan-shop pods '.items | length' 3
}

setup() { cd "$BATS_FILE_TMPDIR"; }

teardown_file() {
  remove_controller
  kubectl delete namespace plan-shop plan-blog --wait=false
}

@test "the installed settings plan nothing, and diff does not take other settings for a plan" {
  for settings in installed.yaml "$FIXTURES/plan/old.yaml"; do
    exits 0 plan -n plan-shop --settings "$settings"
    said "4 objects: 0 affected, 4 unchanged"
  done
  exits 0 diff -n plan-shop --settings "$FIXTURES/plan/old.yaml"
  exits 2 diff -n plan-shop --settings "$FIXTURES/plan/new.yaml"
  said "inlay plan --settings"
  exits 2 plan -A
  exits 2 plan -A --settings /dev/null
}

@test "the API server judges a source's new value, although the installed rule would put back the old" {
  kubectl -n plan-shop patch configmap facts -p '{"data": {"tier": "not valid"}}' --dry-run=client -o json >facts.json
  exits 1 plan -n plan-shop --cluster facts.json
  said 'ServiceAccount plan-shop/labelled would be refused, by rule "tier"' "the API server refuses it" "a valid label must"
  jq '.metadata.name = "fatcs"' facts.json >misspelt.json
  exits 0 plan -n plan-shop --cluster misspelt.json
  said "no selected object reads ConfigMap plan-shop/fatcs"
}

@test "a rule that only warns is planned as a warning, and one for new objects gets a note" {
  cat >warn.yaml <<'YAML'
rules:
  - {name: soon, mode: Warn, targetObjectRef: {apiVersion: v1, kind: ConfigMap, name: owned}, patch: "data: {a: b}"}
  - {name: once, operations: [CREATE], targetObjectRef: {apiVersion: v1, kind: ConfigMap}, patch: "data: {c: d}"}
YAML
  exits 0 plan -n plan-blog --settings warn.yaml
  said 'ConfigMap plan-blog/owned gets a warning, by rule "soon"' 'note: rule "once" does not run on updates'
}

@test "a plan writes nothing, names the rules, masks Secrets, and is the same for bare settings" {
  before=$(versions)
  exits 1 plan -A --settings "$FIXTURES/plan/new.yaml"
  said 'Deployment plan-shop/followed rolls out now, by rule "password"' "'***" \
    'ConfigMap plan-shop/reader changes now, by annotation' '+  value: south' \
    'StatefulSet plan-blog/db has its next Pods changed, by rule "pods-alone"' \
    'Deployment plan-blog/old has its next Pods refused, by rule "no-old-image"' \
    'ConfigMap plan-shop/keeper keeps what was added, by rule "removed"'
  not_said hunter2
  not_said "has not checked"
  exits 1 plan -n plan-shop --settings "$FIXTURES/plan/new.yaml" -o markdown
  said "| namespace | refused | rolls out now | changes now |" "| plan-shop | 1 | 1 | 2 |"
  not_said hunter2
  exits 1 plan deployment/followed -n plan-shop --settings "$FIXTURES/plan/new.yaml" --show-secrets
  said hunter2 "1 object: 1 affected"
  exits 1 plan --source secret/plan-shop/login --settings "$FIXTURES/plan/new.yaml"
  said plan-shop/followed "1 object: 1 affected"

  plan --settings "$FIXTURES/plan/new.yaml"
  bare=$(jq '.namespaces | with_entries(select(.key | startswith("plan-")))' plan.out)
  "$INLAY" manifest reader.json --settings "$FIXTURES/plan/new.yaml" >next.yaml
  plan --settings next.yaml
  agree "$bare" "$(jq '.namespaces | with_entries(select(.key | startswith("plan-")))' plan.out)"
  agree "$before" "$(versions)"
}

@test "the controller changes and rolls out just what was planned for now" {
  state >before.state
  pods >before.pods
  install new
  start_controller one
  eventually has_changed_as_planned before.state changesNow rollsOutNow
  agree "$(planned rollsOutNow)" "$(changed before.state .spec.template)"
  stop one
}

@test "new Pods change or are refused as planned" {
  kubectl -n plan-blog delete job first
  kubectl -n plan-blog delete pods --all
  kubectl -n plan-blog create job second --from cronjob/nightly
  eventually has_pods db nightly web
  agree "$(planned nextPodsChange | sed -n 's|^plan-blog/.*/||p' | sort)" \
    "$(pods | jq -r --slurpfile old before.pods 'to_entries[] | select(.value != $old[0][.key]) | .key')"
  are_refused_as_planned() {
    agree "$(planned podsRefused)" "$(kubectl -n plan-blog get replicasets -o json | jq -r '.items[]
      | select(any(.status.conditions[]?; .reason == "FailedCreate")) | "plan-blog/Deployment/\(.metadata.labels.app)"')"
  }
  eventually are_refused_as_planned
}

@test "a write of every object changes, rolls out, is refused and leaves things as planned" {
  state >between.state
  refusals=$(for object in $(jq -r 'keys[]' between.state); do
    as admin -n "${object%%/*}" patch "${object#*/}" --type merge -p '{}' >/dev/null || echo "$object"
  done)
  agree "$(planned refused)" "$(sort <<<"$refusals")"
  has_changed_as_planned between.state changesAtNextWrite rollsOutAtNextWrite
  agree "$(planned rollsOutAtNextWrite)" "$(changed between.state .spec.template)"
  agree "$(planned keepsLeftovers)" plan-shop/ConfigMap/keeper
  holds plan-shop configmap/keeper .data.added "by the old rule"
}

@test "a label that a namespace is yet to get is planned as it then turns out" {
  kubectl -n plan-blog delete deployment broken old
  kubectl label namespace plan-blog proxy=on --dry-run=client -o json >namespace.json
  plan --cluster namespace.json
  state >unlabelled.state
  kubectl label namespace plan-blog proxy=on
  start_controller one
  eventually has_changed_as_planned unlabelled.state changesNow rollsOutNow
}

@test "what the caller may not read is not planned as unchanged" {
  grant planner plan-shop get,list,patch deployments
  grant planner '*' list clusteradmissionpolicies
  kubectl config view --raw -o json | jq '.users[0].user.as = "planner"' >planner.kubeconfig
  exits 1 plan deployment/followed -n plan-shop --settings installed.yaml --kubeconfig planner.kubeconfig
  said "could not be planned" "you may not get the Secret"
}
