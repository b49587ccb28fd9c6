#!/usr/bin/env bats
# If an object is not known to be current, `inlay diff` fails and the controller's alert fires.
# `inlay status` finds what is wrong with the install. Each test breaks one thing, and mends it.

load helpers
load controller

NS=green
FROM_CA="{{ fromConfigMap \"$NS\" \"ca\" \"key\" }}"
FROM_SECRET="{{ fromSecret \"$NS\" \"login\" \"password\" | b64dec }}"

# exits CODE ARGUMENT... runs inlay, and leaves all that it wrote in $output.
exits() {
  local status=0
  output=$("$INLAY" "${@:2}" 2>&1) || status=$?
  [[ $status == "$1" ]] || fail "exit code $status, not $1: $output"
}

is_green() { eventually metric_is one stale_objects -eq 0 && exits 0 diff -n "$NS"; }

# is_red TEXT... waits for a failure that lasts, and has diff name it.
is_red() {
  eventually metric_is one failing_objects -gt 0
  metric_is one stale_objects -gt 0 && exits 1 diff -n "$NS" && said "$@"
}

# finds CHECK TEXT... expects such a finding.
finds() {
  exits 1 status -o json
  output=$(jq -r --arg check "$1" '.findings[] | select(.check == $check) | .message, .objects[], .cure' <<<"$output")
  said "${@:2}"
}

# edit OBJECT FILTER changes a stored object of the namespace, or of the cluster, with jq.
edit() { kubectl -n "$NS" get "$1" -o json | jq "$2" | kubectl replace -f -; }

edit_webhooks() { jq "del(.metadata.resourceVersion) | $1" webhooks.saved | kubectl replace -f -; }

is_not_patched() { create_config_map admin green-outside probe text --dry-run=server -o json | grep '"value": "PLACEHOLDER"'; }

rotate() { kubectl -n "$NS" patch secret login -p "{\"stringData\": {\"password\": \"$1\"}}"; }

