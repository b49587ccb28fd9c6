#!/usr/bin/env bats
# Has `make push` publish the module to a throw-away registry on loopback: `make push-tests`.

bats_require_minimum_version 1.5.0
load registry

ROOT=$BATS_TEST_DIRNAME/..
RECORDED=$ROOT/test_data/host-recordings/oci-manifest.json

push() {
  make -C "$ROOT" --assume-old annotated-policy.wasm push "$@"
}

setup_file() {
  # Neither tool may find the user's logins or cluster.
  export DOCKER_CONFIG=$BATS_FILE_TMPDIR KUBECONFIG=$BATS_FILE_TMPDIR/no-cluster
  start_registry
  export WITH_ORAS=$REGISTRY/policies/inlay:oras PUSHED=$REGISTRY/policies/inlay:oras
  push IMAGE="$WITH_ORAS" KWCTL= PUSH_FLAGS=--plain-http
  if [[ -n ${KWCTL:-} ]]; then
    PUSHED=$REGISTRY/policies/inlay:kwctl
    echo "insecure_sources: ['$REGISTRY']" >"$BATS_FILE_TMPDIR/sources.yml"
    push IMAGE="$PUSHED" KWCTL="$KWCTL" PUSH_FLAGS="--sources-path $BATS_FILE_TMPDIR/sources.yml"
  fi
  echo "# pushed with oras${KWCTL:+ and with $KWCTL}" >&3
}

teardown_file() {
  [[ -z ${registry:-} ]] || kill "$registry"
}

# in_manifests JQ-FILTER EXPECTED compares what the filter finds in each pushed manifest.
in_manifests() {
  local image
  for image in "$WITH_ORAS" "$PUSHED"; do
    diff <(echo "$2") <(oras manifest fetch --plain-http "$image" | jq --sort-keys "$1")
  done
}

@test "the manifest has the shape of one that kwctl pushed" {
  # oras adds the time, and does not claim to be kwctl.
  local shape='{
    schemaVersion, config: (.config | {digest, mediaType, size}), layers: [.layers[].mediaType],
    annotations: (.annotations | keys - ["org.opencontainers.image.created", "io.kubewarden.kwctl", "io.kubewarden.policy.usage"])
  }'
  in_manifests "$shape" "$(jq --sort-keys "$shape" "$RECORDED")"
}

@test "the manifest has the annotations that are stored in the module" {
  local ours='.annotations | with_entries(select(.key | test("^io\\.") and (test("kwctl$|usage$") | not)))'
  local stored
  stored=$(python3 -c '
import json, sys
module = open(sys.argv[1], "rb").read()
section = module.rpartition(b"io.kubewarden.metadata")[2].decode(errors="replace")
print(json.dumps(json.JSONDecoder().raw_decode(section)[0]))' "$ROOT/annotated-policy.wasm")
  in_manifests "$ours" "$(jq --sort-keys "$ours" <<<"$stored")"
}

@test "the pulled module is the pushed one, and fills in a MachineSet" {
  local data=$ROOT/test_data/e2e module=$BATS_TEST_TMPDIR/pulled.wasm digest
  digest=$(oras manifest fetch --plain-http "$PUSHED" | jq -r '.layers[0].digest')
  oras blob fetch --plain-http --output "$module" "${PUSHED%:*}@$digest"
  cmp "$module" "$ROOT/annotated-policy.wasm"

  run -0 --separate-stderr "${KWCTL:-${CARGO_TARGET_DIR:-$ROOT/target}/debug/inlay-testhost}" run \
    --sigstore-trust-config "$data/sigstore-trust-config.json" --allow-context-aware \
    --replay-host-capabilities-interactions "$data/allowed.yml" \
    --settings-path "$ROOT/examples/machineset/settings.yaml" \
    --request-path "$data/machineset-request.json" "$module"
  jq --exit-status '.allowed and (.patch | @base64d | fromjson
    | map(select(.path | startswith("/spec/selector/")).value) == ["heron-7kq2x"])' <<<"$output"
}

@test "nothing is pushed to the example's registry" {
  run -2 push --dry-run IMAGE=example.com/inlay:v1
  [[ $output == *"only an example"* ]]
}
