#!/usr/bin/env bats
# Defaults leave out exactly what the API server refuses beside the object's own fields.

load helpers
load oracle

NS=conflicts

teardown_file() { kubectl delete namespace "$NS" --wait=false; }

# case_for ROW creates the object with all of the row's defaults, and prints the case that expects
# them of a rule only if the API server takes them.
case_for() {
  local defaults said taken=true
  defaults=$(jq -c .defaults <<<"$1")
  if ! said=$(jq .object <<<"$1" | kubectl patch --local -f - -p "$defaults" -o json |
    kubectl create -f - --dry-run=server 2>&1); then
    [[ $said == *" is invalid: "* ]] || fail "$defaults: $said" || return
    taken=false
  fi
  jq -c --argjson taken "$taken" '{
    name: "\(.object.kind) \(.with // {}) \(.defaults)", object,
    settings: {rules: [{name: "row", targetObjectRef: (.object | {apiVersion, kind}), defaults: (.defaults | tojson)}]},
    expect: (if $taken then {includes: .defaults} else {unchanged: true} end)
  }' <<<"$1"
}

@test "the tables of conflicting defaults agree with the API server" {
  local row
  cd "$BATS_FILE_TMPDIR"
  namespace "$NS"
  eventually kubectl -n "$NS" get serviceaccount default
  rows conflicts.yaml >rows
  jq .object rows | kubectl create -f - --dry-run=server >/dev/null
  while read -r row; do case_for "$row"; done <rows >cases
  [[ $(grep -c '"unchanged"' cases) -gt 30 && $(grep -c '"includes"' cases) -gt 8 ]]
  passes cases
}
