#!/usr/bin/env bats
# Histories after which a placeholder could be stored, rights lent, or an object stuck.

load helpers

setup_file() {
  namespace past past-vault
  kubectl -n past-vault create configmap keys --from-literal value=for-administrators
  for user in gitops tenant colleague; do
    grant "$user" past get,list,create,update,patch,delete \
      secrets,pods,ingresses.networking.k8s.io,deployments.apps,replicasets.apps,jobs.batch
  done
  grant gitops past get configmaps
  grant tenant past get configmaps
  eventually kubectl -n past get serviceaccount default
  kubectl -n past create job older --image example.com/app:1
  kubectl -n past create configmap migrated --from-literal value=first
  secret migrated | jq '.stringData.value = "first"' | kubectl create -f -

  local install=$BATS_FILE_TMPDIR/install.yaml
  "${TESTHOST%/*}/inlay" manifest "$FIXTURES/histories.yaml" --any-kind --grant v1/ConfigMap >"$install"
  install_policies "$install"
}

teardown_file() { uninstall_policies; }

# Each test has a source and a target, both called $name. The colleague may not read the source.
setup() {
  name=object-$BATS_TEST_NUMBER
  kubectl -n past create configmap "$name" --from-literal value=first
}

value_of() { echo "{{ fromConfigMap \"past\" \"$1\" \"value\" }}"; }

# secret NAME [TEMPLATE] prints a Secret whose patch fills a placeholder.
secret() {
  jq -n --arg name "$1" --arg key "$PATCH" --arg patch "${2:-stringData: {value: $(value_of "$1") \}}" '{
    apiVersion: "v1", kind: "Secret", data: {value: ("PLACEHOLDER" | @base64)},
    metadata: {$name, namespace: "past", annotations: {($key): $patch}}}'
}

# deployment PATCH [TYPE] prints a Deployment with a placeholder in the variable VALUE.
deployment() {
  kubectl -n past create deployment "$name" --image example.com/app:1 --replicas 0 --dry-run=client -o json |
    jq --arg key "$PATCH" --arg patch "$1" --arg type "${2:-strategic}" '
      .spec.template.spec.containers[0] += {args: ["serve"], env: [{name: "VALUE", value: "PLACEHOLDER"}]}
      | if $patch != "" then .metadata.annotations = {($key): $patch, "\($key)-type": $type} else . end'
}

setting() { echo "spec: {template: {spec: {containers: [{name: app, env: [{name: $1, value: \"$2\"}]}]}}}"; }

has_secret() { holds past "secret/$1" '.data.value | @base64d' "$2"; }
has_container() { holds past "deployment/$name" ".spec.template.spec.containers[0] | $1" "$2"; }

# has_revisions COUNT waits until the Deployment controller has caught up.
has_revisions() {
  eventually holds past "deployment/$name" '.status.observedGeneration == .metadata.generation' true
  eventually holds past replicasets "[.items[] | select(.metadata.labels.app == \"$name\")] | length" "$1"
}

first_revision() {
  kubectl -n past get replicasets -l "app=$name" -o json |
    jq '.items[] | select(.metadata.annotations["deployment.kubernetes.io/revision"] == "1")'
}

rotate() { kubectl -n past patch configmap "$name" -p '{"data": {"value": "second"}}'; }

@test "an object that held the right value already is patched by the next apply" {
  as admin -n past annotate secret migrated "$PATCH-refresh=1"
  for flag in --server-side=false '--server-side --force-conflicts'; do
    secret migrated | as gitops apply $flag -f -
    has_secret migrated first
  done
}

@test "after someone has edited a comment, another user's apply is patched or refused" {
  commented="stringData: {value: $(value_of "$name") } # A comment."
  secret "$name" | as tenant apply -f -
  as tenant -n past annotate --overwrite secret "$name" "$PATCH=$commented"
  secret "$name" "$commented" | as gitops apply -f -
  has_secret "$name" first
  secret "$name" "$commented" | as colleague apply -f -
  refused as colleague apply -f - < <(secret "$name")
  has_secret "$name" first
}

