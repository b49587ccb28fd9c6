# What the tests of the webhooks that `inlay manifest` writes share.

inlay() { "$INLAY" "$@"; }

# create APIVERSION KIND NAMESPACE METADATA SPEC [FLAG...] makes a dry run.
create() {
  jq -n --arg apiVersion "$1" --arg kind "$2" --arg namespace "$3" \
    "{\$apiVersion, \$kind, metadata: ({\$namespace} + $4)} + $5" |
    kubectl create -f - --dry-run=server "${@:6}"
}

map() { create v1 ConfigMap "$1" "$2" '{}' "${@:3}"; }

# Both checks take RULE COMMAND..., where RULE is - if no rule is for the write.
is_refused_by() {
  if [[ $1 == - ]]; then "${@:2}"; else refused "${@:2}" && said "rule \"$1\""; fi
}

needs_the_server_for() {
  if [[ $1 == - ]]; then
    "${@:2}"
  else
    run "${@:2}"
    said "failed calling webhook" "connection refused"
  fi
}
