#!/usr/bin/env bats
# After any history, an object is what a fresh create of its manifest would give.

load helpers

setup_file() {
  namespace undo
  kubectl label namespace undo undo=true
  kubectl -n undo create configmap proxy --from-literal url=http://proxy.example.com
  grant gitops undo get,list,create,update,patch,delete configmaps,secrets,deployments.apps,replicasets.apps
  grant colleague undo get,list,update,patch deployments.apps,replicasets.apps
  share undo undo get secrets
  "$INLAY" manifest "$FIXTURES/undo.yaml" --any-kind --grant v1/ConfigMap --grant v1/Secret >"$BATS_FILE_TMPDIR/install.yaml"
  install_policies "$BATS_FILE_TMPDIR/install.yaml"
}

teardown_file() { uninstall_policies; }

# Each test has a ConfigMap and a Secret as sources, and a Deployment, all called $name.
setup() {
  name=object-$BATS_TEST_NUMBER
  value="{{ fromConfigMap \"undo\" \"$name\" \"value\" }}"
  password="{{ fromSecret \"undo\" \"$name\" \"value\" | b64dec }}"
  kubectl -n undo create configmap "$name" --from-literal value=first
  kubectl -n undo create secret generic "$name" --from-literal value=hunter2 --from-literal revoked=soon
}

rotate() {
  kubectl -n undo patch configmap "$name" -p '{"data": {"value": "second"}}'
  kubectl -n undo patch secret "$name" -p '{"stringData": {"value": "correct-horse"}, "data": {"revoked": null}}'
}

# manifest PATCH TYPE [JQ-FILTER] prints the Deployment. In the filter, `app` is its container.
manifest() {
  kubectl -n undo create deployment "$name" --image example.com/app:1 --replicas 0 --dry-run=client -o json |
    jq --arg key "$PATCH" --arg patch "$1" --arg type "$2" "def app: .spec.template.spec.containers[0];
      def labels: .spec.template.metadata.labels;
      if \$patch != \"\" then .metadata.annotations = {(\$key): \$patch, (\$key + \"-type\"): \$type} else . end
      | del(.status) | ${3:-.}"
}

apply() { as gitops apply "$flag" -f - <<<"$1"; }

has_container() { holds undo "deployment/$name" ".spec.template.spec.containers[] | select(.name == \"app\") | $1" "$2"; }

refresh() { "$INLAY" refresh -n undo "deployment/$name"; }

# is_fresh MANIFEST compares the Deployment with what a create would give, and asks `diff`.
is_fresh() {
  local part='{labels: .metadata.labels, template: .spec.template}'
  holds undo "deployment/$name" "$part" "$(jq '.metadata.name = "fresh"' <<<"$1" |
    kubectl create --dry-run=server -o json -f - | jq -c "$part")"
  "$INLAY" diff -n undo "deployment/$name"
}

# both_ways FUNCTION runs it with client-side apply, and again from the start with server-side apply.
both_ways() {
  for flag in --server-side=false --server-side; do
    "$1"
    kubectl -n undo delete deployment,configmap,secret "$name"
    setup
  done
}

removes_once() {
  local manifest
  manifest=$(manifest '[{op: remove, path: /spec/template/spec/containers/0/args/1}]' json 'app.args = ["a", "b", "c", "d"]')
  apply "$manifest"
  as colleague -n undo annotate deployment "$name" seen=yes
  refresh
  has_container .args '["a","c","d"]'
  apply "$manifest"
  is_fresh "$manifest"
  manifest=$(jq '.spec.template.spec.containers[0].args = ["z", "a", "b"]' <<<"$manifest")
  apply "$manifest"
  has_container .args '["z","b"]'
}

@test "an indexed removal happens once" { both_ways removes_once; }

