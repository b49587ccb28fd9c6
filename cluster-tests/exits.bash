# exits CODE ARGUMENT... runs inlay, and leaves all that it wrote in $output.
exits() {
  local status=0
  output=$("$INLAY" "${@:2}" 2>&1) || status=$?
  [[ $status == "$1" ]] || fail "exit code $status, not $1: $output"
}
