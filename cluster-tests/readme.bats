#!/usr/bin/env bats
# The README's MachineSet, under the RBAC that the README's command writes.

load helpers

EXAMPLE=$ROOT/examples/machineset

setup_file() {
  kubectl apply -f "$FIXTURES/openshift-crds.yaml"
  eventually kubectl apply -f "$EXAMPLE/infrastructure.yaml"
  eventually kubectl get machinesets
  kubectl get namespace openshift-machine-api || namespace openshift-machine-api
  kubectl -n kubewarden create serviceaccount readme
  "$INLAY" manifest "$EXAMPLE" --settings "$EXAMPLE/settings.yaml" --name readme \
    --service-account kubewarden/readme >"$BATS_FILE_TMPDIR/install.yaml"
  install_policies --account kubewarden/readme "$BATS_FILE_TMPDIR/install.yaml"
}

teardown_file() {
  uninstall_policies
  kubectl delete --ignore-not-found -f "$EXAMPLE/machineset.yaml"
}

@test "it is stored with no token left, and a second apply changes nothing" {
  for flag in --server-side=false --server-side; do
    kubectl delete --ignore-not-found -f "$EXAMPLE/machineset.yaml"
    as admin apply "$flag" -f "$EXAMPLE/machineset.yaml"
    output=$(kubectl get -f "$EXAMPLE/machineset.yaml" -o json | jq -c '[.metadata.labels, .spec]')
    said heron-7kq2x
    not_said __
    as admin apply "$flag" -f "$EXAMPLE/machineset.yaml"
    holds openshift-machine-api machineset/worker-a '[.metadata.labels, .spec]' "$output"
    holds openshift-machine-api machineset/worker-a .metadata.generation 1
  done
}
