# Runs `inlay controller` against the suite's cluster, as the account that `inlay manifest` writes.

CONTROLLER_ACCOUNT=inlay/inlay-controller

# install_with_controller MANIFEST-ARGUMENT... installs all that `inlay manifest` writes for them.
install_with_controller() {
  local dir=$BATS_FILE_TMPDIR
  "$INLAY" manifest "$@" --name followed --service-account inlay/policy-server >"$dir/installed.yaml"
  install_policies --account inlay/policy-server "$dir/installed.yaml"
  kubectl apply -f "$dir/installed.yaml"
  account_kubeconfig "$CONTROLLER_ACCOUNT" >"$dir/controller.kubeconfig"
}

# start_controller REPLICA [FLAG...]
start_controller() {
  local files=$BATS_FILE_TMPDIR/$1
  "$INLAY" controller --kubeconfig "$BATS_FILE_TMPDIR/controller.kubeconfig" --port 0 "${@:2}" \
    </dev/null >"$files.log" 2>&1 3>&- 4>&- &
  echo $! >"$files.pid"
  eventually serves "$1" readyz
}

# stop_controller REPLICA [SIGNAL]
stop_controller() {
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
