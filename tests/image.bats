#!/usr/bin/env bats
# Has `make push-controller` publish the image to a throw-away registry on loopback: `make image-tests`.

bats_require_minimum_version 1.5.0
load registry

ROOT=$BATS_TEST_DIRNAME/..

setup_file() {
  export DOCKER_CONFIG=$BATS_FILE_TMPDIR KUBECONFIG=$BATS_FILE_TMPDIR/no-cluster
  start_registry
  export REPOSITORY=$REGISTRY/inlay-controller
  make -C "$ROOT" push-controller CONTROLLER_IMAGE="$REPOSITORY:test" PUSH_FLAGS=--to-plain-http \
    CONTROLLER="${CARGO_TARGET_DIR:-$ROOT/target}/debug/inlay"
}

teardown_file() {
  [[ -z ${registry:-} ]] || kill "$registry"
}

@test "the pulled image names a user that is not root, and its command runs with nothing but its own files" {
  cd "$BATS_TEST_TMPDIR"
  digest=$(oras manifest fetch --plain-http "$REPOSITORY:test" | jq -r '.manifests[0].digest')
  oras manifest fetch-config --plain-http "$REPOSITORY@$digest" |
    jq --exit-status '.config == {User: "65532:65532", Entrypoint: ["/inlay"], Cmd: ["controller"]}'
  layer=$(oras manifest fetch --plain-http "$REPOSITORY@$digest" | jq -r '.layers[0].digest')
  oras blob fetch --plain-http --output layer.tar.gz "$REPOSITORY@$layer"
  mkdir root && tar -xzf layer.tar.gz -C root
  [[ -z $(find root -mindepth 1 ! -perm -o=rx) ]]
  loader=("$(find "$PWD/root" -name 'ld-linux*')" --library-path "$(dirname "$(find "$PWD/root" -name 'libc.so*')")")
  run -0 "${loader[@]}" --list root/inlay
  [[ $(grep -c '=>' <<<"$output") == $(grep -c "=> $PWD/root/" <<<"$output") ]]
  run -0 env -i "${loader[@]}" root/inlay controller --help
  [[ $output == *--lease-duration* ]]
}

@test "the image of a release has a manifest for each architecture" {
  for architecture in amd64 arm64; do
    tar -cf "$BATS_TEST_TMPDIR/$architecture.tar" -C "$ROOT" LICENSE
  done
  make -C "$ROOT" push-controller CONTROLLER_IMAGE="$REPOSITORY:both" PUSH_FLAGS=--to-plain-http \
    CONTROLLER_LAYERS="$BATS_TEST_TMPDIR/*.tar"
  oras manifest fetch --plain-http "$REPOSITORY:both" |
    jq --exit-status '[.manifests[].platform | "\(.os)/\(.architecture)"] == ["linux/amd64", "linux/arm64"]'
}