@test "a host that another user adds with the placeholder is filled" {
  kubectl -n past create ingress "$name" --rule 'a.placeholder/*=web:80' --dry-run=client -o json |
    jq --arg key "$PATCH" --arg domain "$(value_of "$name")" '.metadata.annotations = {"\($key)-type": "json", ($key):
      "{{ range $i, $rule := .spec.rules }}
- {op: replace, path: \"/spec/rules/{{ $i }}/host\", value: \"{{ trimSuffix \".placeholder\" $rule.host | trimSuffix \".first\" }}.\($domain)\"}
{{ end }}"}' | as tenant apply -f -
  add_host() {
    as "$1" -n past patch ingress "$name" --type json -p '[{"op": "add", "path": "/spec/rules/-", "value": {"host": "b.placeholder"}}]'
  }
  add_host colleague
  holds past "ingress/$name" '[.spec.rules[].host]' '["a.first","b.first"]'
}

@test "git revert and back again ends patched, client-side and server-side" {
  for flag in --server-side=false --server-side; do
    secret "$name" | as gitops apply "$flag" -f -
    secret "$name" | jq 'del(.metadata.annotations)' | as gitops apply "$flag" -f -
    has_secret "$name" PLACEHOLDER
    holds past "secret/$name" ".metadata.annotations[\"$PATCH-receipt\"]" null
    secret "$name" | as gitops apply "$flag" -f -
    has_secret "$name" first
    kubectl -n past delete secret "$name"
  done
}

@test "after an undo across a change of the patch, the object follows its source" {
  deployment "$(setting VALUE "$(value_of "$name")")" | as gitops apply --server-side -f -
  has_revisions 1
  deployment "$(setting VALUE fixed)" | as gitops apply --server-side -f -
  has_revisions 2
  refused as colleague -n past rollout undo "deployment/$name"
  as tenant -n past rollout undo "deployment/$name"
  has_container '.env[0].value' first
  rotate
  deployment "$(setting VALUE "$(value_of "$name")")" | as gitops apply --server-side --force-conflicts -f -
  has_container '.env[0].value' second
}

@test "a patch that a tenant puts on an old ReplicaSet never runs with an administrator's rights" {
  trap_patch=$(setting VALUE '{{ fromConfigMap "past-vault" "keys" "value" }}')
  deployment '' | as tenant apply -f -
  has_revisions 1
  as tenant -n past set env "deployment/$name" VALUE=newer
  has_revisions 2
  as tenant -n past annotate replicaset "$(first_revision | jq -r .metadata.name)" "$PATCH=$trap_patch"
  refused as admin -n past rollout undo "deployment/$name"
  said "not shared"
}

@test "a copy is refused while access reviews fail, and its manifest can be applied afterwards" {
  secret "$name" | as tenant apply -f -
  backup=$(kubectl -n past get secret "$name" -o json | jq '.metadata |= {name, namespace, annotations}')
  kubectl -n past delete secret "$name"
  cannot_review() { ! kubectl auth can-i -A create subjectaccessreviews --as system:serviceaccount:kubewarden:policy-server; }
  roles=$(kubectl get clusterroles -o json | jq '.items[] | del(.metadata.resourceVersion)
    | select(.metadata.name | startswith("system:") | not) | select([.rules[]?.resources[]?] | index("subjectaccessreviews"))')
  kubectl delete -f - <<<"$roles"
  eventually cannot_review
  run as gitops create -f - <<<"$backup"
  kubectl create -f - <<<"$roles"
  said "denied the request" can_i
  eventually as gitops create -f - <<<"$backup"
  secret "$name" | as tenant apply -f -
  has_secret "$name" first
}

@test "an undo does not double an unguarded append after the source has changed" {
  append="[{op: add, path: /spec/template/spec/containers/0/args/-, value: \"$(value_of "$name")\"}]"
  deployment "$append" json | as gitops apply -f -
  has_revisions 1
  rotate
  deployment "$append" json | as gitops apply -f -
  has_container .args '["serve","second"]'
  has_revisions 2
  as gitops -n past rollout undo "deployment/$name"
  has_container .args '["serve","second"]'
}

@test "a Pod whose source has changed, and a Job older than a rule, can still be labelled" {
  kubectl -n past run "$name" --image example.com/app:1 --dry-run=client -o json |
    jq --arg key "$PATCH" --arg patch "spec: {hostname: $(value_of "$name") }" '.metadata.annotations[$key] = $patch' |
    as tenant -n past create -f -
  rotate
  run as tenant -n past label pod "$name" seen=yes
  said Warning immutable labeled
  holds past "pod/$name" .spec.hostname first
  as tenant -n past label job older seen=yes
  holds past job/older '[.metadata.labels.seen, .spec.template.spec.nodeSelector]' '["yes",null]'
}

@test "a rule for ReplicaSets leaves a Deployment's own alone" {
  deployment '' | as tenant apply -f -
  has_revisions 1
  [[ $(first_revision | jq .spec.template.spec.nodeSelector) == null ]]
  deployment '' | jq '.kind = "ReplicaSet" | del(.spec.strategy) | .metadata.labels.app = "own"
    | (.spec.selector.matchLabels.app, .spec.template.metadata.labels.app) = "own"' | as tenant create -f -
  holds past "replicaset/$name" .spec.template.spec.nodeSelector.pool web
}

@test "a patch that takes over half the budget can be applied again and refreshed" {
  costly() { secret "$name" "{{ range $1 }}{{ end }}stringData: {kind: {{ .kind }}, value: $(value_of "$name") }"; }
  rounds=100000
  while costly $((2 * rounds)) | as tenant create --dry-run=server -f -; do rounds=$((2 * rounds)); done
  costly "$rounds" | as tenant apply -f -
  rotate
  as tenant -n past annotate secret "$name" "$PATCH-refresh=1"
  has_secret "$name" second
  costly "$rounds" | jq '.metadata.labels.applied = "again"' | as tenant apply -f -
  has_secret "$name" second
}

@test "a result that could not be updated later is refused at once" {
  refused as tenant create -f - < <(secret "$name" 'stringData: {value: {{ repeat 790000 "x" }} }')
  said "too large to be updated"
  refused as tenant create -f - < <(secret "$name" | jq '.metadata.annotations.filler = "x" * 262000')
  said "256 KiB"
  secret "$name" 'stringData: {value: {{ repeat 770000 "x" }} }' |
    jq '.metadata.finalizers = ["example.com/hold"]' | as tenant create -f -
  as colleague -n past patch secret "$name" -p '{"metadata": {"finalizers": null}}'
}

@test "a variable that the patch has renamed is pruned, and a typed value is said to be overruled" {
  deployment "$(setting ENV a)" | as gitops apply --server-side -f -
  run as gitops apply --server-side -f - < <(deployment "$(setting STAGE a)")
  said pruned ENV
  has_container '[.env[].name] | sort' '["STAGE","VALUE"]'
  run as colleague -n past set env "deployment/$name" STAGE=mine
  said Warning overruled
  run as gitops apply --server-side -f - < <(deployment "$(setting STAGE a)")
  not_said Warning
}

@test "tokens in keys and in an item's name survive any further apply" {
  with_tokens() {
    deployment "TOKEN: $(value_of "$name")" replace | jq '.spec.template.metadata.annotations = {"example.com/TOKEN": "owned"}
      | .spec.template.spec.containers[0].env = [{name: "A", value: "1"}, {name: "ID.TOKEN", value: "TOKEN"}, {name: "Z", value: "2"}]'
  }
  for flag in --server-side=false --server-side=false '--server-side --force-conflicts' --server-side; do
    with_tokens | as gitops apply $flag -f -
    has_container '[.env[].name]' '["A","ID.first","Z"]'
  done
  has_revisions 1
  rotate
  with_tokens | as gitops apply --server-side -f -
  has_container '[.env[].name]' '["A","ID.second","Z"]'
  holds past "deployment/$name" .spec.template.metadata.annotations '{"example.com/second":"owned"}'
}
