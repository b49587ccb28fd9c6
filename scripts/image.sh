#!/usr/bin/env bash
# Writes the controller's image as an OCI layout, from the layers that image-layer.sh makes.
#
#   scripts/image.sh FOLDER ARCHITECTURE.tar...
#
# The image runs as a user that is not root, and its tag in the layout is `image`. No container engine
# is needed, and the same layers give the same digest.
set -euo pipefail

if (($# < 2)); then
  echo "usage: $0 FOLDER ARCHITECTURE.tar..." >&2
  exit 2
fi
layout=$1
shift
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$layout/blobs/sha256"

digest() { sha256sum "$1" | cut -d' ' -f1; }

# store TYPE puts standard input among the blobs, and prints its descriptor.
store() {
  local blob sum
  blob=$(mktemp -p "$work")
  cat >"$blob"
  sum=$(digest "$blob")
  install -m 644 "$blob" "$layout/blobs/sha256/$sum"
  jq -n --arg mediaType "application/vnd.oci.image.$1" --arg digest "sha256:$sum" \
    --argjson size "$(wc -c <"$blob")" '{$mediaType, $digest, $size}'
}

for files; do
  platform=$(jq -n --arg architecture "$(basename "$files" .tar)" '{$architecture, os: "linux"}')
  layer=$(gzip -n <"$files" | store layer.v1.tar+gzip)
  config=$(jq -c --arg files "sha256:$(digest "$files")" '. + {
    config: {User: "65532:65532", Entrypoint: ["/inlay"], Cmd: ["controller"]},
    rootfs: {type: "layers", diff_ids: [$files]}
  }' <<<"$platform" | store config.v1+json)
  jq -cn --argjson config "$config" --argjson layer "$layer" \
    '{schemaVersion: 2, mediaType: "application/vnd.oci.image.manifest.v1+json", $config, layers: [$layer]}' |
    store manifest.v1+json | jq --argjson platform "$platform" '. + {$platform}'
done >"$work/manifests"

index='{schemaVersion: 2, mediaType: "application/vnd.oci.image.index.v1+json", manifests: .}'
jq -cs "$index" "$work/manifests" | store index.v1+json |
  jq '.annotations["org.opencontainers.image.ref.name"] = "image"' | jq -s "$index" >"$layout/index.json"
echo '{"imageLayoutVersion": "1.0.0"}' >"$layout/oci-layout"
