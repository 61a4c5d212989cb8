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
      - uses: actions/checkout@v4
      - name: Install musl's compiler, for the probes
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install -y musl-tools
          echo "CC_${TARGET//-/_}=musl-gcc" >>"$GITHUB_ENV"
      - name: Build
        run: |
          rustup update stable --no-self-update
          rustup default stable
          rustup target add "$TARGET"
          cargo build --locked --release --target "$TARGET"
      - name: Try it, and pack it
        run: |
          name=syncprobe-$GITHUB_REF_NAME-$TARGET
          program=target/$TARGET/release/syncprobe
          if [ "$RUNNER_OS" = Windows ]; then program+=.exe; fi
          if [ "$RUNNER_OS" = Linux ]; then file "$program" | grep static; fi
          "$program" run . --time 3s --out trial
          mkdir -p "$name/completions" dist
          cp "$program" README.md LICENSE-* "$name/"
          "$program" manual >"$name/syncprobe.1"
          for shell in bash fish zsh powershell; do
            "$program" completions "$shell" >"$name/completions/syncprobe.$shell"
          done
          if [ "$RUNNER_OS" = Windows ]; then
            7z a "dist/$name.zip" "$name"
          else
            tar czf "dist/$name.tar.gz" "$name"
          fi
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist/

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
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
