#!/usr/bin/env bats
# Objects that release 032341e stored, under today's module, by the steps of CHANGELOG.md.

load helpers

# Each line has a manifest, and what that release stored for it while the source said `heron`.
CASES=$FIXTURES/stored-by-v2.jsonl

setup_file() {
  namespace upgrade upgrade-facts
  kubectl -n upgrade-facts create configmap facts --from-literal value=heron
  grant gitops upgrade get,list,create,update,patch deployments.apps
  grant gitops upgrade-facts get configmaps
  jq .stored "$CASES" | as gitops create -f -
  # No field manager owned what that release's policy added.
  for name in $(kubectl -n upgrade get deployments -o name); do
    kubectl -n upgrade patch "$name" --type merge -p '{"metadata": {"managedFields": [{}]}}'
  done
  jq .manifest "$CASES" >"$BATS_FILE_TMPDIR/manifests.json"
  "$INLAY" manifest "$BATS_FILE_TMPDIR/manifests.json" >"$BATS_FILE_TMPDIR/install.yaml"
  install_policies "$BATS_FILE_TMPDIR/install.yaml"
}

teardown_file() { uninstall_policies; }

templates() { kubectl -n upgrade get deployments -o json | jq -c '[.items[].spec.template]'; }

@test "they keep their values through the upgrade's steps, and then follow their source" {
  before=$(templates)
  as admin -n upgrade label deployments --all seen=yes
  [[ $(templates) == "$before" ]]
  as gitops apply --server-side --force-conflicts -f - <"$BATS_FILE_TMPDIR/manifests.json"
  [[ $(templates) == "$before" ]]
  "$INLAY" diff -n upgrade deployments

  kubectl -n upgrade-facts patch configmap facts -p '{"data": {"value": "stork"}}'
  "$INLAY" refresh -n upgrade deployments
  [[ $(templates) == "${before//heron/stork}" ]]
}
