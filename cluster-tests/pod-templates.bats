#!/usr/bin/env bats
# The example rules, all together under the policy that `inlay manifest` writes for them. Each kind
# of workload rolls out once, and then stays still however it is sent again.

load helpers
load narrow

NS=rollouts
OLDER=rollouts-older
LIMITED=rollouts-limited
SOURCES=rollouts-sources
# The sidecar is first, so that the rules for each container see it.
RULES=(sidecar workload-proxy ca-volume default-requests security-context scratch-limit zone-spread
  node-pool registry-mirror image-pull-secret namespace-labels job-cleanup allowed-registries
  internal-load-balancer created-by namespace-defaults cluster-tokens)
# What the rules make of each container, in a template and in a Pod.
CONTAINERS='[.initContainers[], .containers[] | [.name, [.env[].name],
  .securityContext.runAsNonRoot, [.volumeMounts[].name | select(. == "company-ca")]]]'
PATCHED='[["log-shipper",["HTTPS_PROXY","NO_PROXY"],true,["company-ca"]],'
PATCHED+='["web",["HTTPS_PROXY","NO_PROXY","PORT"],true,["company-ca"]]]'

# workload KIND [NAMESPACE] prints one, whose name is its kind in lower case.
workload() {
  jq -n --arg kind "$1" --arg namespace "${2:-$NS}" -f "$FIXTURES/workload.jq"
}

of_examples() { sed "s/\bplatform\b/$SOURCES/" "$ROOT/examples/$1"; }

setup_file() {
  local name files=()
  cd "$BATS_FILE_TMPDIR"
  namespace "$NS" "$OLDER" "$LIMITED" "$SOURCES"
  kubectl label namespace "$NS" "$LIMITED" pod-security.kubernetes.io/enforce=restricted \
    example.com/pool=007 example.com/team=web
  of_examples workload-proxy/cluster.yaml | kubectl create -f -
  of_examples host-name/cluster.yaml | kubectl create -f -
  # A DaemonSet makes a Pod for each Node that has no taint.
  kubectl create -f - <<<'{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "rollouts"}}'
  kubectl patch node rollouts --type merge -p '{"spec": {"taints": null}}'
  for name in Deployment StatefulSet DaemonSet Job; do workload "$name" "$OLDER"; done | kubectl apply -f -

  for name in "${RULES[@]}"; do
    of_examples "$name/settings.yaml" >"$name.yaml"
    files+=("$name.yaml")
  done
  kubectl -n kubewarden create serviceaccount rollouts
  inlay manifest "${files[@]}" --name rollouts --service-account kubewarden/rollouts >installed.yaml
  install_policies --account kubewarden/rollouts installed.yaml
}

teardown_file() {
  uninstall_policies
  kubectl delete node rollouts
  kubectl delete namespace "$NS" "$OLDER" "$LIMITED" --wait=false
}

# of KIND FILTER is a jq filter that maps the items of a list that come from that workload.
of() { echo "[.items[] | select(.metadata.labels.app == \"${1,,}\") | $2]"; }

has_been_seen() {
  holds "$1" "$2" '(.status.observedGeneration // .metadata.generation) == .metadata.generation' true
}

# rolls_out_once KIND TEMPLATE-PATH [REVISION-KIND]
rolls_out_once() {
  local object=${1,,}/${1,,} pods verb
  workload "$1" | as admin apply -f -
  holds "$NS" "$object" "$2.spec | $CONTAINERS" "$PATCHED"
  holds "$NS" "$object" "$2 | [keys, (.metadata | keys - [\"creationTimestamp\"])]" '[["metadata","spec"],["labels"]]'
  if [[ $1 == CronJob ]]; then
    # A run that it has missed starts at once.
    kubectl -n "$NS" patch "$object" --subresource status --type merge \
      -p "{\"status\": {\"lastScheduleTime\": \"$(($(date +%Y) - 2))-06-01T00:00:00Z\"}}"
  fi
  eventually holds "$NS" pods "$(of "$1" ".spec | $CONTAINERS")" "[$PATCHED]"
  holds "$NS" pods "$(of "$1" .spec.containers[].resources.requests.cpu)" '["100m"]'
  pods=$(kubectl -n "$NS" get pods -o json | jq -c "$(of "$1" .metadata.uid)")

  for verb in apply "apply --server-side" replace; do
    # The API server gives a Job a selector, which the manifest lacks and no update may drop.
    [[ $1/$verb == Job/replace ]] || workload "$1" | as admin $verb -f -
  done
  as admin -n "$NS" label "$object" tier=front
  eventually has_been_seen "$NS" "$object"
  holds "$NS" "$object" "$2.spec | $CONTAINERS" "$PATCHED"
  holds "$NS" pods "$(of "$1" .metadata.uid)" "$pods"
  [[ -z ${3:-} ]] || holds "$NS" "$3" "$(of "$1" 1)" '[1]'
  # A Deployment's generation also counts changes to its annotations.
  [[ $1 == Deployment ]] || holds "$NS" "$object" .metadata.generation 1
}

