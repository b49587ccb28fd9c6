#!/usr/bin/env bats
# Measures the controller on many targets of one source: `make bench-controller`.

load ../../cluster-tests/helpers
load ../../cluster-tests/controller

NS=bench
QUIET=bench-quiet
TARGETS=${TARGETS:-10000}
TESTHOST=${MEASURED_TESTHOST:-$TESTHOST}
IDLE_SECONDS=${IDLE_SECONDS:-60}
PATIENCE_SECONDS=1800

requests() { python3 "$BATS_TEST_DIRNAME/requests.py" "$1" "$NS" "$TARGETS"; }

# rotate VALUE [NAMESPACE] changes a source, and prints when that was done.
rotate() {
  kubectl -n "${2:-$NS}" patch secret source -p "{\"stringData\": {\"key\": \"$1\"}}" >&2
  date +%s.%N
}

# last_write [NAMESPACE] prints when the controller last wrote there.
last_write() { date +%s.%N -d "$(grep " ${1:-$NS}/" one.log | jq -r 'select(.message == "refreshed").timestamp' | tail -n 1)"; }

# bystander_lag VALUE prints how long the other namespace's only reader takes to follow its source.
bystander_lag() {
  local began
  began=$(rotate "$1" "$QUIET")
  eventually holds "$QUIET" configmap/bystander '.data.value | @base64d' "$1"
  rounded "$(last_write "$QUIET") - $began"
}

rounded() { jq -n "$1 | . * 10 | round / 10"; }

# The API server's count of the requests of service accounts: the controller's and the policy server's.
served() {
  kubectl get --raw /metrics | awk '/^apiserver_flowcontrol_dispatched_requests_total.*"service-accounts"/ { print $2 }'
}

# has_rested WRITES asks seldom, so that it takes no time from what is measured.
has_rested() {
  sleep 5
  metric_is one followed_objects -eq $((TARGETS + 1)) && metric_is one writes_total -eq "$1" && metric_is one stale_objects -eq 0
}

has_stopped_checking() {
  local checks
  checks=$(metric one checks_total)
  sleep 5 && metric_is one followed_objects -gt "$TARGETS" && metric_is one stale_objects -eq 0 &&
    metric_is one checks_total -eq "$checks"
}

all_have_value() { holds "$NS" configmaps '[.items[].data.value | @base64d] | unique' "[\"$1\"]"; }

teardown() {
  remove_controller
}

@test "the controller on $TARGETS targets of one source" {
  cd "$BATS_FILE_TMPDIR"
  kubectl apply -f "$FIXTURES/policy-crd.yaml"
  namespace "$NS" "$QUIET"
  for namespace in "$NS" "$QUIET"; do
    kubectl -n "$namespace" create secret generic source --from-literal key=first
  done
  kubectl -n "$QUIET" create configmap bystander
  requests create
  jq -n --arg account "$CONTROLLER_ACCOUNT" '{
    controller: {serviceAccount: $account},
    rules: [$ARGS.positional[] | {name: ., follow: true, targetObjectRef: {apiVersion: "v1", kind: "ConfigMap", namespace: .},
      patch: "data: {value: {{ fromSecret \"\(.)\" \"source\" \"key\" }} }"}]}' --args "$NS" "$QUIET" >settings.json
  install_with_controller settings.json
  # The periodic pass would begin during a slow run.
  start_controller one --resync 86400
  eventually has_stopped_checking
  writes=$(metric one writes_total)

  checks=$(metric one checks_total) before=$(served)
  sleep "$IDLE_SECONDS"
  echo "# idle for $IDLE_SECONDS s: $(($(served) - before)) requests, $(($(metric one checks_total) - checks)) checks" >&3

  echo "# a single reader follows in $(bystander_lag alone) s" >&3

  began=$(rotate second)
  sleep 2
  echo "# a bystander follows in $(bystander_lag beside) s while they converge" >&3
  eventually has_rested $((writes + TARGETS + 2))
  converged=$(rounded "$(last_write) - $began")
  echo "# converged in $converged s, and confirmed after $(rounded "$(date +%s.%N) - $began") s" >&3
  all_have_value second

  checks=$(metric one checks_total)
  for number in $(seq 30); do
    kubectl -n "$NS" annotate secret source --overwrite "touched=$number"
    sleep 2
  done
  echo "# 30 touches of the source, 2 s apart: $(($(metric one checks_total) - checks)) checks;" \
    "a bystander follows in $(bystander_lag touched) s" >&3
  echo "# peak resident memory: $(awk '/VmHWM/ { print int($2 / 1024) }' "/proc/$(<one.pid)/status") MiB" >&3
  stop one

  rotate third
  began=$(date +%s.%N)
  requests refresh
  bare=$(rounded "$(date +%s.%N) - $began")
  all_have_value third
  echo "# a bare loop took $bare s; the ratio is $(rounded "$converged / $bare")" >&3
}
