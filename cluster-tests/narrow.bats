#!/usr/bin/env bats
# The webhooks that `inlay manifest` writes are sent all that a rule is for, and nothing else.

load helpers
load narrow

pod() { create v1 Pod "$1" '{generateName: "p-"}' '{spec: {containers: [{name: "c", image: "c"}]}}'; }
change_pod() { kubectl -n narrow-proxy "$@" --dry-run=server; }
scaler() {
  create "autoscaling/$1" HorizontalPodAutoscaler narrow-plain "{name: \"$2\"}" \
    '{spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: "apps/v1", kind: "Deployment", name: "d"}}}'
}

# each_request CHECK calls CHECK RULE COMMAND... for many writes. RULE is - if no rule is for it.
each_request() {
  local locked='{name: "m", labels: {locked: "yes"}}'
  $1 one-map map narrow-plain '{name: "locked"}'
  $1 - map narrow-plain '{name: "other"}'
  $1 - map narrow-plain '{generateName: "locked"}'
  $1 - map narrow-proxy '{name: "locked"}'
  $1 labelled-maps map kube-system "$locked"
  $1 - map narrow-plain '{name: "m", labels: {locked: "no"}}'
  $1 - map narrow-plain '{name: "m", labels: {locked: "yes", spared: ""}}'
  $1 - map narrow-ca "$locked"
  $1 - map narrow-plain "$locked" --as "o'brien" --as-group system:masters
  $1 - map narrow-plain "$locked" --as ann --as-group system:masters --as-group narrow-spared
  $1 kept-secrets kubectl -n narrow-plain delete secret kept --dry-run=server
  $1 - kubectl -n narrow-plain delete secret loose --dry-run=server
  $1 - kubectl -n narrow-plain label secret kept a=b --dry-run=server
  $1 proxied-pods pod narrow-proxy
  $1 trusting-pods pod narrow-ca
  $1 proxied-pods pod narrow-both
  $1 - pod narrow-plain
  $1 - pod kube-system
  $1 proxied-pods change_pod set image pod/older older=other
  $1 proxied-pods change_pod patch pod older --subresource ephemeralcontainers \
    -p '{"spec": {"ephemeralContainers": [{"name": "debug", "image": "c"}]}}'
  $1 - change_pod label pod older a=b
  $1 - change_pod annotate pod older a=b
  $1 - change_pod set image pod/older older=other --as system:node:a --as-group system:masters
  $1 labelled-maps kubectl -n narrow-plain patch configmap labelled --dry-run=server \
    -p '{"metadata": {"labels": null}, "data": {"a": "b"}}'
  $1 accounts-by-namespace-name create v1 ServiceAccount narrow-proxy '{name: "robot"}' '{}'
  $1 - create v1 ServiceAccount narrow-plain '{name: "robot"}' '{}'
  $1 labelled-namespaces create v1 Namespace '' '{name: "narrow-new", labels: {"narrow/locked": "yes"}}' '{}'
  $1 - create v1 Namespace '' '{name: "narrow-new"}' '{}'
  $1 one-node create v1 Node '' '{name: "locked"}' '{}'
  $1 - create v1 Node '' '{name: "joining"}' '{}'
  for version in v1 v2; do
    $1 new-scalers scaler "$version" new
    $1 old-scalers scaler "$version" old
    $1 - scaler "$version" other
  done
}

setup_file() {
  cd "$BATS_FILE_TMPDIR"
  namespace narrow-plain narrow-proxy narrow-ca narrow-both
  kubectl label namespace narrow-proxy narrow-both narrow/proxy=yes
  kubectl label namespace narrow-ca narrow-both narrow/ca=yes
  for name in narrow-plain narrow-proxy narrow-ca narrow-both kube-system; do
    eventually kubectl -n "$name" get serviceaccount default
  done
  kubectl -n narrow-proxy run older --image c
  map narrow-plain '{name: "labelled", labels: {locked: "yes"}}' --dry-run=none
  kubectl -n narrow-plain create secret generic loose
  kubectl -n narrow-plain create secret generic kept
  kubectl -n narrow-plain annotate secret kept "example.com/keep=it's \\ é"
  config_map narrow-plain annotated text | tee annotated.json | kubectl create -f -
  kubectl -n kubewarden create serviceaccount narrow
  inlay manifest annotated.json "$FIXTURES/narrow-rules.yaml" \
    --name narrow --service-account kubewarden/narrow >installed.yaml
  install_policies --account kubewarden/narrow installed.yaml
}

teardown_file() { uninstall_policies; }

@test "each rule is sent what it is for, in whichever version that is written" {
  each_request is_refused_by
}

@test "RBAC in files gives the answers that the API server gives" {
  local roles=$ROOT/test_data/rbac/roles.yaml user group expected
  cd "$BATS_FILE_TMPDIR"
  sed 's/namespace: shop/namespace: narrow-plain/; s/namespace: bank/namespace: narrow-ca/' "$roles" >roles.yaml
  kubectl apply -f roles.yaml
  eventually kubectl auth can-i get configmaps -n narrow-plain --as ann --as-group shop-team
  config_map narrow-plain reader '{{ lookup "v1" "ConfigMap" "narrow-plain" "facts" | len }}' >reader.json
  for user in ann almost auditor system:serviceaccount:narrow-{plain,ca}:deployer; do
    for group in shop-team bank-team; do
      run kubectl auth can-i get configmap/facts -n narrow-plain --as "$user" --as-group "$group"
      expected=$status
      run inlay preview reader.json --rbac roles.yaml --as "$user" --as-group "$group"
      [[ $status == "$expected" ]] || fail "$user in $group: exit code $status, not $expected: $output"
    done
  done
}

@test "with the policy server stopped, whatever no rule is for can still be written" {
  kill "$(<"$BATS_SUITE_TMPDIR/server.pid")"
  eventually needs_the_server_for one-map map narrow-plain '{name: "locked"}'
  each_request needs_the_server_for
}

@test "the annotations policy is also sent a removed patch, and a receipt alone" {
  needs_the_server_for annotations kubectl -n narrow-plain annotate configmap annotated "$PATCH-"
  needs_the_server_for annotations map narrow-plain "{name: \"m\", annotations: {\"$PATCH-receipt\": \"{}\"}}"
}
