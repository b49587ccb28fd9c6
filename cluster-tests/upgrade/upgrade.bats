#!/usr/bin/env bats
# The steps of CHANGELOG.md, on a cluster of its own that is as release 032341e left it.
#
# installed.yaml is what that release's `inlay manifest` wrote for settings.yaml and manifests/. stored.json is
# what an API server held after a server-side apply through that release's module, while the source said `heron`.

load ../helpers
load ../manual
load ../controller

setup_file() {
  cd "$BATS_FILE_TMPDIR"
  cp -r "$BATS_TEST_DIRNAME"/{manifests,settings.yaml} .
  start_without_inlay
  namespace inlay upgrade upgrade-facts
  kubectl -n upgrade-facts create configmap facts --from-literal value=heron
  kubectl -n kubewarden create secret generic inlay-receipt-key
  kubectl apply -f "$BATS_TEST_DIRNAME/installed.yaml"
  # They are for the earlier module, and so are not served.
  stored_policies >stored-policies.json
  kubectl create -f "$BATS_TEST_DIRNAME/stored.json"
  # A create makes its sender the owner of every field.
  jq -r '.metadata | "\(.name) \({metadata: {managedFields}})"' "$BATS_TEST_DIRNAME/stored.json" |
    while read -r name owners; do kubectl -n upgrade patch deployment "$name" --type merge -p "$owners"; done
}

setup() { cd "$BATS_FILE_TMPDIR"; }

teardown_file() { stop one KILL; }

templates() { kubectl -n upgrade get deployments -o json | jq -c '[.items[].spec.template]'; }

templates_are() { diff <(templates | jq .) <(jq . <<<"$1"); }

@test "the objects keep their values through each step, and then follow their source" {
  before=$(templates)
  [[ $before == *'"region":"heron"'* ]]
  run_session '$ inlay lint manifests settings.yaml # exit code 1' '...receiptKey...'
  sed -i /receiptKey/d settings.yaml
  open_page CHANGELOG.md
  follow_until '3. Apply your manifests once'

  # No kubelet runs the controller's Deployment.
  account_kubeconfig "$CONTROLLER_ACCOUNT" >controller.kubeconfig
  start_controller one
  eventually metric_is one checks_total -ge 10
  as admin -n upgrade label deployments --all seen=yes
  templates_are "$before"
  follow_until '4. Check'
  # That release had run the removal of the second argument twice.
  before=${before/'["serve"]'/'["serve","--port"]'}
  templates_are "$before"
  follow_to_end

  kubectl -n upgrade-facts patch configmap facts -p '{"data": {"value": "stork"}}'
  eventually templates_are "${before//heron/stork}"
}
