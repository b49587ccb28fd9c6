#!/usr/bin/env bats
# Lists that are read in part, under the RBAC that `inlay manifest` writes.

load helpers

setup_file() {
  namespace large
  kubectl -n large create serviceaccount policy-server
  "$INLAY" manifest "$FIXTURES/large-lists.yaml" --name large --service-account large/policy-server \
    >"$BATS_FILE_TMPDIR/policies.yaml"
  install_policies --account large/policy-server "$BATS_FILE_TMPDIR/policies.yaml"
  jq -n 'range(1; 3) | {
    apiVersion: "v1", kind: "Node", metadata: {name: "large-\(.)", labels: {large: "yes"}},
    spec: {podCIDR: "10.\(.).0.0/24"}, status: {addresses: [{type: "InternalIP", address: "10.0.0.\(.)"}]}
  }' | kubectl create -f -
}

teardown_file() {
  uninstall_policies
  kubectl delete nodes -l large
  kubectl -n large delete secrets --all --wait=false
}

@test "the named fields of listed Nodes are read, and any other is refused" {
  as admin -n large create configmap named-fields
  holds large configmap/named-fields .data.value '10.0.0.1;10.0.0.2;'
  refused as admin -n large create configmap other-field
  said "add spec to them"
}

@test "a selector picks two Secrets from a list that is too large to read" {
  jq -n 'range(30) | tostring | {
    apiVersion: "v1", kind: "Secret", metadata: {name: "s\(.)", labels: {index: .}},
    data: {index: @base64, padding: ("QUFB" * 250000)}
  }' | kubectl -n large create -f -
  as admin -n large create configmap selected
  holds large configmap/selected .data.value '11;7;'
}
