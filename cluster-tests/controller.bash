# Runs `inlay controller` against the suite's cluster, as the account that `inlay manifest` writes.

CONTROLLER_ACCOUNT=inlay/inlay-controller
CONTROLLER_USER=system:serviceaccount:inlay:inlay-controller

# install_with_controller MANIFEST-ARGUMENT... installs all that `inlay manifest` writes for them.
install_with_controller() {
  local dir=$BATS_FILE_TMPDIR
  kubectl create namespace inlay --dry-run=client -o json | kubectl apply -f -
  kubectl -n inlay create serviceaccount policy-server --dry-run=client -o json | kubectl apply -f -
  eventually kubectl get clusteradmissionpolicies
  "$INLAY" manifest "$@" --name followed --service-account inlay/policy-server >"$dir/installed.yaml"
  install_policies --account inlay/policy-server "$dir/installed.yaml"
  kubectl apply -f "$dir/installed.yaml"
  account_kubeconfig "$CONTROLLER_ACCOUNT" >"$dir/controller.kubeconfig"
}

# start_controller REPLICA [FLAG...] uses REPLICA.kubeconfig, if there is one.
start_controller() {
  local files=$BATS_FILE_TMPDIR/$1 kubeconfig=$BATS_FILE_TMPDIR/controller.kubeconfig
  [[ ! -e $files.kubeconfig ]] || kubeconfig=$files.kubeconfig
  "$INLAY" controller --kubeconfig "$kubeconfig" --port 0 "${@:2}" \
    </dev/null >"$files.log" 2>&1 3>&- 4>&- &
  echo $! >"$files.pid"
  eventually serves "$1" readyz
}

# stop NAME [SIGNAL] ends a replica or a helper.
stop() {
  local file=$BATS_FILE_TMPDIR/$1.pid
  if [[ -e $file ]]; then
    kill "-${2:-TERM}" "$(<"$file")" 2>/dev/null || true
    rm "$file"
  fi
}

# serves REPLICA PATH prints the page, and fails unless its status is 200.
serves() {
  local address
  address=$(grep -m 1 '"listening"' "$BATS_FILE_TMPDIR/$1.log" | jq -r .address)
  curl --silent --show-error --fail --noproxy '*' "http://${address:?not listening}/$2"
}

# metric REPLICA NAME
metric() { serves "$1" metrics | awk -v name="inlay_controller_$2" '$1 == name { print $2 }'; }

# metric_is REPLICA NAME OPERATOR NUMBER, with an operator of `test`.
metric_is() { test "$(metric "$1" "$2")" "$3" "$4"; }

# start_helper NAME ARGUMENT... runs fixtures/NAME.py, which writes its port to NAME.port.
start_helper() {
  local files=$BATS_FILE_TMPDIR/$1
  python3 -u "$FIXTURES/$1.py" "${@:2}" </dev/null >"$files.port" 2>"$files.log" 3>&- 4>&- &
  echo $! >"$files.pid"
  eventually test -s "$files.port"
}

# remove_controller ends what the file has started, and takes away the account's rights.
remove_controller() {
  local file
  for file in "$BATS_FILE_TMPDIR"/*.pid; do
    stop "$(basename "$file" .pid)" KILL
  done
  uninstall_policies
  kubectl delete clusterroles,clusterrolebindings,roles,rolebindings -A -l app.kubernetes.io/part-of=followed
  kubectl -n inlay delete lease inlay-controller --ignore-not-found
  kubectl delete -f "$FIXTURES/policy-crd.yaml"
}

# events NAMESPACE PATTERN prints the reason and the note of each Event of the objects with such a name.
events() {
  kubectl -n "$1" get events.events.k8s.io -o json | jq -r --arg name "$2" '.items[]
    | select(.reportingController == "inlay/controller" and (.regarding.name | test("^\($name)$")))
    | "\(.reason): \(.note)"'
}

# has_event NAMESPACE PATTERN TEXT...
has_event() { output=$(events "$1" "$2") && said "${@:3}"; }

# set_key NAMESPACE CONFIGMAP VALUE creates or changes a source.
set_key() {
  kubectl -n "$1" create configmap "$2" --from-literal "key=$3" --dry-run=client -o json | kubectl apply -f -
}
