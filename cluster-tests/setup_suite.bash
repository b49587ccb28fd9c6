# Starts one control plane for all the files, and stops it afterwards.

source "$(dirname "${BASH_SOURCE[0]}")/helpers.bash"

# The control plane lives as long as this does: until the suite removes the file, or is killed.
hold_control_plane() {
  echo "$CONTROL_PLANE_DIR" >"$BATS_SUITE_TMPDIR/control-plane"
  while kill -0 "$1" && [[ -e $BATS_SUITE_TMPDIR/control-plane ]]; do
    sleep 1
  done
  stop_server
}

setup_suite() {
  [[ -f $MODULE ]] || fail "$MODULE is missing: run make cluster-tests"
  echo "# the webhook runs under ${POLICY_SERVER:-the test host}" >&3

  local controllers=clusterrole-aggregation,serviceaccount,namespace,garbagecollector
  controllers+=,deployment,replicaset,statefulset,daemonset,job,cronjob,replicationcontroller
  export -f hold_control_plane stop_server
  # In a process group of its own, so that Ctrl-C leaves it there for the teardowns.
  set -m
  KUBE_CONTROLLERS=$controllers "$ROOT/scripts/control-plane.sh" bash -c "hold_control_plane $$" \
    </dev/null >"$BATS_SUITE_TMPDIR/control-plane.log" 2>&1 3>&- 4>&- &
  control_plane=$!
  set +m
  until [[ -s $BATS_SUITE_TMPDIR/control-plane ]]; do
    kill -0 "$control_plane" 2>/dev/null || fail "$(<"$BATS_SUITE_TMPDIR/control-plane.log")"
    sleep 0.5
  done

  CONTROL_PLANE_DIR=$(<"$BATS_SUITE_TMPDIR/control-plane")
  export CONTROL_PLANE_DIR KUBECONFIG=$CONTROL_PLANE_DIR/kubeconfig
  export KUBECACHEDIR=$CONTROL_PLANE_DIR/cache KUBERC=off
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 \
    -subj /CN=webhook -addext subjectAltName=IP:127.0.0.1 \
    -keyout "$BATS_SUITE_TMPDIR/webhook.key" -out "$BATS_SUITE_TMPDIR/webhook.crt" 2>/dev/null
  kubectl apply -f "$FIXTURES/kubewarden.yaml"
  eventually kubectl get serviceaccount default
}

teardown_suite() {
  rm -f "$BATS_SUITE_TMPDIR/control-plane"
  [[ -z ${control_plane:-} ]] || wait "$control_plane"
}
