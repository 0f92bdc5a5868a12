# Builds a wheel for each platform, the source distribution and the R package. For a tag, they go
# into a draft release. This workflow has not been run yet; see docs/install.md.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheels:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, macos-15-intel, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
      - name: Put the compiler and make of Rtools on PATH
        if: runner.os == 'Windows'
        uses: r-lib/actions/setup-r@v2
        with:
          windows-path-include-rtools: true
      - run: pip install "cibuildwheel>=4.4,<5"
      - run: cibuildwheel --output-dir dist
      - uses: actions/upload-artifact@v7
        with:
          name: wheel-${{ matrix.os }}
          path: dist/*.whl

  sources:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: r-lib/actions/setup-r@v2
      - run: pipx run build --sdist
      - run: R CMD build ../r_bridge
        working-directory: dist
      - uses: actions/upload-artifact@v7
        with:
          name: sources
          path: dist/*.tar.gz

  release:
    if: github.ref_type == 'tag'
    needs: [wheels, sources]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --repo "$GITHUB_REPOSITORY"
        env:
          GH_TOKEN: ${{ github.token }}
