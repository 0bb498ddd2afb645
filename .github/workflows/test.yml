name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
      - run: rustup toolchain install 1.95 --component clippy,rustfmt --target aarch64-apple-darwin && rustup default 1.95
      # Ubuntu keeps user namespaces from programs that have no AppArmor profile.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      # A real systemd in a throwaway machine takes root, whose Git must trust this clone.
      - run: sudo git config --system --add safe.directory "$GITHUB_WORKSPACE"
      # Not .ci/run: the cluster for the tests of pods needs cgroups of version 1, so they are left out here.
      - run: sudo env PATH="$PATH" RUSTUP_HOME="$HOME/.rustup" scripts/test

  macos:
    runs-on: macos-15
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: rustup toolchain install 1.95 --component rustfmt && rustup default 1.95
      - run: cargo build --locked --release
      # What turning on Remote Login would make.
      - run: sudo ssh-keygen -A
      - run: scripts/try-mac target/release/opencomb report.txt
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: mac-report
          path: report.txt
      - if: ${{ !cancelled() }}
        run: scripts/test --quick
