#!/usr/bin/env bats
# Whoever writes an object, its patch runs and reads no more than its namespace was given.

load helpers

PLANTED='{{ fromConfigMap "vault" "keys" "value" }}'
FACTS='{{ fromConfigMap "given" "facts" "value" }}'

setup_file() {
  namespace bound vault given
  kubectl -n vault create configmap keys --from-literal value=for-administrators
  kubectl -n given create configmap facts --from-literal value=first
  grant tenant bound get,list,create,update,patch,delete configmaps,serviceaccounts
  grant tenant given get configmaps
  grant deputy '*' get,create,update,patch configmaps
  share bound given get configmaps

  # These are written while there is no policy.
  create_config_map tenant bound planted "$PLANTED"
  config_map bound outage "$FACTS" | as tenant apply --server-side -f -
  config_map bound migrated "$FACTS" | jq '.data.value = "first"' | as tenant create -f -

  "$INLAY" manifest "$FIXTURES/shares.yaml" --no-shares --grant v1/ConfigMap >"$BATS_FILE_TMPDIR/install.yaml"
  install_policies "$BATS_FILE_TMPDIR/install.yaml"
}

teardown_file() { uninstall_policies; }

has_value() { holds bound "configmap/$1" .data.value "$2"; }

# exported NAME NEW-NAME prints the ConfigMap as a backup holds it.
exported() {
  kubectl -n bound get configmap "$1" -o json | jq --arg name "$2" '.metadata |= {$name, namespace, annotations}'
}

@test "a patch cannot write managedFields, and an administrator's label lends it nothing" {
  refused as tenant create -f - < <(config_map bound forger '' | jq --arg key "$PATCH" '
    .metadata.annotations[$key] = "metadata: {managedFields: [{manager: kubectl-label, operation: Apply}]}"')
  said managedFields
  create_config_map tenant bound waiting "{{ if .metadata.labels }}$PLANTED{{ else }}waiting{{ end }}"
  run as admin -n bound label configmap waiting seen=yes
  said Warning "not shared with namespace bound"
  has_value waiting waiting
}

@test "an operator that copies a tenant's annotations lends them nothing" {
  refused as deputy create -f - < <(exported planted copy-of-planted)
  said "not shared"
}

@test "a refresh, an upgrade and a restore lend a planted patch nothing" {
  run "$INLAY" refresh -A configmaps
  said "bound/planted" "not shared"
  refused as admin replace --field-manager helm -f - < <(config_map bound planted "$PLANTED" | jq '.data.more = "x"')
  refused as admin create -f - < <(exported planted restored)
  has_value planted PLACEHOLDER
}

@test "after an outage, a server-side apply fills the placeholder" {
  config_map bound outage "$FACTS" | as tenant apply --server-side -f -
  has_value outage first
}

@test "any field manager's update of an object with no receipt is patched" {
  for manager in helm-controller fleetagent; do
    as tenant -n bound patch configmap migrated --field-manager "$manager" \
      -p "{\"data\": {\"value\": \"PLACEHOLDER\"}, \"metadata\": {\"annotations\": {\"$PATCH-receipt\": null}}}"
    has_value migrated first
  done
}

@test "a diff by another account than the sync's shows no drift" {
  config_map bound synced "$FACTS" | as tenant apply --server-side --field-manager argocd-controller -f -
  config_map bound synced "$FACTS" | as deputy diff --server-side --field-manager argocd-controller -f -
}

@test "a kind that manifest never saw, and a manifest that holds a receipt, are patched" {
  jq -n --arg key "$PATCH" --arg patch "metadata: {labels: {value: $FACTS }}" '{apiVersion: "v1", kind: "ServiceAccount",
    metadata: {name: "unseen", namespace: "bound", labels: {value: "PLACEHOLDER"}, annotations: {($key): $patch}}}' |
    as tenant create -f -
  holds bound serviceaccount/unseen .metadata.labels.value first
  create_config_map tenant bound original "$FACTS"
  for flag in --server-side=false '--server-side --force-conflicts'; do
    exported original committed | jq '.data.value = "PLACEHOLDER"' | as tenant apply $flag -f -
    has_value committed first
  done
}

@test "a controller's copy of its owner's patch is left as it is" {
  create_config_map tenant bound parent "$FACTS"
  uid=$(kubectl -n bound get configmap parent -o 'jsonpath={.metadata.uid}')
  exported parent child | jq --arg uid "$uid" '.data.value = "older"
    | .metadata.ownerReferences = [{apiVersion: "v1", kind: "ConfigMap", name: "parent", $uid, controller: true}]' |
    as deputy create -f -
  "$INLAY" diff -n bound configmap/child configmap/parent
  as admin -n bound label configmap child seen=yes
  has_value child older
}

@test "the commands in a refusal share the source, and deleting the binding stops the flow at once" {
  grant tenant vault get configmaps
  refused create_config_map tenant bound reader "$PLANTED"
  commands=$(grep -o '`kubectl [^`]*' <<<"$output")
  eval "${commands#\`}"
  eventually create_config_map tenant bound reader "$PLANTED"
  has_value reader for-administrators

  kubectl -n vault delete rolebinding inlay:namespace:bound:configmaps:keys
  is_unshared() { ! kubectl -n vault auth can-i get configmap/keys --as inlay:namespace:bound; }
  eventually is_unshared
  kubectl -n vault patch configmap keys -p '{"data": {"value": "rotated"}}'
  run as admin -n bound label configmap reader seen=yes
  said Warning "not shared"
  has_value reader for-administrators
}