follows_tokens() {
  local manifest
  manifest=$(manifest "{__ID__: $value, __PASSWORD__: $password }" replace '.metadata.labels["example.com/a__ID__z"] = "owned"
    | app.env = [{name: "A", value: "1"}, {name: "ID.__ID__", value: "db://__PASSWORD__@__ID__"}, {name: "Z", value: "2"}]')
  apply "$manifest"
  rotate
  run "$INLAY" diff -n undo "deployment/$name"
  [[ $status == 1 ]]
  refresh
  has_container '.env[1]' '{"name":"ID.second","value":"db://correct-horse@second"}'
  is_fresh "$manifest"
  apply "$manifest"
  is_fresh "$manifest"
  manifest=$(jq 'del(.metadata.labels["example.com/a__ID__z"], .spec.template.spec.containers[0].env[1])' <<<"$manifest")
  apply "$manifest"
  is_fresh "$manifest"
}

@test "tokens follow their sources, and go when the manifest drops them" { both_ways follows_tokens; }

@test "a copy loses the key that its source loses" {
  jq -n --arg name "copy-$name" --arg key "$PATCH" --arg patch "data: {{ toJson (lookup \"v1\" \"Secret\" \"undo\" \"$name\").data }}" \
    '{apiVersion: "v1", kind: "Secret", metadata: {$name, namespace: "undo", annotations: {($key): $patch}}}' |
    as gitops apply --server-side -f -
  rotate
  "$INLAY" refresh -n undo "secret/copy-$name"
  holds undo "secret/copy-$name" '.data | map_values(@base64d)' '{"value":"correct-horse"}'
}

takes_additions_back() {
  local manifest
  manifest=$(manifest '' '' 'labels += {logs: "ship", proxy: "corporate"}')
  kubectl -n undo patch configmap proxy -p '{"data": {"url": "http://proxy.example.com"}}'
  apply "$manifest"
  has_container '[.env[].name]' '["HTTP_PROXY"]'
  is_fresh "$manifest"
  kubectl -n undo patch configmap proxy -p '{"data": null}'
  run "$INLAY" diff -n undo "deployment/$name"
  said HTTP_PROXY
  refresh
  is_fresh "$manifest"

  kubectl label namespace undo undo-
  eventually as_fresh_after_refresh "$manifest"
  kubectl label namespace undo undo=true
  eventually as_fresh_after_refresh "$manifest"
  as colleague -n undo set env "deployment/$name" MINE=1
  apply "$(manifest '' '')"
  holds undo "deployment/$name" '[.metadata.annotations["inlay/receipt"], [.spec.template.spec.containers[].name]]' '[null,["app"]]'
  has_container .env '[{"name":"MINE","value":"1"}]'
}

as_fresh_after_refresh() { refresh && is_fresh "$1"; }

@test "a rule's additions go with their source's key, the namespace's label or the object's" { both_ways takes_additions_back; }

gives_way() {
  local manifest
  apply "$(manifest '' '' 'labels.defaults = "wanted"')"
  has_container '[.env[0].value, .resources.requests.cpu]' '["info","100m"]'
  manifest=$(manifest '' '' 'labels.defaults = "wanted" | app.resources.limits.cpu = "50m"
    | app.env = [{name: "LEVEL", valueFrom: {fieldRef: {fieldPath: "metadata.name"}}}]')
  apply "$manifest"
  is_fresh "$manifest"
}

@test "a default gives way to a valueFrom and to a lower limit" { both_ways gives_way; }

@test "a colleague edits beside thirty variables and a secret name, also while the source is gone" {
  flag=--server-side
  apply "$(manifest "spec: {template: {spec: {containers: [{name: app, env: [
    {{ range 30 }}{name: A_RATHER_LONG_NAME_{{ . }}, value: $value }, {{ end }}{name: $password, value: v}]}]}}}" strategic)"
  holds undo "deployment/$name" '.metadata.annotations | tostring | contains("hunter2")' false
  rotate
  as colleague -n undo set image "deployment/$name" app=example.com/app:2
  has_container '[.image, (.env | length), .env[30].name]' '["example.com/app:2",31,"correct-horse"]'
  kubectl -n undo delete configmap "$name"
  as colleague -n undo set image "deployment/$name" app=example.com/app:3
}

@test "explain names the patch that has replaced a field" {
  flag=--server-side
  apply "$(manifest "__ID__: $value" replace 'app.workingDir = "/__ID__"')"
  run "$INLAY" explain -n undo "deployment/$name" --field /spec/template/spec/containers/0/workingDir
  said "annotation $PATCH"
  not_said "no patch"
}

@test "a source and its reader in one apply store the new value" {
  flag=--server-side
  reader=$(manifest "__ID__: $value" replace 'app.workingDir = "/__ID__"')
  apply "$reader"
  source=$(kubectl -n undo create configmap "$name" --from-literal value=second --dry-run=client -o json)
  as gitops apply --server-side --force-conflicts -f - <<<"$source$reader"
  has_container .workingDir /second
}

@test "a rollback is overruled with a warning that foretells the next apply's conflict" {
  flag=--server-side
  manifest=$(manifest "spec: {template: {spec: {containers: [{name: app, workingDir: $value }]}}}" strategic 'app.workingDir = "PLACEHOLDER"')
  has_caught_up() { holds undo "deployment/$name" '.status.observedGeneration == .metadata.generation' true; }
  apply "$manifest"
  eventually has_caught_up
  rotate
  apply "$manifest"
  eventually has_caught_up
  run as colleague -n undo rollout undo "deployment/$name"
  said Warning overruled --force-conflicts
  has_container .workingDir second
  run apply "$manifest"
  said conflict
  as gitops apply --server-side --force-conflicts -f - <<<"$manifest"
  is_fresh "$manifest"
}
