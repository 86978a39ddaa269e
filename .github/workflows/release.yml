# A tag such as v0.1.0 builds the wheels, the source package and the binaries, runs the main job with
# each on its own platform, and attaches them to a draft release. Run by hand, it only builds.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc, suffix: .exe }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
      BINARY: target/${{ matrix.target }}/release/manychain${{ matrix.suffix }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"

      # No target-cpu: the vector level is chosen at run time.
      - name: Build the binary
        run: |
          cargo build --release --locked --target "$TARGET"
          mkdir -p dist "manychain-$TARGET"
          cp -r "$BINARY" README.md LICENSE-* data "manychain-$TARGET"
          tar -czf "dist/manychain-$TARGET.tar.gz" "manychain-$TARGET"

      # On Linux this builds in a container with an older C library, so it needs its own folder.
      - name: Build the wheel
        uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: "2_28"
          args: --release --out dist --target-dir target/wheel

      - name: Run the main job
        run: |
          python -m pip install dist/*.whl
          python scripts/main_job.py data/randhie.csv "$PWD/$BINARY"
          python scripts/main_job.py data/randhie.csv manychain

      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist

  source:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: PyO3/maturin-action@v1
        with:
          command: sdist
          args: --out dist
      - name: Run the main job
        run: |
          python3 -m venv installed
          installed/bin/pip install dist/*.tar.gz
          installed/bin/python scripts/main_job.py data/randhie.csv installed/bin/manychain
      - uses: actions/upload-artifact@v4
        with:
          name: source
          path: dist

  release:
    if: github.ref_type == 'tag'
    needs: [build, source]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
