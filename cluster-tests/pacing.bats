#!/usr/bin/env bats
# Workloads take turns at rolling out. Kubernetes' own controllers run, and the tests stand in for
# the kubelet. Each test goes on from the one before.

load helpers
load controller
load exits

NS=paced
BY_HAND=paced-by-hand

# workload NAMESPACE NAME REPLICAS creates a Deployment that takes its environment from a ConfigMap.
workload() {
  kubectl -n "$1" create deployment "$2" --image web --replicas "$3" --dry-run=client -o json |
    jq '.spec.template.spec.containers[0].envFrom = [{configMapRef: {name: "config"}}]' | kubectl create -f -
}

# become_available NAMESPACE NAME... makes the Deployments' Pods ready until they have rolled out.
become_available() {
  local name
  for name in "${@:2}"; do
    eventually start_pods "$1" "$name"
  done
}

start_pods() {
  ready_pods "$@"
  [[ $(kubectl -n "$1" rollout status "deployment/$2" --watch=false) == *"successfully rolled out"* ]]
}

ready_pods() {
  local pod
  for pod in $(kubectl -n "$1" get pods -l "app=$2" --field-selector status.phase=Pending -o name); do
    kubectl -n "$1" patch "$pod" --subresource status \
      -p '{"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}}'
  done
}

# miss_deadline NAMESPACE NAME has Kubernetes report the rollout under way as failed.
miss_deadline() {
  kubectl -n "$1" patch deployment "$2" -p '{"spec": {"progressDeadlineSeconds": 1}}'
  eventually holds "$1" "deployment/$2" 'any(.status.conditions[]; .reason == "ProgressDeadlineExceeded")' true
  kubectl -n "$1" patch deployment "$2" -p '{"spec": {"progressDeadlineSeconds": 600}}'
}

# those_with NAMESPACE FILTER prints the names of the Deployments whose pod template passes.
those_with() {
  kubectl -n "$1" get deployments -o json | jq -r "[.items[] | select(.spec.template | $2).metadata.name] | join(\" \")"
}

# The idle Deployment is never paced, so it shows the newest digest.
digest() { kubectl -n "$NS" get deployment idle -o json | jq -r '.spec.template.metadata.annotations["example.com/config"]'; }

digest_is_not() { [[ $(digest) != "$1" ]]; }

change() {
  local before
  before=$(digest)
  set_key "$NS" config "$1"
  eventually digest_is_not "$before"
}

# restarted prints the healthy Deployments that have the newest digest.
restarted() {
  those_with "$NS" ".metadata | .annotations[\"example.com/config\"] == \"$(digest)\" and (.labels.app | startswith(\"web\"))"
}

# stands ROLLING WAITING HELD compares the controller's gauges.
stands() { [[ "$(metric one rolling_workloads) $(metric one waiting_workloads) $(metric one held_workloads)" == "$*" ]]; }

count_is() { [[ $("${@:2}" | wc -w) == "$1" ]]; }

proxied() { those_with "$BY_HAND" 'any(.spec.containers[0].env[]?; .name == "HTTP_PROXY")'; }

setup_file() {
  cd "$BATS_FILE_TMPDIR"
  kubectl apply -f "$FIXTURES/policy-crd.yaml"
  namespace "$NS" "$BY_HAND" paced-kinds
  set_key "$NS" config first
  for name in web-1 web-2 web-3 web-4 sick; do workload "$NS" "$name" 1; done
  workload "$NS" idle 0
  for name in a b c sick; do workload "$BY_HAND" "$name" 1; done
  become_available "$NS" web-1 web-2 web-3 web-4
  become_available "$BY_HAND" a b c
  sed "s|namespace: shop|namespace: $NS|; s|inlay/controller|$CONTROLLER_ACCOUNT, maxRollouts: 2|" \
    "$ROOT/examples/restart-on-change/settings.yaml" >recipe.yaml
  install_with_controller recipe.yaml "$FIXTURES/pacing.yaml"
  start_controller one --lease-duration 3
}

