#!/usr/bin/env bats
# examples/fleet through the real Kustomize and Helm, and then docs/operations.md on that cluster.
# Each test goes on from the one before.

load helpers
load manual

STORE=system:serviceaccount:store:deployer
BLOG=system:serviceaccount:blog:deployer

setup_file() {
  cp -R "$ROOT/examples/fleet" "$BATS_FILE_TMPDIR/fleet"
  export HELM_CACHE_HOME=$BATS_FILE_TMPDIR/helm HELM_CONFIG_HOME=$BATS_FILE_TMPDIR/helm
  start_without_inlay
}

setup() { cd "$BATS_FILE_TMPDIR/fleet"; }

teardown_file() {
  remove_inlay
  kubectl delete namespace store blog shared --wait=false
}

apply_store() { kustomize build apps/store | as "$STORE" apply --server-side -f -; }

helm_blog() { helm "$@" --namespace blog --kube-as-user "$BLOG"; }

env_is() {
  holds "$1" "deployment/$1" '.spec.template.spec.containers[0].env | from_entries | to_entries | sort_by(.key) | map(.value)' "$2"
}

blog_is_filled() {
  holds blog configmap/blog .data.url https://blog.heron.example.com
  holds blog deployment/blog '.spec.template.spec.containers[0].args' '["--bucket=blog-media-eu-west-1"]'
  env_is blog '["eu-west-1"]'
}

@test "the fleet's README works as it is written, for tenants who may not read the facts" {
  open_page examples/fleet/README.md
  follow_to_end
  holds store ingress/store '.spec.tls[0].hosts' '["store.heron.example.com"]'
  env_is store '["https://store.heron.example.com","eu-west-1"]'
  blog_is_filled
  run kubectl --as "$STORE" -n shared get configmap facts
  said Forbidden
}

@test "Kustomize: the same apply again shows no drift and rolls nothing out" {
  kustomize build apps/store | kubectl diff --server-side --as "$STORE" -f -
  apply_store
  holds store ingress/store .metadata.generation 1
  holds store replicasets '.items | length' 1
}

@test "Helm: an upgrade and a rollback keep the values, server-side and client-side" {
  for server_side in true false; do
    helm_blog upgrade blog charts/blog --server-side="$server_side" --set "image=blog:$server_side"
    blog_is_filled
    holds blog deployment/blog '.spec.template.spec.containers[0].image' "blog:$server_side"
    helm_blog rollback blog --server-side="$server_side"
    blog_is_filled
    holds blog deployment/blog '.spec.template.spec.containers[0].image' registry.example.com/blog:2.0
  done
}

@test "Helm runs a patch that is not escaped, and helm template finds nothing for its lookup" {
  mkdir -p bare/templates
  cp charts/blog/Chart.yaml bare
  echo 'patch: "region: {{ (lookup "v1" "ConfigMap" "shared" "facts").data.region }}"' >bare/templates/patch.yaml
  run helm template bare
  said 'nil pointer'
}

@test "kubectl: without a placeholder, only a server-side apply brings a changed source" {
  send() {
    config_map store "$1" '{{ fromConfigMap "shared" "facts" "zone" }}' | jq "$2" | as "$STORE" apply -f - "${@:3}"
  }
  kubectl -n shared patch configmap facts -p '{"data": {"zone": "old"}}'
  send with-placeholder .
  send without 'del(.data)'
  kubectl -n shared patch configmap facts -p '{"data": {"zone": "new"}}'
  send with-placeholder .
  holds store configmap/with-placeholder .data.value new

  run send without 'del(.data)'
  said unchanged
  holds store configmap/without .data.value old
  send without 'del(.data)' --server-side
  holds store configmap/without .data.value new
}

@test "the operations page works as it is written" {
  open_page docs/operations.md
  follow_until 'Alert on stale objects'
  kubectl -n store create configmap own --from-literal key=mine
  create_config_map "$STORE" store reader '{{ fromConfigMap "store" "own" "key" }}'
  holds store configmap/reader .data.value mine
  refused create_config_map "$BLOG" blog reader '{{ fromConfigMap "store" "own" "key" }}'

  follow_until 'An outage'
  holds blog configmap/blog .data.url https://blog.heron.example.net
  inlay refresh ingress/store -n store
  holds store ingress/store '.spec.rules[0].host' store.heron.example.net

  stop_server
  # The webhooks stay registered, and this file tells uninstall_policies so.
  touch "$BATS_SUITE_TMPDIR/server.pid"
  follow_to_end
  holds shared roles '.items | length' 0
  holds blog configmap/blog .data.url https://blog.heron.example.net
}

@test "a server-side apply or a refresh repairs what was stored while the policies were away" {
  config_map store meanwhile '{{ include "fleet.domain" . }}' >meanwhile.json
  as "$STORE" apply --server-side -f meanwhile.json
  config_map blog meanwhile '{{ include "fleet.domain" . }}' | as "$BLOG" apply -f -
  helm_blog upgrade blog charts/blog --server-side=true --force-conflicts
  holds blog configmap/blog .data.url PLACEHOLDER
  run_session '$ kubectl apply -f inlay.yaml' '$ inlay diff -n blog # exit code 1'
  apply_store
  holds store ingress/store '.spec.rules[0].host' store.heron.example.net
  as "$STORE" apply --server-side -f meanwhile.json
  holds store configmap/meanwhile .data.value heron.example.net
  inlay refresh --annotated -n blog
  holds blog configmap/meanwhile .data.value heron.example.net
  holds blog configmap/blog .data.url https://blog.heron.example.net
  holds blog deployment/blog '.spec.template.spec.containers[0].args' '["--bucket=blog-media-eu-west-1"]'
  inlay diff -n blog
}
