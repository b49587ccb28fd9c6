# A tag such as v1.2.3 publishes the signed module and controller's image, and a GitHub release with the `inlay` command.
# The module goes to the ociUrl of metadata.yml, with the secrets REGISTRY_USER and REGISTRY_PASSWORD.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/test.yml

  command:
    needs: test
    strategy:
      matrix:
        runner: [ubuntu-22.04, ubuntu-22.04-arm, macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: ./.github/actions/rust
      - name: Build the command
        run: |
          cargo build --locked --release -p inlay-cli
          target/release/inlay test examples
          archive=inlay-$GITHUB_REF_NAME-$(rustc --print host-tuple).tar.gz
          tar -czf "$archive" LICENSE -C target/release inlay
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: ${{ matrix.runner }}
          path: inlay-*.tar.gz
          if-no-files-found: error
      - name: Pack the controller's layer
        if: runner.os == 'Linux'
        run: make controller-layer
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        if: runner.os == 'Linux'
        with:
          name: layer-${{ matrix.runner }}
          path: target/layers/*.tar
          if-no-files-found: error

  publish:
    needs: command
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      id-token: write # to sign without a key
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - name: Check the tag, and find the registry
        id: image
        run: |
          image=$(make --silent image)
          if [[ ${image##*:} != "$GITHUB_REF_NAME" ]]; then
            echo "::error::the tag is $GITHUB_REF_NAME, but metadata.yml gives $image"
            exit 1
          fi
          echo "registry=${image%%/*}" >>"$GITHUB_OUTPUT"
      - uses: ./.github/actions/rust
      - uses: kubewarden/github-actions/kwctl-installer@143b9e4b11ddc47370482267383586e6f1bc7efe # v7.0.1
      - uses: sigstore/cosign-installer@6f9f17788090df1f26f669e9d70d6ae9567deba6 # v4.1.2
      - run: make annotated-policy.wasm
      - uses: docker/login-action@dbcb813823bdd20940b903addbd779551569679f # v4.6.0
        with:
          registry: ${{ steps.image.outputs.registry }}
          username: ${{ secrets.REGISTRY_USER }}
          password: ${{ secrets.REGISTRY_PASSWORD }}
      - name: Push and sign the module
        run: |
          pushed=$(make --silent push PUSH_FLAGS='--output json' | jq --raw-output .immutable_ref)
          # In both of cosign's formats, as Kubewarden's own policies are signed.
          for new in false true; do
            cosign sign --yes --new-bundle-format="$new" --use-signing-config="$new" "$pushed"
          done
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          path: release
          merge-multiple: true
      - name: Push and sign the controller's image
        run: |
          micromamba create --yes --quiet --prefix "$RUNNER_TEMP/tools" --channel conda-forge oras
          export PATH=$PATH:$RUNNER_TEMP/tools/bin
          make push-controller CONTROLLER_LAYERS='release/amd64.tar release/arm64.tar'
          rm release/amd64.tar release/arm64.tar
          cosign sign --yes "$(oras resolve --full-reference "$(make --silent controller-image)")"
      - name: Publish the release
        working-directory: release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          cp ../annotated-policy.wasm policy.wasm
          cp ../settings.schema.json .
          sha256sum -- *.json *.tar.gz *.wasm >SHA256SUMS
          cosign sign-blob --yes --bundle SHA256SUMS.sigstore.json SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes -- *
