# Shows what a pull request changes in each cluster, and fails if a cluster would refuse it.
# It needs no access to a cluster. GitHub's runners have Helm and Kustomize.
name: Preview
on: pull_request
permissions:
  contents: read

jobs:
  preview:
    runs-on: ubuntu-24.04
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          path: new
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          path: base
          ref: ${{ github.base_ref }}
      - name: Install inlay
        run: cargo install --locked --no-default-features --git "$INLAY_REPOSITORY" inlay-cli
        env:
          INLAY_REPOSITORY: ${{ vars.INLAY_REPOSITORY }}
      - name: Preview on every cluster
        run: |
          base/render.sh > base.yaml
          new/render.sh > new.yaml
          inlay preview new.yaml --each-cluster 'new/clusters/*' --compare base.yaml --junit clusters.xml 2>&1 |
            tee report.txt
      - name: Show the report
        if: ${{ !cancelled() }}
        run: sed 's/^/    /' report.txt >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        if: ${{ !cancelled() }}
        with:
          name: junit
          path: clusters.xml
