# Builds, tests, lints and gates the project with no GPU. The steps are those of .ci/run.
name: CI

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    container:
      image: python:3.11-bookworm # Debian 12, whose package names .ci/run uses
      options: --cap-add SYS_ADMIN --security-opt apparmor=unconfined # the wheel's test hides the toolkit by mounts
    steps:
      - uses: actions/checkout@v4
      - name: Install the CUDA Toolkit
        run: |
          curl -fsSL -o /tmp/keyring.deb https://developer.download.nvidia.com/compute/cuda/repos/debian12/x86_64/cuda-keyring_1.1-1_all.deb
          dpkg --install /tmp/keyring.deb
          apt-get update -qq
          apt-get install -y -qq --no-install-recommends \
            cuda-{compiler,cudart-dev,cupti-dev,driver-dev,nvdisasm,nvrtc-dev,nvtx}-13-0 libcublas-dev-13-0
          echo /usr/local/cuda/bin >> "$GITHUB_PATH"
        shell: bash
      - name: Run .ci/run
        run: |
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
          .ci/run
