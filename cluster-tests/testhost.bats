#!/usr/bin/env bats
# The test host answers from a real API server as Kubewarden did when it was recorded.

load helpers

ACCOUNT=system:serviceaccount:kubewarden:policy-server

# Other files expect the account to have its default rights.
teardown() { kubectl delete clusterrole,clusterrolebinding recorded --ignore-not-found; }

@test "the live backend agrees with the recordings and with the memory backend" {
  kubectl apply -f "$ROOT/test_data/cluster/recorded.yaml"
  kubectl create clusterrole recorded --verb get,list --resource configmaps
  kubectl create clusterrolebinding recorded --clusterrole recorded --user "$ACCOUNT"
  eventually kubectl auth can-i --as "$ACCOUNT" get configmaps
  eventually kubectl auth can-i -n demo --as alice --as-group devs get configmaps
  export INLAY_HOST_KUBECONFIG=$BATS_TEST_TMPDIR/kubeconfig
  account_kubeconfig kubewarden/policy-server >"$INLAY_HOST_KUBECONFIG"
  cd "$ROOT"
  cargo test --locked --workspace --test host -- --ignored live::
}
