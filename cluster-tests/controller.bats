#!/usr/bin/env bats
# `inlay controller` against a real API server, with only the rights that `inlay manifest` writes.
# The first tests share one round of changes.

load helpers
load controller

NS=followed
TENANT=system:serviceaccount:$NS:tenant
GUEST=followed-guest
FROM_SECRET="{{ fromSecret \"$NS\" \"login\" \"password\" | b64dec }}"

rotate() { kubectl -n "$NS" patch secret login -p "{\"stringData\": {\"password\": \"$1\"}}"; }

has_value() { holds "$NS" "configmap/$1" .data.value "$2"; }

all_have_value() { holds "$NS" configmaps '[.items[] | select(.metadata.labels.many).data.value] | unique' "[\"$1\"]"; }

add_gadget() {
  kubectl apply -f "$FIXTURES/gadget-crd.yaml"
  jq -n --arg size "$1" '{apiVersion: "late.example.com/v1", kind: "Gadget", metadata: {name: "one"}, $size}' >gadget.object
  eventually kubectl -n "$NS" create -f gadget.object
}

is_unhealthy() { [[ $(serves "$1" healthz 2>&1) == *503* ]]; }

has_ended() { ! kill -0 "$1"; }

# restarts DEPLOYMENT COUNT
restarts() { holds "$NS" replicasets "[.items[] | select(.metadata.labels.app == \"$1\")] | length" "$(($2 + 1))"; }

