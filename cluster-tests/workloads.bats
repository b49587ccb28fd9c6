#!/usr/bin/env bats
# Controllers copy annotations. The copies neither run a patch again nor lend it their rights.

load helpers

setup_file() {
  namespace apps
  kubectl get namespace platform || namespace platform
  kubectl -n platform create configmap cluster-info --from-literal value=heron
  kubectl -n apps create configmap private --from-literal value=hidden
  grant alice apps get,create,update,patch configmaps,deployments.apps,deployments.apps/scale
  # So that RBAC is not what stops a Pod's template.
  grant system:serviceaccount:kube-system:replicaset-controller apps get configmaps
  eventually kubectl -n apps get serviceaccount default
  install_annotations
}

teardown_file() { uninstall_policies; }

# deployment NAME JQ-FILTER prints a Deployment, changed by the filter.
deployment() {
  kubectl -n apps create deployment "$1" --image example.com/app:1 --dry-run=client -o json |
    jq --arg key "$PATCH" "${@:2}"
}

appending() {
  deployment web '
    .spec.template.spec.containers[0].args = ["serve"]
    | .metadata.annotations = {
        "\($key)-type": "application/json-patch+json",
        ($key): "- op: add
  path: /spec/template/spec/containers/0/args/-
  value: --cluster={{ fromConfigMap \"platform\" \"cluster-info\" \"value\" }}"}'
}

# labelling_pods NAME NAMESPACE CONFIG-MAP prints a Deployment whose Pods look a label up.
labelling_pods() {
  deployment "$1" --arg source "\"$2\" \"$3\"" '.spec.template.metadata.annotations[$key] =
    "metadata:\n  labels:\n    found: {{ fromConfigMap \($source) \"value\" }}"'
}

# of APP FILTER is a jq filter that maps the items of a list that belong to that Deployment.
of() { echo "[.items[] | select(.metadata.labels.app == \"$1\") | $2]"; }

has_one_replica_set_and_one_appended_item() {
  local args='["serve","--cluster=heron"]' containers=.spec.template.spec.containers
  eventually holds apps deployment/web \
    '.status.observedGeneration == .metadata.generation and .status.updatedReplicas == .spec.replicas' true
  holds apps deployment/web "$containers[0].args" "$args"
  holds apps replicasets "$(of web "$containers[0].args")" "[$args]"
}

@test "a patch that appends to the pod template ends with one ReplicaSet and one item" {
  appending | as alice apply -f -
  has_one_replica_set_and_one_appended_item

  as alice -n apps label deployment web tier=front
  as alice -n apps scale deployment web --replicas 2
  as admin -n apps annotate deployment web "$PATCH-refresh=1"
  has_one_replica_set_and_one_appended_item

  appending | as alice apply -f -
  has_one_replica_set_and_one_appended_item
  appending | as alice replace -f -
  has_one_replica_set_and_one_appended_item
}

@test "a Pod made from a pod template gets public values" {
  labelling_pods open platform cluster-info | as alice create -f -
  eventually holds apps pods "$(of open .metadata.labels.found)" '["heron"]'
}

@test "a Pod made from a pod template gets no others, though author and controller may read them" {
  local failure='.status.conditions[]? | select(.type == "ReplicaFailure") | .message'
  labelling_pods closed apps private | as alice create -f -
  eventually holds apps replicasets \
    "$(of closed "$failure"' | test("denied the request") and test("public")')" '[true]'
  holds apps pods "$(of closed .metadata.name)" '[]'
}
