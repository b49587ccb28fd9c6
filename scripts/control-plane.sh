#!/usr/bin/env bash
# Runs a command against a throw-away etcd and kube-apiserver on free loopback ports.
#
#   scripts/control-plane.sh COMMAND [ARGUMENT...]
#
# The command gets KUBECONFIG (an administrator of that server, never the user's own file) and
# CONTROL_PLANE_DIR (logs, keys, tokens.csv). The servers stop when it ends, and the folder goes.
# To restart the API server, kill the process of kube-apiserver.pid there and run start-kube-apiserver.
# KUBE_APISERVER_FLAGS adds flags to kube-apiserver. KUBE_CONTROLLERS, a list with commas, starts
# those controllers in a kube-controller-manager, each with its own service account.
set -euo pipefail

if (($# == 0)); then
  echo "usage: $0 COMMAND [ARGUMENT...]" >&2
  exit 2
fi
for program in etcd kube-apiserver ${KUBE_CONTROLLERS:+kube-controller-manager} kubectl openssl python3; do
  if ! command -v "$program" >/dev/null; then
    echo "$program is not on PATH. conda-forge has all that is needed:" >&2
    echo "  micromamba install -c conda-forge etcd kubernetes-server kubernetes-client openssl python" >&2
    exit 1
  fi
done

dir=$(mktemp -d)
servers=()
stop() {
  # Nothing is worth saving, and a graceful kube-apiserver takes up to a minute.
  [[ ! -e $dir/kube-apiserver.pid ]] || servers[1]=$(<"$dir/kube-apiserver.pid")
  for server in ${servers[@]+"${servers[@]}"}; do
    kill -KILL "$server" 2>/dev/null || true
    wait "$server" 2>/dev/null || true
  done
  rm -rf "$dir"
}
trap stop EXIT
trap 'exit 130' INT TERM

read -r etcd_port peer_port api_port < <(python3 -c '
import socket
held = [socket.create_server(("127.0.0.1", 0)) for _ in range(3)]
print(*(each.getsockname()[1] for each in held))')
etcd_url=http://127.0.0.1:$etcd_port
peer_url=http://127.0.0.1:$peer_port

# add_user NAME GROUP FILE gives the user a token, and writes their kubeconfig.
add_user() {
  local token
  token=$(openssl rand -hex 16)
  echo "$token,$1,$1,$2" >>"$dir/tokens.csv"
  cat >"$3" <<KUBECONFIG
apiVersion: v1
kind: Config
clusters:
  - name: throw-away
    cluster: {server: "https://127.0.0.1:$api_port", certificate-authority: "$dir/apiserver.crt"}
users:
  - {name: "$1", user: {token: "$token"}}
contexts:
  - {name: throw-away, context: {cluster: throw-away, user: "$1"}}
current-context: throw-away
KUBECONFIG
}
add_user admin system:masters "$dir/kubeconfig"
add_user system:kube-controller-manager system:authenticated "$dir/controllers.kubeconfig"
openssl ecparam -name prime256v1 -genkey -noout -out "$dir/service-account.key"
export KUBECONFIG=$dir/kubeconfig KUBECACHEDIR=$dir/cache CONTROL_PLANE_DIR=$dir

etcd --data-dir "$dir/etcd" \
  --listen-client-urls "$etcd_url" --advertise-client-urls "$etcd_url" \
  --listen-peer-urls "$peer_url" --initial-advertise-peer-urls "$peer_url" \
  --initial-cluster "default=$peer_url" >"$dir/etcd.log" 2>&1 &
servers+=($!)

read -ra flags <<<"${KUBE_APISERVER_FLAGS:-}"
apiserver=(kube-apiserver --etcd-servers "$etcd_url" --cert-dir "$dir" \
  --bind-address 127.0.0.1 --advertise-address 127.0.0.1 --secure-port "$api_port" \
  --endpoint-reconciler-type none --service-cluster-ip-range 10.0.0.0/24 \
  --token-auth-file "$dir/tokens.csv" --authorization-mode RBAC --allow-privileged \
  --service-account-issuer https://kubernetes.default.svc \
  --service-account-key-file "$dir/service-account.key" \
  --service-account-signing-key-file "$dir/service-account.key" \
  ${flags[@]+"${flags[@]}"})
printf '#!/usr/bin/env bash\necho $$ >%q\nexec %s >>%q 2>&1\n' "$dir/kube-apiserver.pid" \
  "$(printf '%q ' "${apiserver[@]}")" "$dir/kube-apiserver.log" >"$dir/start-kube-apiserver"
chmod +x "$dir/start-kube-apiserver"
"$dir/start-kube-apiserver" &
servers+=($!)

deadline=$((SECONDS + 300))
until kubectl get --raw /readyz >/dev/null 2>&1; do
  if ((SECONDS > deadline)) || ! kill -0 "${servers[0]}" || ! kill -0 "${servers[1]}"; then
    echo "the control plane did not become ready:" >&2
    tail -n 20 "$dir/etcd.log" "$dir/kube-apiserver.log" >&2
    exit 1
  fi
  sleep 2
done

if [[ -n ${KUBE_CONTROLLERS:-} ]]; then
  kube-controller-manager --kubeconfig "$dir/controllers.kubeconfig" \
    --controllers "$KUBE_CONTROLLERS" --use-service-account-credentials \
    --leader-elect=false --secure-port 0 >"$dir/kube-controller-manager.log" 2>&1 &
  servers+=($!)
fi

"$@"
