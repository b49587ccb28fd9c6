# Follows a page of the manual from top to bottom, as its reader would, in the current folder.
#
# - A block after a line that ends in "as `NAME`:" is saved under that name.
# - In a `console` block, each line that starts with `$ ` is run. It must succeed, unless it ends in
#   `# exit code N`. If lines follow it, they must be what it prints, with `...` for any text.

PATH=${CARGO_TARGET_DIR:-$ROOT/target}/debug:$PATH

# open_page PATH starts at the top of that page.
open_page() {
  mapfile -t page <"$ROOT/$1"
  page_line=0
}

# follow_until HEADING stops before that section, so that a test can prepare or check something.
# Without a heading it goes to the end.
follow_until() {
  local heading=${1:-} line name='' block
  while ((page_line < ${#page[@]})); do
    line=${page[page_line++]}
    if [[ -n $heading && $line == "#"*" $heading" ]]; then
      return
    elif [[ $line =~ as\ \`([^\`]+)\`:$ ]]; then
      name=${BASH_REMATCH[1]}
    elif [[ $line == '```'* ]]; then
      block=()
      until [[ ${page[page_line]?a block does not end} == '```' ]]; do
        block+=("${page[page_line++]}")
      done
      page_line=$((page_line + 1))
      if [[ -n $name ]]; then
        printf '%s\n' "${block[@]}" >"$name"
      elif [[ $line == '```console' ]]; then
        run_session "${block[@]}"
      fi
      name=''
    fi
  done
  [[ -z $heading ]] || fail "the page has no section '$heading'"
}

follow_to_end() { follow_until; }

# run_session LINE... runs the commands of one `console` block.
run_session() {
  local command shown
  while (($#)); do
    [[ $1 == '$ '* ]] || fail "not a command: $1"
    command=${1#'$ '} shown=''
    shift
    while [[ $command == *[\\\|] ]]; do
      command+=$'\n'$1
      shift
    done
    while (($#)) && [[ $1 != '$ '* ]]; do
      shown+=$1$'\n'
      shift
    done
    run_command "$command" "${shown%$'\n'}"
    serve_stored_policies
  done
}

run_command() {
  local command=$1 shown=$2 expected=0 status attempt
  [[ ! $command =~ \#\ exit\ code\ ([0-9])$ ]] || expected=${BASH_REMATCH[1]}
  # On a busy machine the policy may give up on slow reads, and advises trying again.
  for attempt in 1 2 3; do
    output=$(bash -o pipefail -c "$command" 2>&1 </dev/null) && status=0 || status=$?
    [[ $output == *"time limit exceeded"* ]] || break
  done
  printf '$ %s\n%s\n' "$command" "$output"
  [[ $status == "$expected" ]] || fail "exit code $status, not $expected"
  [[ -z $shown ]] || matches "$output" "$shown" || fail "the page shows:"$'\n'"$shown"
}

# matches TEXT PATTERN, where `...` stands for any text, and on a line of its own for any lines.
matches() {
  local text=$1 pattern=${2//$'...\n'/...} part
  pattern=${pattern//$'\n...'/...}
  [[ $text == "${pattern%%...*}"* ]] || return
  while [[ $pattern == *...* ]]; do
    part=${pattern%%...*}
    [[ $text == *"$part"* ]] || return
    text=${text#*"$part"} pattern=${pattern#*...}
  done
  if [[ $2 == *...* ]]; then [[ $text == *"$pattern" ]]; else [[ $text == "$pattern" ]]; fi
}

stored_policies() {
  kubectl get clusteradmissionpolicies -o json | jq '.items[] | {apiVersion, kind, metadata: {name: .metadata.name}, spec}'
}

# Stands in for Kubewarden's controller: when the stored ClusterAdmissionPolicies have changed, it
# serves them and marks them active.
serve_stored_policies() {
  local stored=$BATS_FILE_TMPDIR/stored-policies.json now name
  now=$(stored_policies)
  [[ $now != "$(<"$stored")" ]] || return 0
  echo "$now" >"$stored"
  if [[ -z $now ]]; then
    uninstall_policies
    return
  fi
  install_policies "$stored"
  for name in $(jq -r .metadata.name "$stored"); do
    kubectl patch clusteradmissionpolicy "$name" --type merge \
      -p '{"status": {"conditions": [{"type": "PolicyActive", "status": "True"}]}}'
  done
}

# For setup_file: a cluster with Kubewarden's CRD and no policy.
start_without_inlay() {
  kubectl apply -f "$FIXTURES/policy-crd.yaml"
  eventually kubectl delete clusteradmissionpolicies --all
  : >"$BATS_FILE_TMPDIR/stored-policies.json"
}

# For teardown_file.
remove_inlay() {
  uninstall_policies
  kubectl delete clusteradmissionpolicies,clusterrolebindings,clusterroles,rolebindings,roles \
    --all-namespaces --selector app.kubernetes.io/part-of=inlay
}