setup() { cd "$BATS_FILE_TMPDIR"; }

teardown() { [[ -n ${BATS_TEST_COMPLETED:-} ]] || tail -n 15 ./*.log; }

teardown_file() {
  remove_controller
  kubectl -n inlay delete lease inlay-rollouts --ignore-not-found
  kubectl delete deployments --all -n "$NS"
  kubectl delete deployments --all -n "$BY_HAND"
  kubectl delete deployments,statefulsets,daemonsets --all -n paced-kinds
  kubectl delete node paced --ignore-not-found
}

@test "the restart recipe restarts nothing when it arrives, nor when a source's metadata changes" {
  eventually holds "$NS" deployments 'all(.items[]; .metadata.annotations["example.com/first-config"])' true
  eventually metric_is one stale_objects -eq 0
  checks=$(metric one checks_total)
  kubectl -n "$NS" label configmap config team=shop
  eventually metric_is one checks_total -ge $((checks + 6))
  eventually metric_is one stale_objects -eq 0
  holds "$NS" replicasets '.items | length' 6
}

@test "a change restarts two at a time, beside the idle and the unhealthy" {
  change second
  eventually stands 2 2 0
  eventually count_is 2 restarted
  eventually holds "$NS" deployment/sick '.spec.template.metadata.annotations["example.com/config"]' "$(digest)"
  become_available "$NS" "$(restarted | cut -d' ' -f1)"
  eventually stands 2 1 0
  eventually count_is 3 restarted
  become_available "$NS" $(restarted)
  eventually count_is 4 restarted
  become_available "$NS" $(restarted)
  eventually stands 0 0 0
}

@test "a failure holds the rest, also for the next controller" {
  change bad
  eventually count_is 2 restarted
  read -r broken other < <(restarted)
  miss_deadline "$NS" "$broken"
  eventually has_event "$NS" "$broken" RolloutHeld
  become_available "$NS" "$other"
  eventually stands 0 2 2
  stop one KILL
  start_controller one --lease-duration 3
  eventually stands 0 2 2
  count_is 2 restarted
  exits 1 status
  said "Deployment $NS/$broken failed to roll out" "ConfigMap $NS/config" "inlay resume"
  echo "$broken" >broken
}

@test "a changed source reaches the broken one first" {
  change still-bad
  eventually stands 2 2 0
  eventually count_is 2 restarted
  [[ $(restarted) == *"$(<broken)"* ]]
}

@test "an operator resumes a held change" {
  miss_deadline "$NS" "$(<broken)"
  eventually stands 1 2 2
  exits 2 resume deployment/idle -n "$NS"
  exits 0 resume "deployment/$(<broken)" -n "$NS"
  eventually stands 2 1 0
  eventually count_is 3 restarted
  run "$INLAY" status
  not_said "failed to roll out"
}

@test "refresh --rule takes turns, and stops at a failure" {
  exits 2 refresh --rule misspelt
  "$INLAY" refresh deployments --rule paced-proxy --max-rollouts 1 >refresh.log 2>&1 3>&- &
  eventually count_is 2 proxied
  [[ $(proxied) == "a sick" ]]
  become_available "$BY_HAND" a
  eventually count_is 3 proxied
  miss_deadline "$BY_HAND" b
  wait $! && fail "it ended well"
  output=$(<refresh.log)
  said "$BY_HAND/b was healthy" "$BY_HAND/c: held" "4 objects: 3 changed, 0 unchanged, 0 failed, 1 held"
  [[ $(proxied) == "a b sick" ]]
}

@test "refresh --wait ends once the last is available" {
  "$INLAY" refresh --rule paced-proxy --wait >refresh.log 2>&1 3>&- &
  eventually count_is 4 proxied
  become_available "$BY_HAND" b
  kill -0 $!
  become_available "$BY_HAND" c
  wait $!
}

# finish KIND/NAME makes the Pods of a StatefulSet or a DaemonSet in paced-kinds ready.
finish() {
  ready_pods paced-kinds "${1#*/}"
  [[ $(kubectl -n paced-kinds rollout status "$1" --watch=false) =~ complete|successfully ]]
}

