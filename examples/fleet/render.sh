#!/usr/bin/env bash
# Prints all that every cluster is given: the tenants, Inlay's install and the applications.
set -euo pipefail
cd "$(dirname "$0")"

for tenant in tenants/*.yaml; do
  cat "$tenant"
  echo ---
done
inlay manifest platform/settings.yaml --any-kind --service-account kubewarden/policy-server \
  --module registry.example.com/policies/inlay:v0.1.0
echo ---
kustomize build apps/store
helm template blog charts/blog -n blog