install() { install_with_controller ./*.json "$FIXTURES/controller.yaml" --cluster "$FIXTURES/gadget-crd.yaml"; }

# Another webhook, which is called before Inlay's and changes every write of a Deployment.
add_stamping_webhook() {
  start_helper stamp "$BATS_SUITE_TMPDIR/webhook.crt" "$BATS_SUITE_TMPDIR/webhook.key"
  jq -n --arg url "https://127.0.0.1:$(<stamp.port)" --rawfile ca "$BATS_SUITE_TMPDIR/webhook.crt" '{
    apiVersion: "admissionregistration.k8s.io/v1", kind: "MutatingWebhookConfiguration", metadata: {name: "a-stamp"},
    webhooks: [{name: "stamp.example.com", clientConfig: {$url, caBundle: ($ca | @base64)}, sideEffects: "None",
      admissionReviewVersions: ["v1"], objectSelector: {matchLabels: {app: "calm"}},
      rules: [{apiGroups: ["apps"], apiVersions: ["v1"], resources: ["deployments"], operations: ["UPDATE"]}]}]}' |
    kubectl create -f -
  eventually is_stamped
}

is_stamped() { kubectl -n "$NS" patch deployment calm -p '{}' --dry-run=server -o json | jq -e .metadata.annotations.stamp; }

setup_file() {
  cd "$BATS_FILE_TMPDIR"
  kubectl apply -f "$FIXTURES/policy-crd.yaml"
  namespace "$NS" "$GUEST"
  for account in tenant waiting older labelled selected; do
    kubectl -n "$NS" create serviceaccount "$account"
  done
  kubectl -n "$NS" create rolebinding tenant --clusterrole edit --user "$TENANT"
  kubectl -n "$NS" create secret generic login --from-literal password=first
  kubectl -n "$NS" create deployment calm --image calm --replicas 0
  set_key "$NS" link-0 first
  kubectl -n "$NS" create configmap early --from-literal key=present
  kubectl -n "$NS" create secret generic label --from-literal text=valid
  config_map "$NS" older "$FROM_SECRET" | kubectl create -f -

  config_map "$NS" app "$FROM_SECRET" >app.json
  config_map "$NS" bereft "{{ (lookup \"v1\" \"ConfigMap\" \"$NS\" \"early\").data.key | default \"none\" }}" >bereft.json
  for pair in ping:pong pong:ping; do
    config_map "$NS" "${pair%:*}" "{{ (lookup \"v1\" \"ConfigMap\" \"$NS\" \"${pair#*:}\").data.value | default \"\" | sha256sum }}"
  done >loop.json
  for number in $(seq 9); do
    config_map "$NS" "link-$number" "{{ range (lookup \"v1\" \"ConfigMap\" \"$NS\" \"link-$((number - 1))\").data }}{{ . }}{{ end }}"
  done >chain.json
  config_map "$GUEST" revoked "{{ fromConfigMap \"$NS\" \"link-0\" \"key\" }}" >revoked.json
  config_map "$NS" hopeful "{{ (lookup \"v1\" \"ConfigMap\" \"$NS\" \"late\").data.key | default \"none\" }}" >hopeful.json
  config_map "$NS" custom "{{ (lookup \"late.example.com/v1\" \"Gadget\" \"$NS\" \"one\").size | default \"none\" }}" >custom.json
  kubectl -n "$NS" create deployment web --image web --replicas 0 --dry-run=client -o json |
    jq --arg key "$PATCH" --arg patch "spec: {template: {metadata: {annotations: {digest: ${FROM_SECRET/b64dec/sha256sum} }}}}" \
      'del(.status) | .metadata.annotations[$key] = $patch' >web.json
  kubectl -n "$NS" create role gadgets --verb get --resource configmaps --dry-run=client -o json |
    jq '.rules[0] += {apiGroups: ["late.example.com"], resources: ["gadgets"]}' | kubectl create -f -
  kubectl -n "$NS" create rolebinding gadgets --role gadgets --user "$TENANT"
  install
  kubectl label namespace inlay pod-security.kubernetes.io/warn=restricted

  start_controller one --lease-duration 3
  as "$TENANT" apply --server-side --field-manager git -f chain.json -f app.json -f hopeful.json -f custom.json -f web.json -f bereft.json -f loop.json
  as admin create -f revoked.json
  has_value bereft present
  eventually has_event "$NS" waiting RefreshFailed

  eventually metric_is one followed_objects -ge 20
  kubectl -n "$NS" get rolebindings -o json |
    jq --arg user "inlay:namespace:$GUEST" '.items[] | select(.subjects[0].name == $user)' | kubectl delete -f -
  set_key "$NS" link-0 second
  rotate second
  kubectl -n "$NS" create configmap late --from-literal key=arrived
  kubectl -n "$NS" delete configmap early
  kubectl -n "$NS" patch secret label -p '{"stringData": {"text": "no such label"}}'
  kubectl label namespace "$NS" selected=yes
  add_gadget large
}

setup() { cd "$BATS_FILE_TMPDIR"; }

teardown() { [[ -n ${BATS_TEST_COMPLETED:-} ]] || tail -n 30 ./*.log; }

teardown_file() {
  kubectl delete mutatingwebhookconfiguration a-stamp --ignore-not-found
  remove_controller
  kubectl delete -f "$FIXTURES/gadget-crd.yaml" --ignore-not-found
}

@test "a rotation reaches an annotated object" {
  eventually has_value app second
}

@test "a Deployment restarts when its Secret changes" {
  eventually restarts web 1
  holds "$NS" deployment/web .spec.template.metadata.annotations.digest \
    "$(printf second | base64 | tr -d '\n' | openssl dgst -sha256 -r | cut -d' ' -f1)"
}

@test "a source that appears late reaches an annotation and a followed rule" {
  eventually has_value hopeful arrived
  eventually holds "$NS" serviceaccount/waiting .metadata.annotations.late arrived
  [[ $(events "$NS" waiting | wc -l) == 1 ]]
}

@test "a rule without follow does not reach what exists" {
  holds "$NS" serviceaccount/older .metadata.labels null
}

@test "a source's deletion reaches its reader" {
  eventually has_value bereft none
}

@test "a rule reaches the objects of a namespace that comes to be selected, and leaves them again" {
  eventually holds "$NS" serviceaccount/selected .metadata.annotations.selected by-namespace
  kubectl label namespace "$NS" selected-
  eventually holds "$NS" serviceaccount/selected .metadata.annotations.selected null
}

@test "a followed label brings no unfollowed rule with it, nor does another webhook's stamp" {
  eventually holds "$NS" deployment/calm .metadata.labels.late arrived
  add_stamping_webhook
  set_key "$NS" late stamped
  eventually holds "$NS" deployment/calm '[.metadata.labels.late, (.metadata.annotations | has("stamp"))]' '["stamped",true]'
  holds "$NS" deployment/calm .spec.template.metadata.annotations null
  restarts calm 0
  kubectl delete mutatingwebhookconfiguration a-stamp
}

@test "a chain of nine objects is followed to its end, and is no loop" {
  eventually has_value link-9 second
  [[ -z $(events "$NS" 'link-.') ]]
}

@test "a kind whose CRD comes, goes and comes again is followed, as a source and as a target" {
  eventually has_value custom large
  kubectl delete -f "$FIXTURES/gadget-crd.yaml"
  eventually has_value custom none
  add_gadget small
  eventually has_value custom small
  kubectl -n "$NS" patch configmap late -p '{"data": {"key": "changed"}}'
  eventually holds "$NS" gadget/one .metadata.annotations.late changed
}

@test "two objects that feed each other are slowed and reported" {
  eventually metric_is one slowed_objects -gt 0
  eventually has_event "$NS" 'p[io]ng' RefreshLoop
  kubectl -n "$NS" delete -f loop.json
}

@test "an Event does not quote a value that the API server finds invalid" {
  eventually has_event "$NS" labelled RefreshFailed metadata.labels
  output=$(events "$NS" labelled && cat one.log)
  not_said "no such label"
}

@test "a namespace whose share is revoked does not get the new value, and is told once and in the log" {
  eventually has_event "$GUEST" revoked RefreshFailed "inlay:namespace:$GUEST"
  holds "$GUEST" configmap/revoked .data.value first
  [[ $(events "$GUEST" revoked | grep -c ^RefreshFailed) == 1 ]]
  grep "$GUEST/revoked" one.log | grep -q "inlay:namespace:$GUEST"
}

@test "an object with no receipt is followed only once someone who may read its source has written it" {
  eventually has_event "$NS" older RefreshFailed
  has_value older PLACEHOLDER
  "$INLAY" refresh configmap/older -n "$NS" --as "$TENANT"
  has_value older second
}

@test "a server-side apply from Git afterwards has no conflict, and the controller owns no field" {
  holds "$NS" configmap/app .data.value second
  output=$(kubectl -n "$NS" get configmap/app deployment/web -o json --show-managed-fields)
  not_said '"manager": "inlay'
  as "$TENANT" apply --server-side --field-manager git -f app.json -f web.json
  has_value app second
  restarts web 1
}

@test "the controller has no more rights than it needs, and runs as no other user" {
  for right in "watch secrets -n $NS" "watch secret/other -n $NS" "patch secret/login -n $NS" \
    "create secrets -n inlay" "patch serviceaccount/older -n $NS" "patch lease/other -n inlay" \
    "patch deployments -n kube-system" "list configmaps -n default" "patch deployments -n $GUEST"; do
    run kubectl auth can-i $right --as "$CONTROLLER_USER"
    [[ $output == no* ]] || fail "the controller may $right"
  done
  output=$(<one.log)
  not_said forbidden
  run "$INLAY" controller --settings installed.yaml
  [[ $status == 2 ]] && said "runs as admin"
}

@test "its account can do no more than refresh, also to an object that has no patch" {
  set_key "$NS" plain kept
  # kubectl reads an object before it patches it.
  grant "$CONTROLLER_USER" "$NS" get configmaps
  for change in '{"data": {"key": "mine"}}' '{"data": null}' '{"metadata": {"labels": {"a": "b"}}}' \
    '{"metadata": {"annotations": {"a": "b"}}}' '{"metadata": {"annotations": null}}' \
    '{"metadata": {"managedFields": [{}], "labels": {"a": "b"}}}'; do
    refused as "$CONTROLLER_USER" -n "$NS" patch configmap plain --type merge -p "$change"
  done
  as "$CONTROLLER_USER" -n "$NS" patch configmap plain --type merge -p '{}'
}

@test "its Pod meets the restricted Pod Security Standard" {
  kubectl -n inlay get deployment followed-controller -o json |
    jq '.spec.template + {apiVersion: "v1", kind: "Pod"} | .metadata.name = "probe"' |
    kubectl -n inlay create --dry-run=server --warnings-as-errors -f -
}

@test "a new rule reaches what exists" {
  jq -n --arg namespace "$NS" '{rules: [{name: "new", follow: true, patch: "metadata: {annotations: {new: rule}}",
    targetObjectRef: {apiVersion: "v1", kind: "ServiceAccount", $namespace, name: "older"}}]}' >rule.json
  install
  eventually holds "$NS" serviceaccount/older .metadata.annotations.new rule
}

@test "of two replicas one works, and after kill -9 half way the other finishes" {
  for number in $(seq 40); do
    config_map "$NS" "many-$number" "$FROM_SECRET" | jq '.metadata.labels.many = "yes"'
  done | as "$TENANT" create -f -
  stop one
  eventually grep -q '"stopped"' one.log
  rotate third
  start_controller two --lease-duration 3 --qps 20 --concurrency 1
  eventually metric_is two leader -eq 1
  start_controller three --lease-duration 3 --settings installed.yaml
  eventually metric_is two writes_total -gt 1
  metric_is three checks_total -eq 0
  stop two KILL
  run all_have_value third
  [[ $status != 0 ]] || fail "the first replica had finished"
  eventually all_have_value third
  metric_is three leader -eq 1
  eventually has_value older third
}

@test "a standby whose connection stalls says so, and then leads" {
  start_helper relay "$(kubectl config view -o json | jq -r '.clusters[0].cluster.server | sub(".*:"; "")')"
  jq --arg server "https://127.0.0.1:$(<relay.port)" '.clusters[0].cluster.server = $server' controller.kubeconfig >four.kubeconfig
  start_controller four --lease-duration 3
  kill -USR1 "$(<relay.pid)"
  eventually is_unhealthy four
  metric_is four stale_objects -gt 0
  stop three
  # The stalled connections stay so, and new ones work.
  kill -USR2 "$(<relay.pid)"
  eventually metric_is four leader -eq 1
  eventually serves four healthz
  stop four
  start_controller three --lease-duration 3 --settings installed.yaml
  eventually metric_is three leader -eq 1
}

@test "a change made while the policy server is down arrives when it is back" {
  port=$(kubectl get mutatingwebhookconfiguration kubewarden -o json | jq -r '.webhooks[0].clientConfig.url | capture(":(?<port>[0-9]+)/").port')
  stop_server
  rotate fourth
  eventually metric_is three 'failures_total{reason="unavailable"}' -gt 0
  has_value app third
  start_server "$port" 0
  eventually has_value app fourth
  [[ -z $(events "$NS" app) ]]
}

@test "it carries on after the API server restarts" {
  server=$(<"$CONTROL_PLANE_DIR/kube-apiserver.pid")
  kill -KILL "$server"
  # Until then it holds the port.
  eventually has_ended "$server"
  "$CONTROL_PLANE_DIR/start-kube-apiserver" </dev/null >/dev/null 2>&1 3>&- 4>&- &
  eventually kubectl get --raw /readyz
  eventually rotate fifth
  eventually has_value app fifth
  output=$(cat ./*.log)
  not_said fifth
}
