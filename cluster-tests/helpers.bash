# What the test files share. A file starts like this:
#
#   load helpers
#   setup_file() { install_policies FILE...; }
#   teardown_file() { uninstall_policies; }
#
# Plain `kubectl` is the cluster's administrator; `as USER` is the way to make a write that the
# policy sees. Files share the cluster, so each keeps to namespaces of its own.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
FIXTURES=$ROOT/cluster-tests/fixtures
INLAY=${INLAY:-${CARGO_TARGET_DIR:-$ROOT/target}/debug/inlay}
PATCH=redhat-cop.redhat.io/patch
PATIENCE_SECONDS=120

source "$ROOT/cluster-tests/webhook.bash"

fail() {
  echo "$*" >&2
  return 1
}

# eventually COMMAND... repeats the command until it succeeds.
eventually() {
  local deadline=$((SECONDS + PATIENCE_SECONDS)) said
  until said=$("$@" 2>&1); do
    ((SECONDS < deadline)) || fail "still failing: $*"$'\n'"$said" || return
    sleep 0.25
  done
}

# as USER ARGUMENT... runs kubectl as that user, with real RBAC; `admin` is the administrator.
# On a busy machine the policy may give up on slow reads, and advises trying again: so this does.
as() {
  local user=$1 input='' said status attempt
  shift
  [[ $user == admin ]] || set -- --as "$user" "$@"
  [[ " $* " != *" - "* ]] || input=$(cat)
  for attempt in 1 2 3 4 5; do
    said=$(kubectl "$@" <<<"$input" 2>&1) && status=0 || status=$?
    [[ $status != 0 && $said == *"time limit exceeded"* ]] || break
  done
  echo "$said"
  return "$status"
}

# refused COMMAND... succeeds if the policy denies the request, and leaves the words in $output.
refused() {
  if output=$("$@" 2>&1); then
    fail "not refused: $output"
  else
    said "denied the request" && not_said "internal server error"
  fi
}

# said TEXT... and not_said TEXT look for text in $output.
said() {
  local text
  for text; do
    [[ $output == *"$text"* ]] || fail "no '$text' in: $output" || return
  done
}

not_said() {
  [[ $output != *"$1"* ]] || fail "'$1' is in: $output"
}

# holds NAMESPACE OBJECT FILTER EXPECTED compares what a jq filter finds in a stored object, or list.
holds() {
  local found
  found=$(kubectl -n "$1" get "$2" -o json | jq -cr "$3")
  [[ $found == "$4" ]] || fail "$2 has $3 = $found, not $4"
}

# namespace NAME... creates namespaces.
namespace() {
  local name
  for name; do
    kubectl create namespace "$name"
  done
}

# grant USER NAMESPACE VERBS RESOURCES, the last two with commas. The namespace `*` is the whole
# cluster. It returns once the right is in force, since the host would cache a denial.
grant() {
  local user=$1 verbs=$3 resources=$4 name=granted-$RANDOM-$RANDOM kind=role scope=(-n "$2")
  if [[ $2 == '*' ]]; then
    kind=clusterrole scope=()
  fi
  kubectl create "$kind" "$name" ${scope[@]+"${scope[@]}"} --verb "$verbs" --resource "$resources"
  kubectl create "${kind}binding" "$name" ${scope[@]+"${scope[@]}"} "--$kind" "$name" --user "$user"
  eventually kubectl auth can-i "${scope[@]:---all-namespaces}" --as "$user" \
    "${verbs##*,}" "${resources##*,}"
}

# config_map NAMESPACE NAME TEMPLATE prints a ConfigMap whose patch sets `data.value` to the
# template's text. The annotation is $PATCH.
config_map() {
  jq -n --arg namespace "$1" --arg name "$2" --arg template "$3" --arg key "$PATCH" '{
    apiVersion: "v1", kind: "ConfigMap", data: {value: "PLACEHOLDER"},
    metadata: {$name, $namespace, annotations: {($key): "data:\n  value: \"\($template)\"\n"}}
  }'
}

# create_config_map USER NAMESPACE NAME TEMPLATE [FLAG...] creates one.
create_config_map() {
  config_map "$2" "$3" "$4" | as "$1" create -f - "${@:5}"
}

# install_annotations [FILE...] installs the policy of fixtures/annotations.yaml, and any others.
install_annotations() {
  install_policies --account kubewarden/wide-reader "$FIXTURES/annotations.yaml" "$@"
}

# share NAMESPACE SOURCE-NAMESPACE VERBS RESOURCES shares those sources with the first namespace.
share() {
  grant "inlay:namespace:$1" "${@:2}"
}
