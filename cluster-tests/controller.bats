#!/usr/bin/env bats
# `inlay controller` against a real API server, with only the rights that `inlay manifest` writes.
# Each change waits out the host's cache, so the first tests share one round of changes.

load helpers
load controller

NS=followed
TENANT=system:serviceaccount:$NS:tenant
LEAVER=system:serviceaccount:$NS:leaver
FROM_SECRET="{{ fromSecret \"$NS\" \"login\" \"password\" | b64dec }}"

rotate() { kubectl -n "$NS" patch secret login -p "{\"stringData\": {\"password\": \"$1\"}}"; }

has_value() { holds "$NS" "configmap/$1" .data.value "$2"; }

# events PATTERN prints the reason and the note of each Event of the objects with such a name.
events() {
  kubectl -n "$NS" get events.events.k8s.io -o json |
    jq -r --arg name "$1" '.items[] | select(.regarding.name | test("^\($name)$")) | "\(.reason): \(.note)"'
}

has_event() { output=$(events "$1") && said "${@:2}"; }

all_have_value() { holds "$NS" configmaps '[.items[] | select(.metadata.labels.many).data.value] | unique' "[\"$1\"]"; }

add_gadget() {
  kubectl apply -f "$FIXTURES/gadget-crd.yaml"
  jq -n --arg size "$1" '{apiVersion: "late.example.com/v1", kind: "Gadget", metadata: {name: "one"}, $size}' >gadget.object
  eventually kubectl -n "$NS" create -f gadget.object
}

receipt_of() { kubectl -n "$NS" get "configmap/$1" -o json | jq -r --arg key "$PATCH-receipt" '.metadata.annotations[$key]'; }

has_other_receipt() { [[ $(receipt_of "$1") != "$2" ]]; }

has_ended() { ! kill -0 "$1"; }

restarts() { holds "$NS" replicasets '.items | length' "$(($1 + 1))"; }

