# A tag such as v1.2.3 makes a draft release with a wheel and an archive for each platform.
# Once it is published, the Action downloads the Linux archives and SHA256SUMS by these names.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, windows-2025]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: rustup update stable
      - name: Check that the tag names this version
        run: grep -F "version = \"${GITHUB_REF_NAME#v}\"" <(grep '^version' Cargo.toml)
      - run: python -m pip install -r release/requirements.txt -r tests/install/requirements.txt
      - run: release/build.sh packages
      - if: runner.os == 'Linux'
        run: tests/install/packages.sh packages
      - uses: actions/upload-artifact@v7
        with:
          name: packages-${{ matrix.runner }}
          path: packages
          if-no-files-found: error

  draft:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - run: sha256sum gputriage-* >SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes gputriage-* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
