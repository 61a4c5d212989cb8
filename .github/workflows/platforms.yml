# Builds, tests and measures on each OS, then merges the records into one report.
name: platforms

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  native:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, windows-2025]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v6
      - run: rustup update stable --no-self-update && rustup default stable
      # First, so that a failing test does not cost the record.
      - uses: ./
        with:
          label: ${{ matrix.runner }}
      - run: cargo test --locked

  bsd:
    strategy:
      fail-fast: false
      matrix:
        os: [freebsd, netbsd, openbsd]
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
      # The target directory stays in the guest, so that only the results are copied back.
      # Nothing is copied after a step that fails, so a failure is reported by the last step instead.
      - uses: vmactions/freebsd-vm@v1
        if: matrix.os == 'freebsd'
        with:
          usesh: true
          prepare: pkg install -y rust
          run: CARGO_TARGET_DIR="$HOME/target" sh ci/native freebsd || touch guest-failed
      - uses: vmactions/netbsd-vm@v1
        if: matrix.os == 'netbsd'
        with:
          usesh: true
          prepare: /usr/sbin/pkg_add rust
          run: CARGO_TARGET_DIR="$HOME/target" sh ci/native netbsd || touch guest-failed
      - uses: vmactions/openbsd-vm@v1
        if: matrix.os == 'openbsd'
        with:
          usesh: true
          prepare: pkg_add rust
          run: CARGO_TARGET_DIR="$HOME/target" sh ci/native openbsd || touch guest-failed
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: syncprobe-result-${{ matrix.os }}
          path: syncprobe-results/${{ matrix.os }}
      - name: Fail if the build, the measuring or a test failed in the guest
        run: test ! -e guest-failed

  report:
    needs: [native, bsd]
    # One platform's failure should not hide the others' results.
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v6
      - run: rustup update stable --no-self-update && rustup default stable
      - uses: ./
        with:
          mode: merge
