# Lets the API server say what Inlay's tables of Kubernetes must hold. No webhook takes part.

# rows FILE prints each row of a fixture as a line of JSON: the `rows` of its group, each with the
# group's `object`, changed by the row's `with`, under a name of its own.
rows() {
  kubectl patch --local -f "$FIXTURES/$1" --type merge -p '{}' -o json |
    jq -c --arg namespace "$NS" '
      [.groups[] | .object as $object | .rows[] | .object = $object * (.with // {})]
      | to_entries[] | .key as $number | .value
      | .object.metadata |= {name: "row-\($number)", $namespace} + .'
}

# passes FILE runs the cases that a file has one to a line.
passes() {
  jq --slurp . "$1" >"$1.test.json"
  "$INLAY" test "$1.test.json" | grep -v '^ok'
  return "${PIPESTATUS[0]}"
}
