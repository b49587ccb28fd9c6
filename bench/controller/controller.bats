#!/usr/bin/env bats
# Measures the controller on many targets of one source: `make bench-controller`.

load ../../cluster-tests/helpers
load ../../cluster-tests/controller

NS=bench
TARGETS=${TARGETS:-10000}
TESTHOST=${MEASURED_TESTHOST:-$TESTHOST}
IDLE_SECONDS=60
PATIENCE_SECONDS=1800

requests() { python3 "$BATS_TEST_DIRNAME/requests.py" "$1" "$NS" "$TARGETS"; }

# rotate VALUE changes the source, and prints when that was done.
rotate() {
  kubectl -n "$NS" patch secret source -p "{\"stringData\": {\"key\": \"$1\"}}" >&2
  date +%s.%N
}

# time_of_write head|tail prints when the controller made its first or last write.
time_of_write() { date +%s.%N -d "$(jq -r 'select(.message == "refreshed").timestamp' one.log | "$1" -n 1)"; }

rounded() { jq -n "$1 | . * 10 | round / 10"; }

# The API server's count of the requests of service accounts: the controller's and the policy server's.
served() {
  kubectl get --raw /metrics | awk '/^apiserver_flowcontrol_dispatched_requests_total.*"service-accounts"/ { print $2 }'
}

# has_rested WRITES asks seldom, so that it takes no time from what is measured.
has_rested() {
  sleep 5
  metric_is one followed_objects -eq "$TARGETS" && metric_is one writes_total -eq "$1" && metric_is one stale_objects -eq 0
}

has_stopped_checking() {
  local checks
  checks=$(metric one checks_total)
  has_rested 0 && sleep 5 && metric_is one checks_total -eq "$checks"
}

all_have_value() { holds "$NS" configmaps '[.items[].data.value | @base64d] | unique' "[\"$1\"]"; }

teardown() {
  stop_controller one
  uninstall_policies
}

@test "the controller on $TARGETS targets of one source" {
  cd "$BATS_FILE_TMPDIR"
  kubectl apply -f "$FIXTURES/policy-crd.yaml"
  namespace "$NS" inlay
  kubectl -n inlay create serviceaccount policy-server
  kubectl -n "$NS" create secret generic source --from-literal key=first
  requests create
  jq -n --arg namespace "$NS" --arg account "$CONTROLLER_ACCOUNT" '{
    controller: {serviceAccount: $account, receiptKey: "inlay/receipt-key"},
    rules: [{name: "copy", follow: true, targetObjectRef: {apiVersion: "v1", kind: "ConfigMap", $namespace},
      patch: "data: {value: {{ fromSecret \"\($namespace)\" \"source\" \"key\" }} }"}]}' >settings.json
  install_with_controller settings.json
  # The periodic pass would begin during a slow run.
  start_controller one --resync 86400
  eventually has_stopped_checking

  checks=$(metric one checks_total) before=$(served)
  sleep "$IDLE_SECONDS"
  echo "# idle for $IDLE_SECONDS s: $(($(served) - before)) requests, $(($(metric one checks_total) - checks)) checks," \
    "$(metric one writes_total) writes" >&3

  began=$(rotate second)
  eventually has_rested "$TARGETS"
  first=$(rounded "$(time_of_write head) - $began") converged=$(rounded "$(time_of_write tail) - $began")
  echo "# first write after $first s; converged in $converged s" >&3
  echo "# peak resident memory: $(awk '/VmHWM/ { print int($2 / 1024) }' "/proc/$(<one.pid)/status") MiB" >&3
  all_have_value second
  stop_controller one

  rotate third
  sleep 6
  began=$(date +%s.%N)
  requests refresh
  bare=$(rounded "$(date +%s.%N) - $began")
  all_have_value third
  echo "# a bare loop took $bare s; the ratio is $(rounded "$converged / $bare")" >&3
}
