name: Release

on:
  push:
    tags: ["v[0-9]+.*"]

permissions:
  contents: write

jobs:
  release:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: taiki-e/create-gh-release-action@v1
        with:
          draft: true
          token: ${{ secrets.GITHUB_TOKEN }}

  programs:
    needs: release
    strategy:
      matrix:
        include:
          - { target: x86_64-unknown-linux-musl, os: ubuntu-24.04 }
          - { target: aarch64-unknown-linux-musl, os: ubuntu-24.04-arm }
          - { target: aarch64-apple-darwin, os: macos-15 }
          - { target: x86_64-apple-darwin, os: macos-15 }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Install the C compiler for static programs
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update -qq && sudo apt-get install -y -qq musl-tools
          echo CC=musl-gcc >>"$GITHUB_ENV"
      - name: Count which code is used most
        if: runner.os == 'Linux'
        run: |
          sudo apt-get install -y -qq bubblewrap
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
          rustup component add llvm-tools
          rustup target add ${{ matrix.target }}
          .ci/profile ${{ matrix.target }}
          echo "RUSTFLAGS=-Cprofile-use=$PWD/target/fencec.profdata" >>"$GITHUB_ENV"
      - name: Replace musl's slow memory functions
        if: matrix.target == 'x86_64-unknown-linux-musl'
        run: |
          sudo apt-get install -y -qq libllvmlibc-19-dev
          flags=$(.ci/memory-functions)
          echo "RUSTFLAGS=$RUSTFLAGS $flags" >>"$GITHUB_ENV"
      - uses: taiki-e/upload-rust-binary-action@v1
        with:
          bin: fencec
          target: ${{ matrix.target }}
          build-tool: cargo
          locked: true
          archive: $bin-$target
          include: LICENSE-APACHE,LICENSE-MIT
          checksum: sha256
          token: ${{ secrets.GITHUB_TOKEN }}
