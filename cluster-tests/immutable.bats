#!/usr/bin/env bats
# A patch's change is held back exactly if the API server would not store it.

load helpers
load oracle

NS=immutable

teardown_file() {
  kubectl delete -f "$BATS_FILE_TMPDIR/objects.json" --wait=false --ignore-not-found >/dev/null
  kubectl delete namespace "$NS" --wait=false
}

# case_for ROW STORED tries the row's patch, and prints the case that expects the same of a rule.
case_for() {
  local type patch result
  read -r type patch < <(jq -r '"\(.type // "merge") \(.patch)"' <<<"$1")
  if ! result=$(kubectl patch -f - --type "$type" -p "$patch" --dry-run=server -o json <<<"$2" 2>&1); then
    [[ $result == *" is invalid: "* || $result == *"(Forbidden)"* ]] || fail "$patch: $result" || return
    result=$2
  fi
  jq -c --argjson stored "$2" --argjson result "$result" '
    def essence: del(.status, .metadata.resourceVersion, .metadata.generation, .metadata.managedFields);
    {
      name: "\(.object.kind) \(.with // {}) \(.patch)", oldObject: $stored, object: $stored,
      settings: {rules: [{
        name: "row", targetObjectRef: (.object | {apiVersion, kind}), operations: ["UPDATE"],
        patchType: (.type // "merge"), patch: (.patch | tojson)
      }]},
      expect: (if ($result | essence) == ($stored | essence) then {unchanged: true} else {contains: .patch} end)
    }' <<<"$1"
}

@test "the table of immutable fields agrees with the API server" {
  local row stored status
  cd "$BATS_FILE_TMPDIR"
  namespace "$NS"
  eventually kubectl -n "$NS" get serviceaccount default
  rows immutable.yaml >rows
  jq -c .object rows >objects.json
  kubectl create -f objects.json >/dev/null
  while read -r row; do
    status=$(jq -c '{status}' <<<"$row")
    jq .object <<<"$row" | kubectl patch -f - --subresource status --type merge -p "$status"
  done < <(jq -c 'select(.status)' rows)
  kubectl get -f objects.json -o json | jq -c '.items[]' >stored

  while read -r row && read -r stored <&5; do
    case_for "$row" "$stored"
  done <rows 5<stored >cases
  [[ $(grep -c '"unchanged"' cases) -gt 50 && $(grep -c '"contains"' cases) -gt 30 ]]
  passes cases
}