@test "a Deployment rolls out once" { rolls_out_once Deployment .spec.template replicasets; }
@test "a StatefulSet rolls out once" { rolls_out_once StatefulSet .spec.template controllerrevisions; }
@test "a DaemonSet rolls out once" { rolls_out_once DaemonSet .spec.template controllerrevisions; }
@test "a ReplicaSet rolls out once" { rolls_out_once ReplicaSet .spec.template; }
@test "a ReplicationController rolls out once" { rolls_out_once ReplicationController .spec.template; }
@test "a Job rolls out once" { rolls_out_once Job .spec.template; }
@test "a CronJob rolls out once" { rolls_out_once CronJob .spec.jobTemplate.spec.template jobs; }

@test "a workload that is older than the rules rolls out at its next refresh, and at no later one" {
  local round name
  for round in 1 2; do
    as admin -n "$OLDER" annotate deployment/deployment statefulset/statefulset daemonset/daemonset \
      --overwrite "$PATCH-refresh=$round"
    for name in deployment statefulset daemonset; do
      eventually has_been_seen "$OLDER" "$name/$name"
    done
    eventually holds "$OLDER" replicasets,controllerrevisions '[.items[].metadata.labels.app] | sort | join(" ")' \
      "daemonset daemonset deployment deployment statefulset statefulset"
  done
  holds "$OLDER" replicasets '[.items[].spec.template.spec.initContainers | length] | sort' '[0,1]'
}

@test "a Job that is older than the rules keeps its template, and can be updated" {
  run as admin -n "$OLDER" patch job job -p '{"spec": {"suspend": true}}'
  said patched immutable
  holds "$OLDER" job/job '[.spec.suspend, .spec.template.spec.initContainers]' '[true,null]'
}

# makes_one_pod NAMESPACE NAME JQ-FILTER POD-FILTER EXPECTED applies a changed Deployment server-side.
makes_one_pod() {
  workload Deployment "$1" | sed "s/\"deployment\"/\"$2\"/" | jq "$3" | as admin apply --server-side -f -
  eventually holds "$1" "deployment/$2" .status.replicas 1
  holds "$1" pods "$(of "$2" "$4")" "[$5]"
}

@test "the recipes make Pods under a LimitRange whose limits are below their requests" {
  create v1 LimitRange "$LIMITED" '{name: "small"}' '{spec: {limits: [{type: "Container",
    default: {cpu: "50m", memory: "64Mi"}, max: {cpu: "80m", memory: "100Mi"}}]}}' -o json | kubectl create -f -
  makes_one_pod "$LIMITED" limited . .spec.containers[].resources.requests.memory '"64Mi"'
}

@test "and within a Pod's own limit" {
  makes_one_pod "$NS" bounded '.spec.template.spec.resources.limits.memory = "200Mi"' \
    .spec.containers[].resources '{}'
}

@test "and under a selector that uses their label, or rules it out" {
  local team='.metadata.labels["example.com/team"]'
  makes_one_pod "$NS" selecting '(.spec.selector.matchLabels, .spec.template.metadata.labels)
    += {"example.com/team": "sales"}' "$team" '"sales"'
  makes_one_pod "$NS" excluding '.spec.selector.matchExpressions =
    [{key: "example.com/team", operator: "DoesNotExist"}]' "$team" null
  makes_one_pod "$NS" labelled '.spec.template.metadata.labels["example.com/team"] = "sales"' "$team" '"web"'
}

@test "the API server takes what the rules for Pods alone make" {
  as admin -n "$NS" run alone --image registry.example.com/web:1
  holds "$NS" pod/alone '[.metadata.labels["example.com/team"], .spec.nodeSelector, .spec.imagePullSecrets]' \
    '["web",{"example.com/pool":"007"},[{"name":"registry"}]]'
  holds "$NS" pod/alone '[.spec.tolerations[].key]' \
    '["node.kubernetes.io/not-ready","node.kubernetes.io/unreachable","example.com/pool"]'
}

@test "and what the rules for other kinds make" {
  run as admin create namespace rollouts-new --dry-run=server -o yaml
  said "example.com/created-by: admin" "pod-security.kubernetes.io/enforce: baseline"
  run create v1 Service "$NS" '{name: "web", labels: {"example.com/tokens": ""}, annotations: {host: "web.CLUSTER-DOMAIN"}}' \
    '{spec: {type: "LoadBalancer", ports: [{port: 80}]}}' -o yaml
  said "aws-load-balancer-scheme: internal" "host: web.apps.heron.example.com"
}

@test "a refusal of a template reaches whoever applies the workload, with the path in it" {
  refused as admin -n "$NS" create cronjob public --schedule @daily --image busybox
  said "spec.jobTemplate.spec.template.spec.containers[0].image: must come from"
}

@test "a rule for a subresource checks the container that kubectl debug adds" {
  as admin -n "$NS" run debugged --image registry.example.com/web:1
  refused as admin -n "$NS" debug debugged --profile restricted --image busybox
  said "spec.ephemeralContainers[0].image: must come from"
  as admin -n "$NS" debug debugged --profile restricted --image registry.example.com/debug:1
  holds "$NS" pod/debugged '[.spec.ephemeralContainers[].image]' '["registry.example.com/debug:1"]'
}
