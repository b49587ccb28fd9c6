# A tag such as v1.2.3 publishes the signed module, controller's image and chart, and a GitHub release with the
# `inlay` command. They go to the ociUrl of metadata.yml, with the secrets REGISTRY_USER and REGISTRY_PASSWORD.
# Each step is a target of make/release.mk, which `make release-tests` rehearses.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

env:
  DIST: ${{ github.workspace }}/dist
  TAG: ${{ github.ref_name }}

jobs:
  check:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - run: make release-check

  test:
    needs: check
    uses: ./.github/workflows/test.yml

  command:
    needs: check
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: ./.github/actions/rust
      - run: make release-command
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: ${{ matrix.runner }}
          path: dist
          if-no-files-found: error

  module:
    needs: check
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: ./.github/actions/rust
      - uses: kubewarden/github-actions/kwctl-installer@143b9e4b11ddc47370482267383586e6f1bc7efe # v7.0.1
        with:
          kwctl-version: v1.35.0
      - run: make release-module
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: module
          path: dist
          if-no-files-found: error

  publish:
    needs: [test, command, module]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      id-token: write # to sign without a key
    defaults:
      run:
        # A login shell has micromamba's tools on its PATH.
        shell: bash -el {0}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@d7c9bd84e824b79d2af72a2d4196c7f4300d3476 # v3.0.0
        with:
          environment-name: tools
          create-args: --channel conda-forge cosign=3 gh jq kubernetes-helm=4 oras
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          path: dist
          merge-multiple: true
      - id: registry
        run: echo "host=$(make --silent image | cut -d / -f 1)" >>"$GITHUB_OUTPUT"
      - uses: docker/login-action@dbcb813823bdd20940b903addbd779551569679f # v4.6.0
        with:
          registry: ${{ steps.registry.outputs.host }}
          username: ${{ secrets.REGISTRY_USER }}
          password: ${{ secrets.REGISTRY_PASSWORD }}
      - run: make release-publish
        env:
          GH_TOKEN: ${{ github.token }}