setup_file() {
  cd "$BATS_FILE_TMPDIR"
  kubectl apply -f "$FIXTURES/policy-crd.yaml"
  # What other files have left would be findings here.
  kubectl get "$(kubectl api-resources --verbs list,patch -o name | grep -v ^events | paste -sd,)" -A -o json 2>/dev/null |
    jq --arg key "$PATCH" '.items[] | select(.metadata.annotations[$key])' >left.objects
  [[ ! -s left.objects ]] || kubectl annotate -f left.objects "$PATCH-"
  namespace "$NS"
  kubectl label namespace "$NS" colour=green
  set_key "$NS" ca first
  kubectl -n "$NS" create secret generic login --from-literal password=hunter2
  kubectl -n "$NS" create serviceaccount reader
  kubectl -n "$NS" create service clusterip one --clusterip None
  config_map "$NS" app "$FROM_CA" >app.json
  config_map "$NS" private "$FROM_SECRET" >private.json
  config_map "$NS" lister "{{ range (lookup \"v1\" \"Service\" \"$NS\" \"\").items }}{{ .metadata.name }};{{ end }}" >lister.json
  install_with_controller ./*.json "$FIXTURES/green.yaml"
  kubectl get mutatingwebhookconfiguration kubewarden -o json >webhooks.saved
  as admin create -f app.json -f private.json
  start_controller one --lease-duration 3
  eventually holds "$NS" serviceaccount/reader .metadata.annotations.ca first
}

setup() { cd "$BATS_FILE_TMPDIR"; }

teardown() { [[ -n ${BATS_TEST_COMPLETED:-} ]] || tail -n 20 one.log; }

teardown_file() { remove_controller; }

@test "a sound install is green" {
  is_green
  exits 0 status
  said "followed-account answers" "followed-annotations answers" "followed-rules answers" "followed-rules-02 answers" \
    "inlay/policy-server has" "holds the Lease" "2 annotated objects" "The install is sound"
}

@test "a missing webhook is red, for an annotation and for a rule that selects by namespace" {
  edit_webhooks '.webhooks |= map(select(.name | test("followed-(rules|annotations)") | not))'
  eventually finds webhooks "no webhook calls policy followed-rules" "no webhook calls policy followed-annotations"
  set_key "$NS" ca second
  is_red "ConfigMap $NS/app" "ServiceAccount $NS/reader" 'rule "by-namespace"'
  eventually metric_is one failing_objects -eq 2
  edit_webhooks .
  is_green
  holds "$NS" configmap/app .data.value second
}

@test "status finds webhooks by what they call, and sees their order and their conditions" {
  edit_webhooks '.webhooks[].name |= sub("clusterwide-"; "kw.cap.")'
  exits 0 status
  edit_webhooks '.webhooks |= reverse | (.webhooks[] | select(.name | test("rules\\."))) |= del(.matchConditions)'
  finds webhooks "followed-rules lacks the policy's matchConditions" "followed-rules is called before followed-annotations"
  edit_webhooks .
}

@test "status finds a policy that does not answer" {
  edit_webhooks '.webhooks[].clientConfig.url |= sub("annotations$"; "absent")'
  eventually finds policies "followed-annotations does not answer"
  edit_webhooks .
  eventually exits 0 status
}

@test "a list that the policy server has stale is red, and nothing is written from it" {
  # Kubewarden's copy of a list stands still while it cannot watch.
  kubectl get clusterrole followed-reader -o json | jq 'del(.metadata.resourceVersion)' >reader.saved
  edit clusterrole/followed-reader '.rules[].verbs -= ["watch"]'
  as admin create -f lister.json
  finds rights "watch every Service in namespace $NS"
  is_green
  kubectl -n "$NS" create service clusterip two --clusterip None
  is_red "copy of every Service in namespace $NS is behind"
  kubectl replace -f reader.saved
  is_green
  holds "$NS" configmap/lister .data.value 'one;two;'
}

@test "an immutable reader is red" {
  config_map "$NS" frozen "$FROM_CA" | jq '.immutable = true' | as admin create -f -
  set_key "$NS" ca third
  is_red "$NS/frozen" "cannot change"
  eventually has_event "$NS" frozen RefreshFailed
  kubectl -n "$NS" delete configmap frozen
  is_green
}

@test "a source that may not be watched is red, and its reader is told" {
  kubectl -n "$NS" create secret generic extra --from-literal key=value
  grant system:serviceaccount:inlay:policy-server "$NS" get secrets
  grant "inlay:namespace:$NS" "$NS" get secrets
  create_config_map admin "$NS" unseen "{{ fromSecret \"$NS\" \"extra\" \"key\" }}"
  eventually has_event "$NS" unseen NotFollowed "may not watch Secret $NS/extra"
  metric_is one stale_objects -eq 1
  grant "$CONTROLLER_USER" "$NS" list,watch secrets
  is_green
  kubectl -n "$NS" delete configmap unseen
  kubectl -n "$NS" get rolebindings -o name | grep /granted- | xargs kubectl -n "$NS" delete
}

@test "status prints the commands that bring a missing share back" {
  kubectl -n "$NS" get rolebindings -o json |
    jq --arg user "inlay:namespace:$NS" '.items[] | select(.subjects[0].name == $user)' | kubectl delete -f -
  finds objects "Secret $NS/login is not shared with namespace $NS" "ConfigMap $NS/private"
  grep ^kubectl <<<"$output" | bash -e
  eventually exits 0 status
}

@test "status finds an object with no receipt, and one that the controller cannot see" {
  namespace green-outside
  edit_webhooks '.webhooks |= map(select(.name | test("annotations") | not))'
  eventually is_not_patched
  create_config_map admin green-outside unpatched "text"
  edit_webhooks .
  finds objects "no receipt" green-outside/unpatched "inlay refresh"
  finds controller "out of the controller's reach" green-outside/unpatched controller.namespaces
  kubectl -n green-outside delete configmap unpatched
}

@test "diff hides a value from a Secret in any kind, and in the API server's words" {
  kubectl -n "$NS" create serviceaccount secretive
  holds "$NS" serviceaccount/secretive .metadata.labels.text hunter2
  stop one
  rotate correct-horse
  exits 1 diff -n "$NS"
  said "value: '*** (before)'" "value: '*** (after)'" "text: '*** (after)'"
  not_said hunter2
  not_said correct-horse
  rotate "not a label"
  for command in diff refresh explain; do
    run "$INLAY" "$command" serviceaccount/secretive -n "$NS"
    said "not valid at metadata.labels"
    not_said "not a label"
  done
  exits 1 diff serviceaccount/secretive -n "$NS" --show-secrets
  said 'Invalid value: "not a label"'
}

@test "status finds that no replica leads, and that there is no policy" {
  eventually finds controller "no replica holds the Lease"
  start_controller one --lease-duration 3
  kubectl delete clusteradmissionpolicies --all
  finds policies "no ClusterAdmissionPolicy"
  eventually metric_is one ready -eq 0
  metric_is one stale_objects -gt 0
}
