#!/usr/bin/env bats
# The controller under load, judged by counts and by order. `make bench-controller` measures times.

load helpers
load controller

BUSY=load-busy
QUIET=load-quiet
READERS=300

# The API server's count of the requests of service accounts.
served() {
  kubectl get --raw /metrics | awk '/^apiserver_flowcontrol_dispatched_requests_total.*"service-accounts"/ { print $2 }'
}

# copy_rule NAMESPACE [NAME] prints a rule that copies the namespace's source into its ServiceAccounts.
copy_rule() {
  jq -n --arg namespace "$1" --arg name "${2:-}" '{name: "\($namespace)-copy\($name)", follow: true,
    targetObjectRef: {apiVersion: "v1", kind: "ServiceAccount", $namespace, $name},
    patch: "metadata: {annotations: {value: {{ fromConfigMap \"\($namespace)\" \"source\" \"key\" }} }}"}'
}

with_controller() { jq -s --arg account "$CONTROLLER_ACCOUNT" '{controller: {serviceAccount: $account}, rules: .}'; }

has_rested() { metric_is one followed_objects -gt "$1" && metric_is one stale_objects -eq 0; }

setup_file() {
  cd "$BATS_FILE_TMPDIR"
  kubectl apply -f "$FIXTURES/policy-crd.yaml"
  namespace "$BUSY" "$QUIET"
  set_key "$BUSY" source first
  set_key "$QUIET" source first
  jq -n --argjson count "$READERS" 'range($count) | {apiVersion: "v1", kind: "ServiceAccount", metadata: {name: "reader-\(.)"}}' |
    kubectl -n "$BUSY" create --validate=false -f - >/dev/null
  { copy_rule "$BUSY" && copy_rule "$QUIET"; } | with_controller >settings.yaml
  install_with_controller settings.yaml
}

setup() { cd "$BATS_FILE_TMPDIR"; }

teardown() { [[ -n ${BATS_TEST_COMPLETED:-} ]] || tail -n 20 one.log; }

teardown_file() { remove_controller; }

@test "a bystander's change passes another namespace's many readers" {
  start_controller one --qps 100
  eventually has_rested "$READERS"
  set_key "$BUSY" source second
  set_key "$QUIET" source second
  eventually holds "$BUSY" serviceaccounts '[.items[].metadata.annotations.value] | unique' '["second"]'
  later=$(jq -r 'select(.message == "refreshed").object' one.log | tac | sed "/$QUIET/q" | wc -l)
  ((later > READERS / 2)) || fail "only $later writes came after the bystander's"
  eventually has_rested "$READERS"
}

@test "touching a source does not have all of its readers checked each time" {
  checks=$(metric one checks_total) writes=$(metric one writes_total)
  for number in $(seq 6); do
    kubectl -n "$BUSY" annotate configmap source --overwrite "touched=$number"
    sleep 1
  done
  metric_is one checks_total -lt $((checks + READERS))
  metric_is one writes_total -eq "$writes"
  set_key "$BUSY" source third
  eventually holds "$BUSY" serviceaccounts '[.items[].metadata.annotations.value] | unique' '["third"]'
  stop one
}

@test "more named objects than sockets are all followed" {
  copy_rule "$QUIET" NAME | jq '. as $rule | range(550) | "-\(1000 + .)" as $number
    | $rule | .name = "copy\($number)" | .targetObjectRef.name = "named\($number)"' | with_controller >settings.yaml
  kubectl delete clusteradmissionpolicies --all
  install_with_controller settings.yaml
  (ulimit -n 512 && start_controller one)
  eventually metric_is one leader -eq 1
  eventually metric_is one blind_spots -eq 0
  polled=$(jq -r 'select(.message == "polling").scope' one.log | tail -n 1)
  kubectl -n "$QUIET" create serviceaccount "${polled##*/}"
  set_key "$QUIET" source fourth
  eventually holds "$QUIET" "serviceaccount/${polled##*/}" .metadata.annotations.value fourth
  output=$(<one.log)
  not_said "cannot"
  stop one
}

@test "forbidden watches stay within --qps, and fire the alert" {
  kubectl -n "$QUIET" delete rolebinding followed-controller
  start_controller one --qps 20
  eventually grep -q "cannot watch" one.log
  began=$SECONDS before=$(served)
  sleep 6
  requests=$(($(served) - before))
  ((requests <= 22 * (SECONDS - began + 2))) || fail "$requests requests"
  metric_is one stale_objects -ge 550
}
