#!/usr/bin/env bats
# The MachineSet of examples/machineset keeps its injected values however it is applied again,
# and follows its source, under what the README's `inlay manifest` writes.

load helpers

NS=openshift-machine-api
EXAMPLE=$ROOT/examples/machineset

setup_file() {
  kubectl apply -f "$FIXTURES/openshift-crds.yaml"
  eventually kubectl apply -f "$EXAMPLE/infrastructure.yaml"
  eventually kubectl get machinesets
  namespace "$NS"
  for user in gitops outsider; do
    grant "$user" "$NS" get,create,update,patch machinesets.machine.openshift.io
  done
  grant gitops '*' get infrastructures.config.openshift.io
  (cd "$ROOT" && "$INLAY" manifest examples/machineset --settings examples/machineset/settings.yaml) \
    >"$BATS_FILE_TMPDIR/inlay.yaml"
  install_policies "$BATS_FILE_TMPDIR/inlay.yaml"
}

teardown_file() { uninstall_policies; }

teardown() {
  kubectl -n "$NS" delete machinesets --all
  kubectl apply -f "$EXAMPLE/infrastructure.yaml"
}

send() { as "$@" -f "$EXAMPLE/machineset.yaml"; }

is_filled() {
  holds "$NS" machineset/worker-a \
    '.spec.selector.matchLabels["machine.openshift.io/cluster-api-cluster"]' heron-7kq2x
  holds "$NS" machineset/worker-a \
    '[.metadata.labels, .spec | .. | strings | select(test("__"))]' '[]'
}

@test "created client-side, then applied again client-side and server-side" {
  send gitops apply
  is_filled
  send gitops apply
  is_filled
  # The client-side manager owns the injected values, so the first server-side apply must force.
  send gitops apply --server-side --force-conflicts
  is_filled
  send gitops apply --server-side
  is_filled
  holds "$NS" machineset/worker-a .metadata.generation 1
}

@test "created server-side, then applied again and replaced" {
  send gitops apply --server-side
  is_filled
  send gitops apply --server-side
  is_filled
  send gitops replace
  is_filled
  holds "$NS" machineset/worker-a .metadata.generation 1
}

@test "as a strategic merge patch, which reads the CRD" {
  grep -v "$PATCH-type" "$ROOT/test_data/machineset-merge.yaml" >"$BATS_TEST_TMPDIR/strategic.yaml"
  for flag in --server-side --server-side --server-side=false; do
    as gitops apply "$flag" -f "$BATS_TEST_TMPDIR/strategic.yaml"
    is_filled
  done
  holds "$NS" machineset/worker-a .metadata.generation 1
}

@test "applied again by one who may not read the Infrastructure, unless they change the patch" {
  send gitops apply
  send outsider apply
  is_filled
  sed 's/}}a$/}}b/' "$EXAMPLE/machineset.yaml" >"$BATS_TEST_TMPDIR/changed.yaml"
  refused as outsider apply -f "$BATS_TEST_TMPDIR/changed.yaml"
  said outsider infrastructures
  is_filled
}

move_to() {
  kubectl patch infrastructure cluster --type merge -p "{\"status\": {\"platformStatus\": {\"aws\": {\"region\": \"$1\"}}}}"
}

is_in() {
  holds "$NS" machineset/worker-a .spec.template.spec.providerSpec.value.placement \
    "{\"availabilityZone\":\"$1a\",\"region\":\"$1\"}"
}

@test "a changed source arrives with a refresh, with any other write, and with an apply" {
  send gitops apply --server-side
  move_to eu-west-2
  "$INLAY" refresh machinesets -n "$NS"
  is_in eu-west-2
  move_to eu-west-3
  as outsider -n "$NS" label machineset worker-a a=b
  is_in eu-west-3
  move_to eu-west-4
  send gitops apply --server-side
  is_in eu-west-4
  run "$INLAY" explain machineset/worker-a -n "$NS" --field spec.template.spec.providerSpec.value.placement.region
  said "is set by annotation $PATCH"
}

@test "a namespace or a kind that manifest never saw is refused until the printed commands share the source" {
  namespace other-machines
  config_map other-machines unseen \
    '{{ (lookup `config.openshift.io/v1` `Infrastructure` `` `cluster`).status.infrastructureName }}' >"$BATS_TEST_TMPDIR/unseen.json"
  refused as admin create -f "$BATS_TEST_TMPDIR/unseen.json"
  grep -oE 'kubectl create clusterrole[^`;&]*--(resource-name|user)=[a-z:-]*' <<<"$output" | bash -e
  eventually as admin create -f "$BATS_TEST_TMPDIR/unseen.json"
  holds other-machines configmap/unseen .data.value heron-7kq2x
}

@test "not created by one who may not read the Infrastructure" {
  refused send outsider apply
  said outsider infrastructures
}

# reverted [FILTER] prints the manifest without its patch.
reverted() {
  kubectl patch --local -f "$EXAMPLE/machineset.yaml" --type merge -p '{}' -o json |
    jq "del(.metadata.annotations) | ${1:-.}"
}

@test "applied, reverted and applied again, client-side and server-side" {
  local flag
  for flag in --server-side=false --server-side; do
    send gitops apply "$flag"
    is_filled
    # The selector is immutable and a token is no valid label, so a revert must spell the name out.
    run as gitops apply "$flag" -f - < <(reverted)
    said "selector is immutable"
    is_filled
    reverted 'walk(if . == "__CLUSTER_ID__" then "heron-7kq2x" else . end)' | as gitops apply "$flag" -f -
    holds "$NS" machineset/worker-a \
      "[.spec.template.spec.providerSpec.value.placement.region, .metadata.annotations[\"$PATCH-receipt\"]]" '["__REGION__",null]'
    send gitops apply "$flag"
    is_filled
    kubectl -n "$NS" delete machineset worker-a
  done
}

@test "a token that is sent later is replaced" {
  local label='{"spec": {"template": {"spec": {"metadata": {"labels": {"__CLUSTER_ID__/zone": "__ZONE__"}}}}}}'
  send gitops apply
  as outsider -n "$NS" patch machineset worker-a --type merge -p "$label"
  holds "$NS" machineset/worker-a '.spec.template.spec.metadata.labels["heron-7kq2x/zone"]' eu-west-1a
}
