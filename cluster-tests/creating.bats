#!/usr/bin/env bats
# Rules with `create` on a real API server, with only the rights that `inlay manifest` writes.

load helpers
load controller

TENANT=example.com/tenant
LOGIN='.data[".dockerconfigjson"] | @base64d'

set_login() {
  kubectl -n "$1" create secret generic registry --type kubernetes.io/dockerconfigjson \
    --from-literal ".dockerconfigjson=$2" --dry-run=client -o json | kubectl apply -f -
}

# labelled NAMESPACE LABEL... creates a namespace.
labelled() { kubectl create namespace "$1" --dry-run=client -o json | kubectl label --local -f - "${@:2}" -o json | kubectl create -f -; }

lacks() { output=$(kubectl -n "$1" get "$2" --ignore-not-found -o name) && [[ -z $output ]]; }

as_controller() { kubectl --kubeconfig controller.kubeconfig "$@"; }

# controller_applies NAMESPACE NAME JQ-FILTER sends the controller's empty Secret, as the filter changes it.
controller_applies() {
  jq -n --arg namespace "$1" --arg name "$2" '{apiVersion: "v1", kind: "Secret", metadata: {$name, $namespace,
    labels: {"inlay/created-by": "pull-secret", "inlay/not filled in": ""}}} | '"$3" |
    as_controller apply --server-side --field-manager inlay-create -f -
}

is_denied() {
  ! output=$("${@:2}" 2>&1) || fail "not denied: $output" || return
  said "$1"
}

setup_file() {
  cd "$BATS_FILE_TMPDIR"
  kubectl apply -f "$FIXTURES/policy-crd.yaml"
  kubectl get namespace platform || namespace platform
  set_login platform '{"first":1}'
  labelled copies-early "$TENANT=true"
  labelled copies-own "$TENANT=true"
  set_login copies-own '{"own":1}'
  namespace copies-none
  install_with_controller "$ROOT"/examples/{copied-pull-secret,default-network-policy,namespace-quota}/settings.yaml \
    "$FIXTURES/creating.yaml"
  start_controller one
}

setup() { cd "$BATS_FILE_TMPDIR"; }

teardown_file() {
  remove_controller
  kubectl delete validatingadmissionpolicies,validatingadmissionpolicybindings followed-account
  kubectl -n platform delete secret/registry configmap/late-source --ignore-not-found
}

@test "old and new namespaces get their objects, and others get none" {
  eventually holds copies-early secret/registry "$LOGIN" '{"first":1}'
  labelled copies-new "$TENANT=true" example.com/size=small
  eventually holds copies-new secret/registry '[.type, .metadata.labels]' \
    '["kubernetes.io/dockerconfigjson",{"inlay/created-by":"pull-secret"}]'
  eventually holds copies-new serviceaccount/default .imagePullSecrets '[{"name":"registry"}]'
  eventually holds copies-new networkpolicy/same-namespace .spec.ingress '[{"from":[{"podSelector":{}}]}]'
  eventually holds copies-new resourcequota/size '.spec.hard["requests.cpu"]' 4
  eventually holds copies-new pvc/scratch .spec.resources.requests.storage 1Gi
  eventually metric_is one stale_objects -eq 0
  lacks copies-none secret/registry
}

@test "a full quota is reported and retried, and a terminating namespace is left alone" {
  namespace copies-full
  kubectl -n copies-full create quota none --hard secrets=0
  kubectl -n copies-full patch quota none --subresource status -p '{"status": {"hard": {"secrets": "0"}, "used": {"secrets": "0"}}}'
  kubectl label namespace copies-full "$TENANT=true"
  eventually has_event copies-full registry CreateFailed quota
  kubectl -n copies-full delete quota none
  eventually holds copies-full secret/registry "$LOGIN" '{"first":1}'

  kubectl patch namespace copies-full -p '{"metadata": {"finalizers": ["example.com/hold"]}}'
  kubectl delete namespace copies-full --wait=false
  eventually lacks copies-full secret/registry
  eventually metric_is one stale_objects -eq 0
  output=$(<one.log)
  not_said "being terminated"
  kubectl patch namespace copies-full --type merge -p '{"metadata": {"finalizers": null}}'
}

