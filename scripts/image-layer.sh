#!/usr/bin/env bash
# Prints the one layer of the controller's image, as a tar file: a Linux build of the inlay command,
# and the few libraries that it is linked to. Run it on the machine that built the command.
#
#   scripts/image-layer.sh BINARY >LAYER.tar
set -euo pipefail

files=$(mktemp -d)
trap 'rm -rf "$files"' EXIT
umask 022
chmod 755 "$files"
install -s -m 755 "${1:?usage: $0 BINARY}" "$files/inlay"
for library in $(ldd "$1" | grep -o '/[^ ]*'); do
  install -D -m 755 "$library" "$files$library"
done
tar -c -C "$files" --sort name --owner 0 --group 0 --numeric-owner --mtime @0 .
