#!/usr/bin/env bats
# The `inlay` command against a real API server. The policy is installed as `inlay manifest` writes
# it, for an account that has no other rights.

load helpers

NS=cli
SOURCES=cli-sources
EXAMPLE=$ROOT/examples/machineset

# It can reach only the suite's cluster.
inlay() {
  HOME=$BATS_FILE_TMPDIR KUBECONFIG=$CONTROL_PLANE_DIR/kubeconfig \
    "$INLAY" "$@"
}

# exits CODE ARGUMENT... runs inlay, and leaves all that it wrote in $output.
exits() {
  local status=0
  output=$(inlay "${@:2}" 2>&1) || status=$?
  [[ $status == "$1" ]] || fail "exit code $status, not $1: $output"
}

# reading NAME SOURCE prints a ConfigMap that takes its value from that ConfigMap of $SOURCES.
reading() { config_map "$NS" "$1" "{{ fromConfigMap \"$SOURCES\" \"$2\" \"key\" }}"; }

set_source() {
  kubectl -n "$SOURCES" create configmap "$1" --from-literal "key=$2" --dry-run=client -o json |
    kubectl apply -f -
}

version_of() { kubectl -n "$NS" get "$1" -o jsonpath='{.metadata.resourceVersion}'; }

setup_file() {
  cd "$BATS_FILE_TMPDIR"
  kubectl apply -f "$FIXTURES/openshift-crds.yaml" -f "$FIXTURES/policy-crd.yaml"
  eventually kubectl apply -f "$EXAMPLE/infrastructure.yaml"
  eventually kubectl get machinesets
  namespace "$NS" "$SOURCES"
  kubectl label namespace "$NS" tier=cli
  kubectl -n kubewarden create serviceaccount least
  kubectl -n "$NS" create serviceaccount tenant
  kubectl -n "$NS" create serviceaccount editor
  kubectl -n "$NS" create rolebinding editor --clusterrole edit --serviceaccount "$NS:editor"
  kubectl -n "$NS" create secret generic login --from-literal password=hunter2 --save-config
  kubectl -n "$NS" create service clusterip web --clusterip None
  for source in fixed rotated removed public; do
    set_source "$source" first
  done
  reading older fixed | kubectl create -f -
  kubectl -n "$NS" create serviceaccount older
  kubectl -n "$NS" label serviceaccount older wants=facts

  sed "s/namespace: openshift-machine-api/namespace: $NS/" "$EXAMPLE/machineset.yaml" >machineset.yaml
  reading simple fixed >simple.json
  config_map "$NS" mixed '{{ fromSecret .metadata.namespace "login" "password" }}
    {{- range (lookup "v1" "Service" "cli" "").items }} {{ .metadata.name }}{{ end }}' >mixed.json
  { reading a rotated && reading b removed && reading c public; } >others.json
  config_map "$NS" copied "{{ fromSecret \"$NS\" \"login\" \"password\" }}" |
    jq '.kind = "Secret" | .data = {}' >secret.json
  config_map "$NS" local "{{ fromConfigMap \"$NS\" \"own\" \"key\" }}" >local.json
  kubectl -n "$NS" create deployment web --image web --replicas 0 --dry-run=client -o json |
    jq --arg key "$PATCH" '.metadata.annotations[$key] = "spec: {minReadySeconds: 7}"' >web.json
  inlay manifest machineset.yaml ./*.json "$FIXTURES"/{cli-rules,openshift-crds}.yaml \
    --name cli --service-account kubewarden/least >installed.yaml
  install_policies --account kubewarden/least installed.yaml
  kubectl apply -f installed.yaml
  account_kubeconfig "$NS/editor" | jq --arg ns "$NS" '.contexts[0].context.namespace = $ns' >editor.kubeconfig
}

setup() { cd "$BATS_FILE_TMPDIR"; }

teardown_file() {
  uninstall_policies
  kubectl delete -f "$FIXTURES/policy-crd.yaml"
}

@test "the rights that manifest writes are enough, and preview --live gives what is admitted" {
  local filter='[.spec.selector, .spec.template, .data, .metadata.annotations["'$PATCH-receipt'"]]'
  for file in machineset.yaml simple.json mixed.json; do
    admitted=$(as admin create -f "$file" --dry-run=server -o json | jq -cS "$filter")
    previewed=$(inlay preview "$file" --live --settings installed.yaml -o json | jq -cS "$filter")
    [[ $previewed == "$admitted" ]] || fail "$previewed is not $admitted"
    output+=$admitted
  done
  said heron-7kq2x '"value":"first"' '"value":"aHVudGVyMg== web"'
  as admin -n "$NS" create -f - <<<'{"apiVersion": "v1", "kind": "ServiceAccount",
    "metadata": {"name": "new", "labels": {"wants": "facts"}}}'
  holds "$NS" serviceaccount/new .metadata.annotations.facts "first 1"
}

@test "the rights that manifest writes are no more than that" {
  for right in "get configmap/other -n $SOURCES" "get configmap/fixed -n $NS" "list secrets -n $NS" \
    "get secret/other -n $NS" "list serviceaccounts -n $NS"; do
    run kubectl auth can-i $right --as system:serviceaccount:kubewarden:least
    [[ $output == no* ]] || fail "the server may $right"
  done
}

@test "preview --live --as makes real access reviews, and writes nothing" {
  exits 1 preview simple.json --live --as cli-user
  said cli-user configmaps
  grant cli-user "$SOURCES" get configmaps
  exits 0 preview simple.json --live --as cli-user
  said "value: first"
  run kubectl -n "$NS" get configmap simple
  said NotFound
}

@test "preview --live as a tenant reviews the tenant, and tells a refusal from a failure to ask" {
  account_kubeconfig "$NS/tenant" >tenant.kubeconfig
  exits 1 preview simple.json --live --kubeconfig tenant.kubeconfig
  said "system:serviceaccount:$NS:tenant"
  exits 2 preview simple.json --live --kubeconfig tenant.kubeconfig --as cli-user
  said "cannot make a SubjectAccessReview"
  exits 2 preview simple.json --live --context absent
  said absent
}

@test "preview --live refuses a source that you may read and that is not shared" {
  set_source unshared first
  reading unshared unshared >unshared.object
  exits 1 preview - --live --settings installed.yaml <unshared.object
  said "is not shared with namespace $NS"
}

@test "--save-cluster keeps what was read, without Secrets' values, and overwrites nothing" {
  exits 0 preview mixed.json machineset.yaml --live --settings installed.yaml --save-cluster saved
  output=$(cat saved/*)
  not_said hunter2
  not_said aHVudGVyMg==
  exits 0 preview mixed.json machineset.yaml --settings installed.yaml --cluster saved
  said "UkVEQUNURUQ= web" heron-7kq2x
  exits 0 preview mixed.json --live --settings installed.yaml --save-cluster saved
  echo "# mine" >>"saved/secret.v1_${NS}_login.yaml"
  exits 2 preview mixed.json --live --settings installed.yaml --save-cluster saved
  said "it exists and differs"
  grep -q "# mine" "saved/secret.v1_${NS}_login.yaml"
  exits 2 preview simple.json --live --save-cluster simple.json/folder
  said "cannot make"
}

@test "preview --live takes the installed settings, and a stored object makes an UPDATE" {
  kubectl -n "$NS" create serviceaccount previewed --dry-run=client -o json |
    jq '.metadata.labels.wants = "facts"' >account.json
  exits 0 preview account.json --live
  said "facts: first 1"
  reading stored fixed | as admin create -f -
  kubectl -n "$NS" get configmap stored -o json | jq '.data.value = "PLACEHOLDER"' >stored.object
  exits 0 preview - --live <stored.object
  said "value: first"
}

@test "a tenant previews a public read, and is the one named for a read that they may not make" {
  reading open public >open.object
  exits 0 preview - --live --kubeconfig editor.kubeconfig <open.object
  said "value: first" "a dry run"
  run kubectl -n "$NS" get configmap open
  said NotFound
  exits 1 preview simple.json --live --kubeconfig editor.kubeconfig
  said "system:serviceaccount:$NS:editor"
  exits 2 preview - --live --kubeconfig editor.kubeconfig --settings installed.yaml <open.object
  said "you may not read ConfigMap $SOURCES/public"
  not_said "policy server's service account"
}

@test "refresh --annotated reaches an object that is older than the policy, and then writes nothing" {
  holds "$NS" configmap/older .data.value PLACEHOLDER
  exits 0 refresh --annotated -n "$NS"
  said "ConfigMap $NS/older: changed"
  holds "$NS" configmap/older .data.value first
  version=$(version_of configmap/older)
  exits 0 refresh cm/older -n "$NS"
  said "ConfigMap $NS/older: unchanged"
  [[ $(version_of configmap/older) == "$version" ]]
}

@test "refresh by kind and selector applies a new rule" {
  exits 1 diff -n "$NS"
  said "ServiceAccount $NS/older, as stored" "+    facts: first 1" "1 stale"
  exits 0 refresh sa -A -l wants=facts --chunk-size 1
  said "ServiceAccount $NS/older: changed"
  not_said tenant
  holds "$NS" serviceaccount/older .metadata.annotations.facts "first 1"
  exits 0 diff -n "$NS" --cache-ttl 0
  exits 2 refresh nothings
  exits 2 refresh sa -l 'a b'
  exits 1 refresh sa/nobody -n "$NS"
  said '"nobody" not found'
}

@test "straight after a rotation, diff shows the readers and refresh brings them the new value" {
  for name in reader-1 reader-2 reader-3; do
    reading "$name" rotated | as admin create -f -
  done
  set_source rotated second
  listed=$(inlay refresh configmaps --source "cm/$SOURCES/rotated" --chunk-size 2 --dry-run)
  [[ $listed == "$(printf "ConfigMap $NS/reader-%s\n" 1 2 3)" ]] || fail "listed: $listed"
  exits 0 refresh configmap/reader-1 configmap/older -n "$NS" --dry-run
  said "2 objects: 1 would be refreshed, 1 unchanged"
  exits 1 diff --source "configmap/$SOURCES/rotated"
  said "-  value: first" "+  value: second" "3 stale"
  not_said inlay/trace
  holds "$NS" configmap/reader-1 .data.value first

  set_source rotated third
  exits 0 refresh --source "configmap/$SOURCES/rotated"
  said "3 changed, 0 unchanged, 0 failed"
  holds "$NS" configmap/reader-3 '[.data.value, .metadata.annotations["inlay/trace"]]' '["third",null]'
}

@test "a replaced token whose source has changed is stale until it is refreshed" {
  jq -n --arg namespace "$NS" --arg key "$PATCH" --arg patch "<ID>: {{ fromConfigMap \"$SOURCES\" \"rotated\" \"key\" }}" '{
    apiVersion: "v1", kind: "ConfigMap", data: {value: "web-<ID>"},
    metadata: {name: "tokens", $namespace, annotations: {($key): $patch, "\($key)-type": "replace"}}
  }' >"$BATS_TEST_TMPDIR/tokens.json"
  as admin apply -f "$BATS_TEST_TMPDIR/tokens.json"
  exits 0 diff configmap/tokens -n "$NS"
  # The object holds this text too, as a part of the old one.
  set_source rotated thi
  exits 1 diff configmap/tokens -n "$NS"
  said "+  value: web-thi"
  exits 0 refresh configmap/tokens -n "$NS"
  holds "$NS" configmap/tokens .data.value web-thi
  exits 0 diff configmap/tokens -n "$NS"
  kubectl -n "$NS" delete configmap tokens
  set_source rotated third
}

@test "--source finds a rule's targets, and says when the source does not exist" {
  listed=$(inlay refresh serviceaccounts --source "cm/$SOURCES/fixed" --dry-run)
  [[ $listed == "$(printf "ServiceAccount $NS/%s\n" new older)" ]] || fail "listed: $listed"
  exits 0 refresh serviceaccounts --source "cm/$SOURCES/rotated"
  said "0 objects"
  exits 1 refresh --source "cm/$SOURCES/misspelt"
  said "ConfigMap $SOURCES/misspelt does not exist"
}

@test "diff masks a Secret's values, and a tenant with the edit role can refresh" {
  kubectl -n "$NS" create configmap own --from-literal key=first
  as "system:serviceaccount:$NS:editor" apply -f secret.json -f local.json
  kubectl -n "$NS" patch secret login -p '{"stringData": {"password": "correct-horse"}}'
  kubectl -n "$NS" patch configmap own -p '{"data": {"key": "second"}}'
  exits 1 diff secret/copied --kubeconfig editor.kubeconfig
  said "value: '*** (before)'" "value: '*** (after)'"
  not_said aHVudGVyMg
  not_said Y29ycmVjdC1ob3JzZQ
  exits 1 diff secret/copied --kubeconfig editor.kubeconfig --show-secrets
  said aHVudGVyMg Y29ycmVjdC1ob3JzZQ
  exits 0 refresh --source "secret/$NS/login" --kubeconfig editor.kubeconfig
  said "Secret $NS/copied: changed" "the search is in $NS" "1 changed"
  not_said error
  holds "$NS" secret/copied '.data.value | @base64d' correct-horse
  exits 1 refresh configmaps -n "$NS" --as nobody
  said 'User "nobody" cannot list'
  exits 0 refresh configmap/local -n "$NS" --as "system:serviceaccount:$NS:editor"
  holds "$NS" configmap/local .data.value second
}

@test "NO_PROXY exempts the API server from HTTPS_PROXY" {
  # A server of the test's own that has ended leaves a port on which nothing listens.
  port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
  HTTPS_PROXY=http://127.0.0.1:$port NO_PROXY=example.com exits 2 diff cm/older -n "$NS"
  HTTPS_PROXY=http://127.0.0.1:$port NO_PROXY=example.com,127.0.0.0/8 exits 0 diff cm/older -n "$NS"
}

@test "diff does not take a Deployment's generation for a change" {
  as admin create -f web.json
  exits 0 diff deploy -n "$NS"
  said "0 stale, 1 unchanged"
}

@test "a run that the policy drops fails the refresh, and does not stop the rest" {
  reading orphan removed | as admin create -f -
  kubectl -n "$SOURCES" delete configmap removed
  reading sound fixed | as admin create -f -
  exits 1 refresh configmaps -n "$NS"
  said "$SOURCES/removed" "$NS/orphan: failed" "$NS/sound: unchanged" "$NS/own: skipped"
}

@test "refresh fails for what the policy never sees, whatever trace the object claims" {
  # Kubewarden sends no request from its own namespace.
  kubectl -n kubewarden create service clusterip web --clusterip None
  exits 1 refresh services -n kubewarden
  said "no policy reported on any"
  kubectl -n kubewarden annotate service web "$PATCH={}" 'inlay/trace={"policies": [{"steps": [
    {"subject": {"annotation": "'"$PATCH"'"}, "reason": "Applied", "rights": "policy"}]}]}'
  exits 1 refresh services -n kubewarden
  said "kubewarden/web: failed" "is the policy installed for its kind?"
  kubectl -n kubewarden delete service web
}

@test "with no policy to read, every object is asked whether a rule reads the source" {
  kubectl delete clusteradmissionpolicies --all
  listed=$(inlay refresh --source "cm/$SOURCES/fixed" --dry-run)
  expected=$(printf "ConfigMap $NS/%s\n" older sound stored && printf "ServiceAccount $NS/%s\n" new older)
  [[ $listed == "$expected" ]] || fail "listed: $listed"
}