@test "a deleted copy returns, an edit is overruled, and sources are followed" {
  kubectl -n copies-new delete secret registry --wait=false
  eventually holds copies-new secret/registry "$LOGIN" '{"first":1}'
  as admin -n copies-new patch secret registry -p '{"stringData": {".dockerconfigjson": "{}"}}'
  holds copies-new secret/registry "$LOGIN" '{"first":1}'
  set_login platform '{"second":2}'
  kubectl label namespace copies-new --overwrite example.com/size=large
  eventually holds copies-new secret/registry "$LOGIN" '{"second":2}'
  eventually holds copies-new resourcequota/size '.spec.hard["requests.cpu"]' 32
}

@test "a missing source is reported, and neither makes nor leaves an empty object" {
  labelled copies-late example.com/late=true
  eventually has_event copies-late late CreateFailed "ConfigMap platform/late-source was not found"
  lacks copies-late configmap/late
  output=$("$INLAY" status --service-account inlay/policy-server 2>&1) || true
  said 'rule "late-copy" has not created' "ConfigMap copies-late/late" "somebody else made Secret copies-own/registry"
  set_key platform late-source here
  eventually holds copies-late configmap/late .data.key here
  kubectl -n platform delete configmap late-source
  eventually has_event copies-late late RefreshFailed
  holds copies-late configmap/late .data.key here
}

@test "the account can create only what a rule fills in, and delete only what it created" {
  is_denied "cannot patch" controller_applies copies-none other .
  is_denied "cannot create" as_controller -n copies-none create secret generic registry
  is_denied "inlay/not filled in" controller_applies copies-none registry .
  for namespace in copies-none kubewarden; do
    is_denied "may create only what a rule fills in" controller_applies "$namespace" registry \
      'del(.metadata.labels["inlay/not filled in"]) | .stringData = {a: "b"}'
  done
  is_denied "may delete only what it has created" as_controller -n copies-own delete secret registry --wait=false
}

@test "plan shows what would be created and deleted, and what somebody else made" {
  jq -n --arg key "$TENANT" '{apiVersion: "v1", kind: "Namespace"}
    | (.metadata = {name: "copies-none", labels: {($key): "true"}}), (.metadata = {name: "copies-new"})' >what-if.json
  "$INLAY" plan secrets,pvc -A --cluster what-if.json -o json >plan.json || true
  output=$(jq -r '.objects[] | "\(.object.namespace)/\(.object.name) \([.effects[].effect] | join(","));"' plan.json)
  said "copies-none/registry created;" "copies-none/scratch created;" "copies-new/registry deleted;" \
    "copies-own/registry madeByAnother;"
  not_said copies-new/scratch
  not_said copies-early
  output=$(<plan.json)
  not_said "$(kubectl -n platform get secret registry -o json | jq -r '.data[]')"
  lacks copies-none secret/registry
}

@test "a namespace that is no longer selected loses only what was created, and keeps its claim" {
  # A copy of a created object, with its label and its field managers.
  kubectl -n copies-early get secret registry -o json --show-managed-fields |
    jq '.metadata |= (.namespace = "copies-none" | del(.uid, .resourceVersion))' | as admin create -f -
  as admin -n copies-own label secret registry inlay/created-by=pull-secret
  kubectl label namespace copies-own copies-new "$TENANT-"
  eventually lacks copies-new secret/registry
  eventually lacks copies-own networkpolicy/same-namespace
  as admin -n copies-new label pvc scratch still=writable
  holds copies-new pvc/scratch '[.metadata.deletionTimestamp, .spec.resources.requests.storage]' '[null,"1Gi"]'
  eventually metric_is one stale_objects -eq 1
  kubectl -n copies-own get secret registry
  kubectl -n copies-none get secret registry
}

@test "what changed while the controller was down is caught up with" {
  stop one
  kubectl label namespace copies-early "$TENANT-"
  kubectl label namespace copies-new "$TENANT=true"
  start_controller two
  eventually lacks copies-early secret/registry
  eventually holds copies-new secret/registry "$LOGIN" '{"second":2}'
}
