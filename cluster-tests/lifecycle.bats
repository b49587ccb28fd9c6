#!/usr/bin/env bats
# An object through its life: edited by others, refreshed, copied and deleted.

load helpers

setup_file() {
  namespace life
  for user in alice bob; do
    grant "$user" life get,create,update,patch,delete configmaps
  done
  grant alice life get secrets
  share life life get secrets
  install_annotations
}

teardown_file() { uninstall_policies; }

# Each test has a Secret and a ConfigMap filled from it, both called $name. Only alice reads Secrets.
setup() {
  name=object-$BATS_TEST_NUMBER
  template="{{ fromSecret \"life\" \"$name\" \"value\" | b64dec }}"
  kubectl -n life create secret generic "$name" --from-literal value=first
  create_config_map alice life "$name" "$template"
  has_value "$name" first
}

has_value() { holds life "configmap/$1" .data.value "$2"; }

set_key() { as "$1" -n life patch configmap "$name" -p "{\"data\": {\"$2\": \"$3\"}}"; }

refresh() { as "$1" -n life annotate --overwrite configmap "$2" "$PATCH-refresh=$RANDOM"; }

rotate() { kubectl -n life patch secret "$name" -p '{"stringData": {"value": "second"}}'; }

@test "a colleague with no right to the source can label and edit the object" {
  as bob -n life label configmap "$name" owner=bob
  set_key bob note hello
  holds life "configmap/$name" '[.metadata.labels.owner, .data.note, .data.value]' \
    '["bob","hello","first"]'
}

@test "that colleague can neither undo the patch nor point it elsewhere" {
  set_key bob value PLACEHOLDER
  refused as bob -n life annotate --overwrite configmap "$name" "$PATCH=data: {copy: \"$template\"}"
  said bob secrets
  holds life "configmap/$name" .data '{"value":"first"}'
}

@test "a rotated source arrives at anyone's next write" {
  rotate
  has_value "$name" first
  refresh bob "$name"
  has_value "$name" second
}

# This policy is not sent the request that removes the patch.
@test "a receipt that has outlived its patch does not keep the manifest from being patched" {
  config_map life "$name" "$template" | as alice apply -f -
  config_map life "$name" "$template" | jq 'del(.metadata.annotations)' | as alice apply -f -
  has_value "$name" PLACEHOLDER
  config_map life "$name" "$template" | as alice apply -f -
  has_value "$name" first
}

@test "a restore is patched, or keeps its values with a warning" {
  rotate
  restore() {
    kubectl -n life get configmap "$name" -o json |
      jq --arg name "copy-by-$1" '.metadata |= {$name, namespace, annotations}' | as "$1" create -f -
  }
  run restore bob
  said Warning created
  has_value copy-by-bob first
  restore alice
  has_value copy-by-alice second
}

@test "a manifest that is sent again during a deletion reads nothing" {
  as alice -n life patch configmap "$name" -p '{"metadata": {"finalizers": ["example.com/hold"]}}'
  as alice -n life delete configmap "$name" --wait=false
  rotate
  run as alice apply -f - < <(config_map life "$name" "$template")
  said Warning "being deleted"
}

@test "an object whose source is gone can still be updated and deleted" {
  kubectl -n life delete secret "$name"
  refused set_key alice value PLACEHOLDER
  as alice -n life patch configmap "$name" -p '{"metadata": {"finalizers": ["example.com/hold"]}}'
  has_value "$name" first
  as alice -n life delete configmap "$name" --wait=false
  as alice -n life patch configmap "$name" -p '{"metadata": {"finalizers": null}}'
  run kubectl -n life get configmap "$name"
  said NotFound
}
