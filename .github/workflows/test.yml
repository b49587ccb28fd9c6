name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

defaults:
  run:
    # A login shell has micromamba's tools on its PATH.
    shell: bash -el {0}

env:
  CARGO_INCREMENTAL: "0"

jobs:
  # Clippy keeps only metadata, so this job has no build in common with the next.
  lint:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: ./.github/actions/rust
      - uses: actions/cache@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        if: github.ref_type != 'tag'
        with:
          path: |
            ~/.cargo/registry
            target
          key: ${{ github.job }}-${{ hashFiles('Cargo.lock', 'Cargo.toml') }}
          restore-keys: ${{ github.job }}-
      - uses: mamba-org/setup-micromamba@d7c9bd84e824b79d2af72a2d4196c7f4300d3476 # v3.0.0
        with:
          environment-name: tools
          create-args: --channel conda-forge actionlint cargo-deny shellcheck
      - run: make --keep-going lint lint-workflows deny

  # Every tier of tests needs the module and wasmtime, so they are steps after one build.
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: ./.github/actions/rust
      - uses: actions/cache@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        if: github.ref_type != 'tag'
        with:
          path: |
            ~/.cargo/registry
            target
          key: ${{ github.job }}-${{ hashFiles('Cargo.lock', 'Cargo.toml') }}
          restore-keys: ${{ github.job }}-
      - uses: mamba-org/setup-micromamba@d7c9bd84e824b79d2af72a2d4196c7f4300d3476 # v3.0.0
        with:
          environment-name: tools
          create-args: >-
            --channel conda-forge
            bats-core cosign=3 etcd jq kubernetes-client=1.34 kubernetes-helm=4 kubernetes-server=1.34
            kustomize openssl oras python
      - uses: kubewarden/github-actions/kwctl-installer@143b9e4b11ddc47370482267383586e6f1bc7efe # v7.0.1
        with:
          kwctl-version: v1.35.0
      - run: sudo apt-get update && sudo apt-get install --yes docker-registry
      - run: make demo
      - id: build
        run: make programs annotated-policy.wasm
      - name: Crates and module
        if: ${{ !cancelled() && steps.build.outcome == 'success' }}
        run: make --keep-going test demo-wasm
      - name: kwctl and the registry
        if: ${{ !cancelled() && steps.build.outcome == 'success' }}
        run: make --keep-going e2e-tests push-tests image-tests release-tests
      - name: API server
        if: ${{ !cancelled() && steps.build.outcome == 'success' }}
        run: make --keep-going cluster-tests
