#!/usr/bin/env bats
# Runs the release workflow's targets in a copy of the repository, against a throw-away registry on
# loopback: `make release-tests`. A key stands in for signing without one, and a script for GitHub.

bats_require_minimum_version 1.5.0
load registry

ROOT=$BATS_TEST_DIRNAME/..
BUILT=${CARGO_TARGET_DIR:-$ROOT/target}/debug

# release TARGET runs a step with the programs and the module that are built already.
release() {
  make -C "$WORK/checkout" --assume-old policy.wasm KWCTL="${KWCTL:-$BUILT/inlay-testhost}" CONTROLLER="$BUILT/inlay" "$@"
}

nothing_is_published() {
  [[ -z $(oras repo ls --plain-http "$REGISTRY") && ! -e $WORK/released ]]
}

setup_file() {
  export WORK=$BATS_FILE_TMPDIR
  # No tool may find the user's logins or cluster.
  export DOCKER_CONFIG=$WORK HELM_CONFIG_HOME=$WORK KUBECONFIG=$WORK/no-cluster
  start_registry
  mkdir "$WORK/checkout" "$WORK/bin"
  git -C "$ROOT" ls-files -z | tar -C "$ROOT" --null -T - -c policy.wasm | tar -C "$WORK/checkout" -x
  git -C "$WORK/checkout" init --quiet
  git -C "$WORK/checkout" add .
  printf '#!/bin/sh\necho "$@" >"%s/released"\n' "$WORK" >"$WORK/bin/gh"
  chmod +x "$WORK/bin/gh"

  VERSION=$(sed -n 's/^version = "\(.*\)"$/\1/p' "$ROOT/Cargo.toml")
  PLATFORMS=$(rustc --print host-tuple)
  export REGISTRY VERSION PLATFORMS TAG=v$VERSION DIST=$WORK/dist PATH=$WORK/bin:$PATH
  export HOME_URL=$REGISTRY/policies/inlay PLAIN_HTTP=true COSIGN_PASSWORD=''
  export COSIGN_FLAGS="--key $WORK/cosign.key --tlog-upload=false --use-signing-config=false"
  (cd "$WORK" && cosign generate-key-pair)
}

teardown_file() {
  [[ -z ${registry:-} ]] || kill "$registry"
}

@test "the workflow runs the targets that are rehearsed here, and installs the tools of the last" {
  workflow=$ROOT/.github/workflows/release.yml
  [[ $(sed -n 's/.*run: make //p' "$workflow" | xargs) == 'release-check release-command release-module release-publish' ]]
  packages=$(release --dry-run release-publish OCI_URL="$HOME_URL" | sed -n 's/.*-c conda-forge \([^"]*\)";.*/\1/p')
  [[ -n $packages ]]
  for package in $packages; do
    grep -q "create-args:.* $package\b" "$workflow"
  done
}

@test "the check refuses the example's registry, and a tag of another version" {
  run -2 release release-check OCI_URL=registry.example.com/inlay
  [[ $output == *"only an example"* ]]
  release set-oci-url OCI_URL="$HOME_URL"
  run -2 release release-check TAG=v99.0.0
  [[ $output == *"the tag is 'v99.0.0'"* ]]
  release release-check
}

@test "nothing is published until all is built, and signing works" {
  release release-command
  run -2 release release-publish
  [[ $output == *"files/policy.wasm"*"No such file"* ]]
  release release-module
  run -2 release release-publish PLATFORMS="$PLATFORMS another-apple-darwin"
  [[ $output == *"another-apple-darwin.tar.gz"*"No such file"* ]]
  COSIGN_PASSWORD=wrong run -2 release release-publish
  [[ $output == *"decrypt"* ]]
  nothing_is_published
}

@test "the release has every file, with its checksum" {
  release release-publish
  cd "$DIST/files"
  read -ra arguments <"$WORK/released"
  [[ ${arguments[*]:0:3} == "release create $TAG" ]]
  diff <(printf '%s\n' "${arguments[@]:6}" | sort) <(sort <<END
SHA256SUMS
SHA256SUMS.sigstore.json
inlay-$TAG-$PLATFORMS.tar.gz
inlay-annotations-$VERSION.tgz
policy.wasm
settings.schema.json
END
  )
  [[ $(sha256sum --check SHA256SUMS | grep -c OK) == 4 ]]
  tar -xzf "inlay-$TAG-$PLATFORMS.tar.gz" -C "$BATS_TEST_TMPDIR"
  [[ $("$BATS_TEST_TMPDIR/inlay" --version) == "inlay $VERSION" ]]
}

@test "the chart names the published module, and that, the chart and the image are signed" {
  chart=$REGISTRY/policies/inlay-annotations
  helm template inlay --plain-http "oci://$chart" --version "$VERSION" | grep -F "module: \"registry://$HOME_URL:$TAG\""
  layer=$(oras manifest fetch --plain-http "$HOME_URL:$TAG" | jq -r '.layers[0].digest')
  oras blob fetch --plain-http --output - "$HOME_URL@$layer" | cmp - "$DIST/files/policy.wasm"
  for reference in "$HOME_URL:$TAG" "$HOME_URL-controller:$TAG" "$chart:$VERSION"; do
    oras discover --plain-http --format json "$reference" | jq --exit-status '.referrers // .manifests | length == 1'
  done
  # The older format is a tag that is named after the digest.
  digest=$(oras resolve --plain-http "$HOME_URL:$TAG")
  oras resolve --plain-http "$HOME_URL:${digest/:/-}.sig"
}
