#!/usr/bin/env bats
# `inlay explain` on stored objects, under the policies that `inlay manifest` writes.

load helpers
load narrow

setup_file() {
  cd "$BATS_FILE_TMPDIR"
  namespace explained
  kubectl -n explained create secret generic login --from-literal key=hunter2
  config_map explained app '{{ fromSecret "explained" "login" "key" | b64dec }}' >app.json
  cat >settings.yaml <<'SETTINGS'
rules:
- name: proxy
  targetObjectRef: {apiVersion: v1, kind: Pod, namespace: explained}
  podTemplates: true
  forEach: containers
  patch: 'env: [{name: PROXY, value: proxy.example.com}]'
- name: team
  targetObjectRef: {apiVersion: v1, kind: ConfigMap, namespace: explained, name: app}
  patch: 'metadata: {labels: {team: shop}}'
SETTINGS
  kubectl -n kubewarden create serviceaccount explained
  inlay manifest app.json settings.yaml --name explained --service-account kubewarden/explained >installed.yaml
  install_policies --account kubewarden/explained installed.yaml
  as admin apply -f app.json
  as admin -n explained create deployment web --image web --replicas 0
  kubectl -n explained create configmap plain
}

teardown_file() { uninstall_policies; }

version_of_app() { kubectl -n explained get configmap app -o jsonpath='{.metadata.resourceVersion}'; }

@test "both policies tell of a stored object, with no value and no write" {
  local before
  before=$(version_of_app)
  run inlay explain configmap/app -n explained
  [[ $status == 0 ]]
  said "ConfigMap explained/app: would be unchanged" "reads Secret explained/login: allowed" \
    "sets data.value, which has that value already" 'rule "team" ran'
  not_said hunter2
  [[ $(version_of_app) == "$before" ]]
}

@test "a field of a pod template is traced to its rule" {
  run inlay explain deploy/web -n explained --field 'spec.template.spec.containers[name=web].env[name=PROXY]'
  said 'env[0] is set by rule "proxy"'
  run inlay explain deploy/web -n explained --field spec.replicas
  said "spec.replicas is set by no patch that ran"
}

@test "a changed source shows as a change" {
  kubectl -n explained patch secret login -p '{"stringData": {"key": "rotated"}}'
  [[ $(inlay explain cm/app -n explained -o json | jq -c '.[0] | [.outcome, .steps[0].changed]') == '["changed",["/data/value"]]' ]]
}

@test "a rule whose policy is not sent the object says why" {
  kubectl apply -f "$FIXTURES/policy-crd.yaml"
  kubectl wait --for condition=Established -f "$FIXTURES/policy-crd.yaml"
  kubectl apply -f "$BATS_FILE_TMPDIR/installed.yaml"
  run inlay explain configmap/plain -n explained
  kubectl delete clusteradmissionpolicies -l app.kubernetes.io/part-of=explained
  said 'rule "team" did not run: it is for another name'
}

@test "what cannot be explained is named" {
  run inlay explain configmap/absent -n explained
  [[ $status == 2 ]]
  said "ConfigMap explained/absent"
  run inlay explain configmap/app -n explained --as nobody
  [[ $status == 2 ]]
  said forbidden
}