setup_file() {
  cd "$BATS_FILE_TMPDIR"
  kubectl apply -f "$FIXTURES/policy-crd.yaml"
  namespace "$NS" inlay
  kubectl label namespace inlay pod-security.kubernetes.io/warn=restricted
  kubectl -n inlay create serviceaccount policy-server
  for account in tenant leaver waiting older labelled selected; do
    kubectl -n "$NS" create serviceaccount "$account"
  done
  kubectl -n "$NS" create rolebinding tenant --clusterrole edit --user "$TENANT"
  kubectl -n "$NS" create rolebinding leaver --clusterrole edit --user "$LEAVER"
  kubectl -n "$NS" create secret generic login --from-literal password=first
  kubectl -n "$NS" create rolebinding team --clusterrole edit --group remembered --group forgotten
  kubectl -n "$NS" create configmap early --from-literal key=present
  kubectl -n "$NS" create secret generic label --from-literal text=valid
  config_map "$NS" unadopted "$FROM_SECRET" | kubectl create -f -

  config_map "$NS" app "$FROM_SECRET" >app.json
  config_map "$NS" bereft "{{ (lookup \"v1\" \"ConfigMap\" \"$NS\" \"early\").data.key | default \"none\" }}" >bereft.json
  for pair in ping:pong pong:ping; do
    config_map "$NS" "${pair%:*}" "{{ (lookup \"v1\" \"ConfigMap\" \"$NS\" \"${pair#*:}\").data.value | default \"\" | sha256sum }}"
  done >loop.json
  config_map "$NS" hopeful "{{ (lookup \"v1\" \"ConfigMap\" \"$NS\" \"late\").data.key | default \"none\" }}" >hopeful.json
  config_map "$NS" custom "{{ (lookup \"late.example.com/v1\" \"Gadget\" \"$NS\" \"one\").size | default \"none\" }}" >custom.json
  kubectl -n "$NS" create deployment web --image web --replicas 0 --dry-run=client -o json |
    jq --arg key "$PATCH" --arg patch "spec: {template: {metadata: {annotations: {digest: ${FROM_SECRET/b64dec/sha256sum} }}}}" \
      'del(.status) | .metadata.annotations[$key] = $patch' >web.json
  kubectl -n "$NS" create role gadgets --verb get --resource configmaps --dry-run=client -o json |
    jq '.rules[0] += {apiGroups: ["late.example.com"], resources: ["gadgets"]}' | kubectl create -f -
  kubectl -n "$NS" create rolebinding gadgets --role gadgets --user "$TENANT"
  install_with_controller ./*.json "$FIXTURES/controller.yaml" --cluster "$FIXTURES/gadget-crd.yaml"

  start_controller one --lease-duration 3
  eventually kubectl -n inlay get secret receipt-key
  as "$TENANT" apply --server-side --field-manager git -f app.json -f hopeful.json -f custom.json -f web.json -f bereft.json -f loop.json
  create_config_map "$LEAVER" "$NS" revoked "$FROM_SECRET"
  for group in remembered forgotten; do
    create_config_map "$group-person" "$NS" "$group" "$FROM_SECRET" --as-group "$group"
  done
  has_value bereft present
  eventually has_event waiting RefreshFailed

  kubectl -n "$NS" delete rolebinding leaver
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
  for replica in one two three; do
    stop_controller "$replica" KILL
  done
  uninstall_policies
  kubectl delete -f "$FIXTURES/policy-crd.yaml" -f "$FIXTURES/gadget-crd.yaml"
}

@test "a rotation reaches an annotated object" {
  eventually has_value app second
}

@test "a Deployment restarts when its Secret changes" {
  eventually restarts 1
  holds "$NS" deployment/web .spec.template.metadata.annotations.digest \
    "$(printf second | base64 | tr -d '\n' | openssl dgst -sha256 -r | cut -d' ' -f1)"
}

@test "a source that appears late reaches an annotation and a followed rule" {
  eventually has_value hopeful arrived
  eventually holds "$NS" serviceaccount/waiting .metadata.annotations.late arrived
  [[ $(events waiting | wc -l) == 1 ]]
}

@test "a rule without follow does not reach what exists" {
  holds "$NS" serviceaccount/older .metadata.labels null
}

@test "a source's deletion reaches its reader" {
  eventually has_value bereft none
}

@test "a rule reaches the objects of a namespace that comes to be selected" {
  eventually holds "$NS" serviceaccount/selected .metadata.annotations.selected by-namespace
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
  eventually has_event 'p[io]ng' RefreshLoop
  kubectl -n "$NS" delete -f loop.json
}

@test "a person's groups count only if they are remembered" {
  eventually has_value remembered second
  eventually has_event forgotten RefreshFailed forgotten-person
  has_value forgotten first
}

@test "an Event does not quote a value that the API server finds invalid" {
  eventually has_event labelled RefreshFailed metadata.labels
  output=$(events labelled && cat one.log)
  not_said "no such label"
}

@test "an author whose right is revoked does not get the new value, and is told once" {
  eventually has_event revoked RefreshFailed "$LEAVER"
  has_value revoked first
  eventually metric_is one failing_objects -eq 3
  [[ $(events revoked | wc -l) == 1 ]]
}

@test "an object with no receipt is not adopted until someone refreshes it" {
  holds "$NS" configmap/unadopted '[.data.value, (.metadata.annotations | length)]' '["PLACEHOLDER",1]'
  "$INLAY" refresh configmap/unadopted -n "$NS" --as "$TENANT" --cache-ttl 0
  has_value unadopted second
}

@test "a server-side apply from Git afterwards has no conflict, and the controller owns no field" {
  holds "$NS" configmap/app .data.value second
  output=$(kubectl -n "$NS" get configmap/app deployment/web -o json --show-managed-fields)
  not_said '"manager": "inlay'
  as "$TENANT" apply --server-side --field-manager git -f app.json -f web.json
  has_value app second
  restarts 1
}

@test "the controller has no more rights than it needs, and runs as no other user" {
  for right in "watch secrets -n $NS" "watch secret/other -n $NS" "patch secret/login -n $NS" \
    "create secrets -n inlay" "patch serviceaccount/older -n $NS" "patch lease/other -n inlay"; do
    run kubectl auth can-i $right --as "system:serviceaccount:${CONTROLLER_ACCOUNT/\//:}"
    [[ $output == no* ]] || fail "the controller may $right"
  done
  output=$(<one.log)
  not_said forbidden
  run "$INLAY" controller --settings installed.yaml
  [[ $status == 2 ]] && said "runs as admin"
}

@test "its Pod meets the restricted Pod Security Standard" {
  kubectl -n inlay get deployment followed-controller -o json |
    jq '.spec.template + {apiVersion: "v1", kind: "Pod"} | .metadata.name = "probe"' |
    kubectl -n inlay create --dry-run=server --warnings-as-errors -f -
}

@test "a new rule reaches what exists, and a planted receipt gives no rights" {
  uninstall_policies
  kubectl -n "$NS" get configmap app -o json |
    jq '.metadata |= {name: "planted", namespace, annotations} | .data.value = "mine"' | kubectl create -f -
  jq -n --arg namespace "$NS" '{rules: [{name: "new", follow: true, patch: "metadata: {annotations: {new: rule}}",
    targetObjectRef: {apiVersion: "v1", kind: "ServiceAccount", $namespace, name: "older"}}]}' >rule.json
  install_with_controller ./*.json "$FIXTURES/controller.yaml" --cluster "$FIXTURES/gadget-crd.yaml"
  eventually holds "$NS" serviceaccount/older .metadata.annotations.new rule
  eventually has_event planted NotFollowed
  has_value planted mine
}

@test "of two replicas one works, and after kill -9 half way the other finishes" {
  for number in $(seq 12); do
    config_map "$NS" "many-$number" "$FROM_SECRET" | jq '.metadata.labels.many = "yes"'
  done | as "$TENANT" create -f -
  stop_controller one
  eventually grep -q '"stopped"' one.log
  rotate third
  start_controller two --lease-duration 3 --qps 10 --concurrency 1
  eventually metric_is two leader -eq 1
  start_controller three --lease-duration 3 --settings installed.yaml
  eventually metric_is two writes_total -gt 1
  metric_is three checks_total -eq 0
  stop_controller two KILL
  run all_have_value third
  [[ $status != 0 ]] || fail "the first replica had finished"
  eventually all_have_value third
  metric_is three leader -eq 1
  eventually has_value unadopted third
}

@test "a new key is brought to the receipts, and the old one can go" {
  receipt=$(receipt_of app)
  kubectl -n inlay get secret receipt-key -o json |
    jq --arg key "$(openssl rand -base64 32)" '.data = {$key, previous: .data.key}' | kubectl replace -f -
  eventually has_other_receipt app "$receipt"
  eventually metric_is three stale_objects -eq "$(metric three failing_objects)"
  kubectl -n inlay patch secret receipt-key -p '{"data": {"previous": null}}'
}

@test "a change made while the policy server is down arrives when it is back" {
  port=$(kubectl get mutatingwebhookconfiguration kubewarden -o json | jq -r '.webhooks[0].clientConfig.url | capture(":(?<port>[0-9]+)/").port')
  stop_server
  rotate fourth
  eventually metric_is three 'failures_total{reason="unavailable"}' -gt 0
  has_value app third
  start_server "$port" 0
  eventually has_value app fourth
  [[ -z $(events app) ]]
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
  has_value planted mine
  has_value revoked first
  output=$(cat ./*.log)
  not_said fifth
}

@test "the loss of the key stops only the following" {
  kubectl -n inlay delete secret receipt-key
  eventually kubectl -n inlay get secret receipt-key
  eventually has_event app NotFollowed
  as "$TENANT" apply --server-side --field-manager git -f app.json
  rotate sixth
  eventually has_value app sixth
  has_value remembered fifth
}
