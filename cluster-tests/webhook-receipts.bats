#!/usr/bin/env bats
# The webhooks that `inlay manifest` writes let a rule take back what it added, once, whatever has
# become of the labels that selected the object.

load helpers
load narrow

OWN='["example.com/own"]'
ADDED='["example.com/own","example.com/added"]'

setup_file() {
  cd "$BATS_FILE_TMPDIR"
  namespace receipts-apps receipts-left receipts-plain
  kubectl label namespace receipts-apps receipts-left receipts/tier=apps
  kubectl -n kubewarden create serviceaccount receipts
  inlay manifest "$FIXTURES/webhook-receipts.yaml" --name receipts --service-account kubewarden/receipts >installed.yaml
  install_policies --account kubewarden/receipts installed.yaml
}

setup() { cd "$BATS_FILE_TMPDIR"; }

teardown_file() { uninstall_policies; }

# manifest NAMESPACE NAME [LABELS]
manifest() {
  jq -n --arg namespace "$1" --arg name "$2" --argjson labels "${3:-null}" --argjson finalizers "$OWN" \
    '{apiVersion: "v1", kind: "ConfigMap", metadata: {$namespace, $name, $labels, $finalizers}, data: {a: "b"}}'
}

# agrees NAMESPACE NAME FILTER makes an update, and compares the result with a preview of it.
agrees() {
  local compared='[.data, .metadata.finalizers, .metadata.annotations]' previewed
  kubectl get namespace "$1" -o json >cluster.json
  kubectl -n "$1" get configmap "$2" -o json | tee stored.json | jq "$3" >sent.json
  previewed=$(inlay preview sent.json --old stored.json --cluster cluster.json --settings installed.yaml -o json)
  as admin replace -f sent.json
  holds "$1" "configmap/$2" "$compared" "$(jq -c "$compared" <<<"$previewed")"
}

@test "a rule runs once in each write, as in a preview" {
  manifest receipts-apps once | as admin apply --server-side -f -
  holds receipts-apps configmap/once .metadata.finalizers "$ADDED"
  agrees receipts-apps once '.data.a = "c"'
  manifest receipts-apps once | as admin apply --server-side --force-conflicts -f -
  holds receipts-apps configmap/once .metadata.finalizers "$ADDED"
}

@test "an addition goes when the namespace has lost its label, as in a preview" {
  manifest receipts-left left | as admin apply --server-side -f -
  holds receipts-left configmap/left .metadata.finalizers "$ADDED"
  kubectl label namespace receipts-left receipts/tier-
  agrees receipts-left left '.data.a = "c"'
  holds receipts-left configmap/left '[.metadata.finalizers, .metadata.annotations]' "[$OWN,null]"
}

@test "an addition goes after the object has lost its label, even if that write was not seen" {
  manifest receipts-plain own '{"receipts/proxy": "yes"}' | as admin create -f -
  kubectl -n receipts-plain label configmap own receipts/proxy- --as spared --as-group system:masters
  holds receipts-plain configmap/own .data.proxy proxy.example.com
  agrees receipts-plain own '.data.a = "c"'
  holds receipts-plain configmap/own .data '{"a":"c"}'
}

@test "a receipt that is written by hand is no way round a check" {
  create v1 ServiceAccount receipts-plain '{name: "robot", annotations: {"inlay/receipt": "{}"}}' '{}' --dry-run=none
  is_refused_by locked kubectl -n receipts-plain label serviceaccount robot a=b
}

@test "with the policy server stopped, only what has a receipt or matches a rule is stopped" {
  manifest receipts-plain bare | as admin create -f -
  manifest receipts-plain marked '{"receipts/proxy": "yes"}' | as admin create -f -
  kill "$(<"$BATS_SUITE_TMPDIR/server.pid")"
  eventually needs_the_server_for by-own-label kubectl -n receipts-plain label configmap marked receipts/proxy-
  needs_the_server_for by-namespace map receipts-apps '{name: "new"}'
  kubectl -n receipts-plain label configmap bare a=b
  kubectl -n receipts-left label configmap left a=b
  map receipts-plain '{name: "new"}'
}
