#!/usr/bin/env bats
# Measures a rule with `create` on many namespaces: `make bench-controller`.

load ../../cluster-tests/helpers
load ../../cluster-tests/controller

NAMESPACES=${NAMESPACES:-2000}
TESTHOST=${MEASURED_TESTHOST:-$TESTHOST}
PATIENCE_SECONDS=1800

requests() { python3 "$BATS_TEST_DIRNAME/requests.py" "$1" tenant "$NAMESPACES"; }

# logged MESSAGE LINE prints the time of that line among those with the message, as sed numbers them.
logged() { date +%s.%N -d "$(grep "\"message\":\"$1\"" one.log | sed -n "$2p" | jq -r .timestamp)"; }

has_created() { sleep 2 && (($(grep -c '"message":"created"' one.log) == $1)); }

rounded() { jq -n "$1 | . * 100 | round / 100"; }

teardown() {
  remove_controller
  kubectl delete validatingadmissionpolicies,validatingadmissionpolicybindings followed-account
}

@test "a rule creates its object in $NAMESPACES namespaces" {
  cd "$BATS_FILE_TMPDIR"
  kubectl apply -f "$FIXTURES/policy-crd.yaml"
  namespace bench-sources
  kubectl -n bench-sources create secret generic source --from-literal key=first
  requests namespaces
  # The bare loop's objects go through a rule that differs only in `create`.
  jq -n --arg account "$CONTROLLER_ACCOUNT" '{
    controller: {serviceAccount: $account},
    rules: [("copy", "bare") | {name: ., create: (. == "copy"), targetObjectRef: {apiVersion: "v1", kind: "ConfigMap", name: .},
      namespaceSelector: {matchLabels: {bench: "tenant"}},
      patch: "data: {value: {{ fromSecret \"bench-sources\" \"source\" \"key\" }} }"}]}' >settings.json
  install_with_controller settings.json
  eventually kubectl -n "tenant-$((NAMESPACES - 1))" get serviceaccount default

  began=$(date +%s.%N)
  requests copies
  bare=$(rounded "$(date +%s.%N) - $began")

  start_controller one --resync 86400
  eventually has_created "$NAMESPACES"
  took=$(rounded "$(logged created '$') - $(logged leading 1)")
  echo "# created in $took s; a bare loop took $bare s; the ratio is $(rounded "$took / $bare")" >&3
  eventually metric_is one stale_objects -eq 0
  [[ $(kubectl get configmaps -A -o json | jq '[.items[] | select(.data.value == "Zmlyc3Q=" and (.metadata.namespace | startswith("tenant-")))] | length') == $((2 * NAMESPACES)) ]]

  kubectl create -f - <<<'{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "one-more", "labels": {"bench": "tenant"}}}'
  began=$(date +%s.%N)
  eventually has_created $((NAMESPACES + 1))
  echo "# one more namespace has it after $(rounded "$(logged created '$') - $began") s" >&3
  echo "# peak resident memory: $(awk '/VmHWM/ { print int($2 / 1024) }' "/proc/$(<one.pid)/status") MiB" >&3
}
