#!/usr/bin/env bats
# What a rule makes is what the API server stores, though it has worked on the object before.

load helpers
load narrow

NS=results

runtime_class() {
  jq -n --arg name "$1" --arg cpu "$2" '{apiVersion: "node.k8s.io/v1", kind: "RuntimeClass",
    metadata: {$name}, handler: "a", overhead: {podFixed: {$cpu}}}'
}

# service NAME TYPE TARGET-PORT prints one.
service() {
  jq -n --arg name "$1" --arg type "$2" --arg targetPort "$3" '{apiVersion: "v1", kind: "Service",
    metadata: {$name}, spec: {$type, ports: [{port: 80, $targetPort}]}}'
}

set_facts() { kubectl -n "$NS" patch configmap facts -p "{\"data\": {\"$1\": \"$2\"}}"; }

setup_file() {
  cd "$BATS_FILE_TMPDIR"
  namespace "$NS"
  kubectl -n "$NS" create configmap facts --from-literal port=8080 --from-literal password=first
  kubectl create priorityclass results --value 7 --preemption-policy Never
  { runtime_class results-small 1 && runtime_class results-large 2; } | kubectl create -f -
  service balanced LoadBalancer web | kubectl -n "$NS" create -f -
  grant system:node:results "$NS" create pods
  eventually kubectl -n "$NS" get serviceaccount default
  kubectl -n "$NS" run debugged --image app
  kubectl -n "$NS" debug debugged --profile restricted --image busybox
  kubectl -n kubewarden create serviceaccount results
  inlay manifest "$FIXTURES/results.yaml" --name results --service-account kubewarden/results >installed.yaml
  install_policies --account kubewarden/results installed.yaml
}

teardown_file() {
  uninstall_policies
  kubectl delete priorityclass/results runtimeclass/results-small runtimeclass/results-large
  kubectl delete namespace "$NS" --wait=false
}

@test "a Pod loses its token, and gets the priority and the overhead of its new classes" {
  as admin -n "$NS" run quiet --image app
  holds "$NS" pod/quiet '.spec | [.volumes, .containers[].volumeMounts, .priority, .preemptionPolicy]' \
    '[null,null,7,"Never"]'
  as admin -n "$NS" run sandboxed --image app --overrides '{"spec": {"runtimeClassName": "results-small"}}'
  holds "$NS" pod/sandboxed .spec.overhead.cpu 2
}

@test "a mirror Pod is passed over, if a node sends it" {
  local pod=(-n "$NS" run static --image app --annotations kubernetes.io/config.mirror=1
    --overrides '{"spec": {"nodeName": "results"}}')
  run as admin "${pod[@]}"
  said "mirror pod may not reference secrets"
  as system:node:results "${pod[@]}"
}

@test "a Pod with an older debug container can be debugged again" {
  as admin -n "$NS" debug debugged --profile restricted --image busybox
  holds "$NS" pod/debugged '[.spec.ephemeralContainers[].image]' '["busybox","mirror.example.com/library/busybox"]'
}

@test "a token takes its field's type and follows its source, under either apply" {
  local flag port=8080
  for flag in --server-side=false --server-side; do
    service "web-$port" ClusterIP app-port | tee "$BATS_TEST_TMPDIR/service" | as admin -n "$NS" apply "$flag" -f -
    holds "$NS" "service/web-$port" '[.spec.ports[].targetPort]' "[$port]"
    set_facts port $((port + 1))
    as admin -n "$NS" label "service/web-$port" a=b
    holds "$NS" "service/web-$port" '[.spec.ports[].targetPort]' "[$((port + 1))]"
    as admin -n "$NS" apply "$flag" -f "$BATS_TEST_TMPDIR/service"
    holds "$NS" "service/web-$port" '[.spec.ports[].targetPort]' "[$((port + 1))]"
    port=$((port + 1))
  done
}

@test "a token in a name is refused" {
  service web-app-port ClusterIP web >"$BATS_TEST_TMPDIR/service"
  refused as admin -n "$NS" apply --server-side -f "$BATS_TEST_TMPDIR/service"
  said metadata.name
}

login() {
  kubectl -n "$NS" create secret docker-registry web --docker-server registry.example.com \
    --docker-username robot --docker-password "$1" --dry-run=client -o json
}

@test "a registry login is what kubectl would write for the real password, also after that changes" {
  login __PASSWORD__ | as admin apply --server-side -f -
  holds "$NS" secret/web .data "$(login first | jq -c .data)"
  set_facts password second-one
  as admin -n "$NS" label secret web a=b
  holds "$NS" secret/web .data "$(login second-one | jq -c .data)"
  login __PASSWORD__ | as admin apply --server-side -f -
  holds "$NS" secret/web .data "$(login second-one | jq -c .data)"
}

@test "a default class reaches a new load balancer, and blocks no write of another Service" {
  service balanced-new LoadBalancer web | as admin -n "$NS" create -f -
  holds "$NS" service/balanced-new .spec.loadBalancerClass example.com/internal
  service balanced-inner ClusterIP web | as admin -n "$NS" create -f -
  as admin -n "$NS" label service balanced a=b
  holds "$NS" service/balanced .spec.loadBalancerClass null
}
