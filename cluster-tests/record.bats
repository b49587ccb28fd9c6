#!/usr/bin/env bats
# A preview on what `inlay record` saves must agree with the cluster. Each test goes on from the one before.

load helpers
load exits
load manual

preview() { exits "$1" preview "${@:2}" --each-cluster 'clusters/*'; }

setup_file() {
  cd "$BATS_FILE_TMPDIR"
  start_without_inlay
  namespace record-app record-platform
  for name in facts private unread; do
    kubectl -n record-platform create configmap "$name" --from-literal region=north
  done
  kubectl -n record-app create secret generic login --from-literal password=hunter2
  config_map record-app copy '{{ fromSecret "record-app" "login" "password" | b64dec }}' >copy.json
  config_map record-app app '{{ fromConfigMap "record-platform" "facts" "region" }}' >app.json
  config_map record-app second '{{ fromConfigMap "record-app" "copy" "value" | len }}' >second.json
  inlay manifest copy.json app.json second.json --grant ConfigMap | kubectl apply -f -
  serve_stored_policies
  as admin create -f copy.json -f app.json
  as admin create -f second.json
}

setup() { cd "$BATS_FILE_TMPDIR"; }

teardown_file() {
  remove_inlay
  kubectl delete namespace record-app record-platform --wait=false
}

@test "a recording holds what stored objects read, the shares and the policies, and no Secret's value" {
  exits 0 record clusters/one
  output=$(ls clusters/one)
  said configmap.v1_record-platform_facts.yaml secret.v1_record-app_login.yaml configmap.v1_record-app_copy.yaml \
    namespace.v1_record-app.yaml _record-platform_inlay-share _inlay-annotations.yaml
  not_said unread
  output=$(cat clusters/one/*)
  not_said hunter2
  not_said aHVudGVyMg
  preview 0 app.json copy.json
  exits 0 preview app.json --cluster clusters/one
  said "value: north"
}

@test "the recorded RBAC refuses whom and what the cluster refuses" {
  grant reader record-platform get configmaps
  grant reader record-app create configmaps
  grant stranger record-app create configmaps
  config_map record-app unshared '{{ fromConfigMap "record-platform" "private" "region" }}' >unshared.json
  jq '.metadata.name = "another"' app.json >another.json
  exits 0 record clusters/one
  preview 0 another.json --as reader
  as reader create -f another.json --dry-run=server
  preview 1 another.json --as stranger
  refused as stranger create -f another.json --dry-run=server
  preview 1 unshared.json
  refused as admin create -f unshared.json --dry-run=server
}

@test "a new source is missed until it is recorded, with its CRD" {
  jq -n '{apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition", metadata: {name: "notes.record.example.com"},
    spec: {group: "record.example.com", scope: "Namespaced", names: {kind: "Note", plural: "notes"}, versions: [{name: "v1",
      served: true, storage: true, schema: {openAPIV3Schema: {type: "object", properties: {data: {type: "object", additionalProperties: {type: "string"}}}}}}]}}' |
    kubectl create -f -
  eventually kubectl get notes
  config_map record-app note '{{ empty (lookup "v1" "ConfigMap" "record-app" "optional") }}' |
    jq '.apiVersion = "record.example.com/v1" | .kind = "Note"' >note.json
  preview 2 note.json
  said "ConfigMap record-app/optional, which is not recorded"
  exits 0 record clusters/one note.json
  test -e clusters/one/customresourcedefinition.*_notes.record.example.com.yaml
  preview 0 note.json
  kubectl delete crd notes.record.example.com
}

@test "recording again changes, adds and removes files, and leaves the user's own" {
  exits 0 record clusters/one
  kubectl create configmap mine --dry-run=client -o yaml >clusters/one/mine.yaml
  kubectl -n record-platform patch configmap facts -p '{"data": {"region": "south"}}'
  kubectl -n record-app create configmap optional
  kubectl -n record-app delete secret login
  exits 0 record clusters/one
  grep 'region: south' clusters/one/configmap.v1_record-platform_facts.yaml
  output=$(ls clusters/one)
  said mine.yaml record-app_optional
  not_said record-app_login
  preview 1 copy.json
}

@test "the folder of another cluster, and a caller who may not read it all, change no file" {
  cp -R clusters/one other
  jq '.cluster = "another"' clusters/one/inlay.recording >other/inlay.recording
  exits 2 record other
  said "the recording of another cluster"
  grant stranger '*' list clusteradmissionpolicies
  kubectl config view --raw -o json | jq '.users[0].user.as = "stranger"' >stranger.kubeconfig
  exits 2 record partial --kubeconfig stranger.kubeconfig
  test ! -e partial
}
