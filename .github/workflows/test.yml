name: Test

on:
  push:
    branches: [main]
  pull_request:
  # To hear of a new Pi that breaks the pack.
  schedule:
    - cron: "17 5 * * 1"

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest]
        pi: [oldest-pi, newest-pi]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    env:
      TEST_RUNTIME: ${{ matrix.pi }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      # npm test fetches the oldest Node with it.
      - uses: mamba-org/setup-micromamba@v2
      - run: npm ci
      - if: matrix.pi == 'newest-pi'
        run: npm install --save-dev @earendil-works/pi-coding-agent@latest

      # As root, so that npm test can install its programs and mount disks. Ubuntu restricts the sandbox's namespaces.
      - if: runner.os == 'Linux'
        run: |
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
          sudo chown -R root: .
          sudo env "PATH=$PATH" "TEST_RUNTIME=$TEST_RUNTIME" .ci/run

      # Without CI set, since the tests that need Linux are skipped here, and that must not fail the run.
      - if: runner.os == 'macOS'
        run: |
          brew install tmux ripgrep git-crypt git-lfs
          env -u CI npm test

  audit:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - run: npm audit --omit=dev
