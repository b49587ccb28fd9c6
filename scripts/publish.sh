#!/usr/bin/env bash
# Pushes and signs the module, the controller's image and the chart, and then makes the GitHub release.
# It builds nothing, and can be run again after a failure.
#
#   scripts/publish.sh DIST MODULE-REFERENCE IMAGE-REFERENCE
#
# PLAIN_HTTP=true is for a registry without TLS. COSIGN_FLAGS has more flags for cosign, such as a key.
set -euo pipefail

if (($# != 3)); then
  echo "usage: $0 DIST MODULE-REFERENCE IMAGE-REFERENCE" >&2
  exit 2
fi
scripts=$(cd "$(dirname "$0")" && pwd)
module=$2 image=$3 tag=${2##*:} plain=${PLAIN_HTTP:-false}
read -ra cosign_flags <<<"${COSIGN_FLAGS:-}"
cd "$1/files"
sha256sum --check --quiet SHA256SUMS

# sign REFERENCE [FLAG...] signs by digest, since a tag could move meanwhile.
sign() {
  local pushed
  pushed=$(oras resolve --full-reference --plain-http="$plain" "$1")
  cosign sign --yes --allow-http-registry="$plain" "${@:2}" "${cosign_flags[@]}" "$pushed"
}

# First, so that nothing is pushed if signing does not work.
cosign sign-blob --yes --bundle SHA256SUMS.sigstore.json "${cosign_flags[@]}" SHA256SUMS

"$scripts/oras-push.sh" policy.wasm "$module" --plain-http="$plain"
# In both of cosign's formats, as Kubewarden's own policies are signed.
sign "$module" --new-bundle-format=false --use-signing-config=false
sign "$module"

oras cp --from-oci-layout --to-plain-http="$plain" ../image:image "$image"
sign "$image"

# The chart names the module, so it comes after it.
helm push --plain-http="$plain" "inlay-annotations-${tag#v}.tgz" "oci://${module%/*}"
sign "${module%/*}/inlay-annotations:${tag#v}"

gh release create "$tag" --verify-tag --generate-notes -- *