renewed() { kubectl -n paced-kinds get "$1" -o json | jq -r '.items[] | select(.spec.template.metadata.annotations.value == "new") | "\(.kind)/\(.metadata.name)"'; }

@test "StatefulSets and DaemonSets take turns too, and a paused Deployment takes no place" {
  set_key paced-kinds config old
  kubectl create -f - <<<'{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "paced", "labels": {"paced": "yes"}}, "spec": {}}'
  kubectl patch node paced -p '{"spec": {"taints": null}}'
  for each in StatefulSet/a DaemonSet/b StatefulSet/c Deployment/paused; do
    kubectl -n paced-kinds create deployment "${each#*/}" --image web --dry-run=client -o json | jq --arg kind "${each%/*}" '
      .kind = $kind | del(.status, .spec.strategy, .spec.replicas) | .spec.template.spec.nodeSelector.paced = "yes"' |
      as admin create -f -
  done
  become_available paced-kinds paused
  kubectl -n paced-kinds rollout pause deployment/paused
  for each in statefulset/a daemonset/b statefulset/c; do eventually finish "$each"; done
  set_key paced-kinds config new

  "$INLAY" refresh --rule paced-kinds --max-rollouts 1 --wait >refresh.log 2>&1 3>&- &
  eventually count_is 1 renewed deployments
  for count in 1 2 3; do
    eventually count_is "$count" renewed statefulsets,daemonsets
    sleep 1
    count_is "$count" renewed statefulsets,daemonsets
    kill -0 $!
    for each in $(renewed statefulsets,daemonsets); do eventually finish "$each"; done
  done
  wait $!
}

@test "revert takes back a deleted rule in turns, and leaves generated values and edits" {
  exits 2 revert --rule paced-proxy
  said "still installed"
  stop one
  kubectl delete clusteradmissionpolicies --all
  install_with_controller recipe.yaml
  kubectl -n "$BY_HAND" set env deployment/sick NO_PROXY=edited OWN=own
  drawn=$(kubectl -n "$BY_HAND" get deployments -o json | jq -c '[.items[].metadata.annotations.drawn]')

  exits 0 revert deployments,replicasets --rule paced-proxy --dry-run
  said "$BY_HAND/a: would be reverted, with a rollout" "4 objects"
  count_is 4 proxied

  "$INLAY" revert --rule paced-proxy >revert.log 2>&1 3>&- &
  eventually count_is 1 proxied
  kill -0 $!
  become_available "$BY_HAND" a
  wait $!
  holds "$BY_HAND" deployments '[.items[].spec.template.spec.containers[0].env]' \
    '[null,null,null,[{"name":"NO_PROXY","value":"edited"},{"name":"OWN","value":"own"}]]'
  holds "$BY_HAND" deployments '[.items[].metadata | .labels.proxied // .annotations["inlay/receipt"]] | unique' '[null]'
  holds "$BY_HAND" deployments '[.items[].metadata.annotations.drawn | strings]' "$drawn"
  output=$(<revert.log)
  said "sick: an addition stays, since it has been edited"
}

@test "revert deletes what a rule created, but no claim and nothing that only has its label" {
  kubectl -n "$BY_HAND" create configmap own
  kubectl -n "$BY_HAND" label configmap own inlay/created-by=made
  exits 0 revert configmaps --rule made --dry-run
  said "$BY_HAND/made: would be deleted"
  holds "$BY_HAND" configmap/made .data.key value
  exits 0 revert configmaps --rule made
  holds "$BY_HAND" configmaps '[.items[].metadata.name]' '["own"]'
  exits 0 revert pvc --rule claim
  said "it stays as it is"
  holds "$BY_HAND" pvc/claim '[.metadata.deletionTimestamp, .spec.resources.requests.storage]' '[null,"1Gi"]'
}
