name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-24.04
    strategy:
      matrix:
        architecture: [x86_64, aarch64]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: scripts/dist/check_tag.sh "$GITHUB_REF_NAME"
      - run: make dist ARCH=${{ matrix.architecture }}
      - run: scripts/dist/release_files.sh ${{ matrix.architecture }} release
      - name: Try the action with the new program
        if: matrix.architecture == 'x86_64'
        uses: ./
        with:
          program: dist/cudamedic
          gpu: sm_90
          driver: 580.95.05
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.architecture }}
          path: release

  draft:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - run: sha256sum cudamedic* THIRD_PARTY_LICENSES* > SHA256SUMS
      # A maintainer reads the draft and publishes it.
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --verify-tag --generate-notes ./*
        env:
          GH_TOKEN: ${{ github.token }}
