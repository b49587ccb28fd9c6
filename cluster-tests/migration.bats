#!/usr/bin/env bats
# The steps of docs/patch-operator.md, on the objects that patch-operator leaves behind.

load helpers
load manual

DEPLOYER=system:serviceaccount:legacy:deployer

setup_file() {
  start_without_inlay
  kubectl apply -f "$FIXTURES/migration/crd.yaml"
  eventually kubectl apply -f "$FIXTURES/migration/cluster.yaml"
  # The manifest is applied, and then given the value that the operator's webhook would inject.
  eventually as "$DEPLOYER" apply -f "$FIXTURES/migration/manifests"
  kubectl -n legacy patch configmap app --field-manager kubectl-client-side-apply \
    -p '{"data": {"region": "eu-west-1"}}'
}

teardown_file() {
  remove_inlay
  kubectl delete namespace legacy patch-operator --wait=false
}

regions_are() {
  holds legacy configmap/app .data.region "$1"
  holds legacy serviceaccount/builder .metadata.labels.region "$1"
}

has_receipt() {
  holds legacy configmap/app ".metadata.annotations | has(\"$PATCH-receipt\")" "$1"
}

@test "no step loses a value, and afterwards Inlay does what the operator did" {
  cd "$BATS_FILE_TMPDIR"
  cp -R "$FIXTURES/migration/manifests" .
  open_page docs/patch-operator.md

  follow_until '4. Give the existing objects a receipt'
  regions_are eu-west-1
  has_receipt false
  follow_until '5. Resume'
  regions_are eu-west-1
  has_receipt true
  follow_to_end
  regions_are eu-west-1

  as "$DEPLOYER" -n legacy label serviceaccount builder --overwrite region=elsewhere
  regions_are eu-west-1
  kubectl -n legacy patch configmap facts -p '{"data": {"region": "eu-west-2"}}'
  run_command 'inlay refresh --source configmap/legacy/facts -n legacy' ''
  regions_are eu-west-2
}
