# Tests the sandbox and builds the packages on each platform, and attaches them to a release.
# It publishes to no registry.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: 1.95.0

defaults:
  run:
    shell: bash

jobs:
  sandbox:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15-intel, macos-15]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 22
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: cargo test --locked --package sandbox
      # These use seccomp and /proc, and compile only for Linux. Their servers need nothing but Node
      # and /usr/bin/python3. On macOS, it is `scripts/test-packages` that runs a confined server.
      - if: runner.os == 'Linux'
        run: "cargo test --locked --package counterfoil --test e2e -- sandbox:: instances::"

  build:
    strategy:
      fail-fast: false
      matrix:
        # A binary built on the runner's own Ubuntu would need a newer glibc than Debian 12 has.
        include:
          - { runner: ubuntu-24.04, container: "rust:1.95.0-bookworm" }
          - { runner: ubuntu-24.04-arm, container: "rust:1.95.0-bookworm" }
          - { runner: macos-15-intel }
          - { runner: macos-15 }
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Check that the tag is the version
        run: grep -Fx "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - uses: actions/setup-node@v6
        with:
          node-version: 22
      - if: runner.os == 'Linux'
        run: apt-get update -qq && apt-get install -y -qq python3-venv
      - if: runner.os == 'macOS'
        run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - name: Install what packs and tries the packages
        working-directory: tests/peers
        run: |
          npm ci --ignore-scripts --no-audit --no-fund
          python3 -m venv .venv
          .venv/bin/pip install --constraint requirements.txt uv wheel
      - run: scripts/release
      - run: scripts/test-packages target/archives
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.runner }}
          path: target/archives
          if-no-files-found: error

  release:
    needs: [sandbox, build]
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          path: built
      # Every platform has made the launcher for npm. Copying in turn keeps one with its checksum.
      - run: mkdir files && for platform in built/*; do cp "$platform"/* files; done
      - run: gh release create "$GITHUB_REF_NAME" files/* --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
