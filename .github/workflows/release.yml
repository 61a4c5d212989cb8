# Attaches binaries to the release of a version tag. Those for Linux are static.
name: release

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
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-musl }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v6
      # musl-gcc sees none of the kernel's headers, so its probes would find no io_uring.
      - name: Install zig's C compiler, which has them and a recent musl
        if: runner.os == 'Linux'
        run: |
          . ci/lib.sh
          . ci/cross.d/toolchains.sh
          install_zig_cc "${TARGET/-unknown/}"
          name=${TARGET//-/_} compiler=$TOOLS/bin/zig-cc-${TARGET/-unknown/}
          {
            echo "CC_$name=$compiler"
            echo "CARGO_TARGET_${name^^}_LINKER=$compiler"
            echo "CARGO_TARGET_${name^^}_RUSTFLAGS=-Clink-self-contained=no"
          } >>"$GITHUB_ENV"
      - name: Build
        run: |
          rustup update stable --no-self-update
          rustup default stable
          rustup target add "$TARGET"
          cargo build --locked --release --target "$TARGET"
      - name: Try it, and pack it
        run: bash ci/pack "target/$TARGET/release/syncprobe" "syncprobe-$GITHUB_REF_NAME-$TARGET" dist
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.target }}
          path: dist/

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          merge-multiple: true
      - name: Attach the archives
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum syncprobe-* >SHA256SUMS
          gh release view "$GITHUB_REF_NAME" || gh release create "$GITHUB_REF_NAME" --generate-notes
          gh release upload --clobber "$GITHUB_REF_NAME" syncprobe-* SHA256SUMS
