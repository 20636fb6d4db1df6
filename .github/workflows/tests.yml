name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Install Rust
        run: rustup toolchain install stable --profile minimal && rustup default stable
      - uses: mamba-org/setup-micromamba@v2
      - name: Allow the user namespaces that the tests make
        if: runner.os == 'Linux'
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Install the tools that a Mac lacks
        if: runner.os == 'macOS'
        run: brew install shellcheck
      - run: tests/run
      - name: Try the real profile
        if: runner.os == 'macOS' && !cancelled()
        run: cargo run --locked --quiet -- doctor

  # The released Linux program has another C library and another allocator.
  static:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Install Rust and the C compiler for static programs
        run: |
          rustup toolchain install stable --profile minimal --target x86_64-unknown-linux-musl
          rustup default stable
          sudo apt-get update -qq && sudo apt-get install -y -qq musl-tools libllvmlibc-19-dev
          flags=$(.ci/memory-functions)
          echo "RUSTFLAGS=$flags" >>"$GITHUB_ENV"
      - run: cargo test --locked --target x86_64-unknown-linux-musl --test compile
        env:
          CC: musl-gcc
