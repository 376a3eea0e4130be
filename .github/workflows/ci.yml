name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    # The tests unpack Debian's packages, and those of the image mount and chroot.
    container:
      image: debian:12
      options: --init --privileged
    env:
      SYNCER_DEV_HOME: /opt/syncer-dev
    steps:
      - name: Install what the scripts start from
        run: |
          apt-get update
          apt-get install --yes --no-install-recommends bzip2 ca-certificates curl git procps
          git config --system safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - uses: actions/cache@v4
        with:
          path: /opt/syncer-dev/ccache
          key: ccache-${{ hashFiles('environment.yml') }}-${{ github.sha }}
          restore-keys: ccache-${{ hashFiles('environment.yml') }}-
      - run: .ci/run
