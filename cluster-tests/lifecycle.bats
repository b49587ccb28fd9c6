#!/usr/bin/env bats
# An object through its life: edited by others, refreshed, copied and deleted.

load helpers

setup_file() {
  namespace life vault
  kubectl -n vault create configmap keys --from-literal value=for-administrators
  for user in alice bob; do
    grant "$user" life get,create,update,patch,delete configmaps
  done
  grant alice life get secrets
  create_config_map bob life older '{{ fromConfigMap "vault" "keys" "value" }}'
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

# Returns once the host's cache has let go of the old value.
rotate() {
  kubectl -n life patch secret "$name" -p '{"stringData": {"value": "second"}}'
  eventually renders second
}

try_template() { create_config_map alice life trial "$template" --dry-run=server "$@"; }

renders() { [[ $(try_template -o 'jsonpath={.data.value}') == "$1" ]]; }

@test "a colleague with no right to the source can label and edit the object" {
  as bob -n life label configmap "$name" owner=bob
  set_key bob note hello
  holds life "configmap/$name" '[.metadata.labels.owner, .data.note, .data.value]' \
    '["bob","hello","first"]'
}

@test "that colleague can neither undo the patch nor point it elsewhere" {
  refused set_key bob value PLACEHOLDER
  said bob secrets
  refused as bob -n life annotate --overwrite configmap "$name" "$PATCH=data: {copy: \"$template\"}"
  said bob secrets
  holds life "configmap/$name" .data '{"value":"first"}'
}

@test "an administrator's update does not lend its rights to a planted template" {
  create_config_map bob life planted \
    '{{ if .data.approved }}{{ fromConfigMap "vault" "keys" "value" }}{{ else }}waiting{{ end }}'
  name=planted
  set_key admin approved yes
  has_value planted waiting
  run refresh admin planted
  said Warning
  has_value planted waiting
  refused set_key admin value PLACEHOLDER
  has_value planted waiting
}

@test "an administrator's label does not run a template that is older than the policy" {
  as admin -n life label configmap older seen=yes
  has_value older PLACEHOLDER
}

@test "a rotated source arrives on refresh, and not before" {
  rotate
  as bob -n life label configmap "$name" owner=bob
  has_value "$name" first
  run refresh bob "$name"
  said Warning
  has_value "$name" first
  refresh alice "$name"
  has_value "$name" second
}

# This policy, like those of the first release, is not sent the request that removes the patch.
@test "a receipt that has outlived its patch makes no copy of the manifest" {
  config_map life "$name" "$template" | as alice apply -f -
  config_map life "$name" "$template" | jq 'del(.metadata.annotations)' | as alice apply -f -
  has_value "$name" PLACEHOLDER
  config_map life "$name" "$template" | as alice apply -f -
  has_value "$name" first
}

@test "a copy keeps its values" {
  rotate
  for user in bob admin; do
    run as "$user" create -f - < <(kubectl -n life get configmap "$name" -o json |
      jq --arg name "copy-by-$user" '.metadata |= {$name, namespace, annotations}')
    said Warning created
    has_value "copy-by-$user" first
  done
}

@test "an object whose source is gone can still be updated and deleted" {
  kubectl -n life delete secret "$name"
  eventually refused try_template
  as alice -n life patch configmap "$name" -p '{"metadata": {"finalizers": ["example.com/hold"]}}'
  has_value "$name" first
  as alice -n life delete configmap "$name" --wait=false
  as alice -n life patch configmap "$name" -p '{"metadata": {"finalizers": null}}'
  run kubectl -n life get configmap "$name"
  said NotFound
}
