# UNTRIED: this workflow has never run, and the Windows and macOS apps have never been built.
# The same script has built and launched the Linux app on Debian 12.
name: Standalone apps (untried)

on:
  workflow_dispatch:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        system: [windows-latest, macos-latest, ubuntu-24.04]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 45
    env:
      PYTHONUTF8: "1"
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
          cache: pip
          cache-dependency-path: constraints.txt
      - name: Install Qt's system libraries, a display and an SSH server
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq --no-install-recommends xvfb xauth openssh-server fonts-noto-cjk \
            libegl1 libgl1 libxkbcommon-x11-0 libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-shape0
      - name: Build the app and launch it
        run: python packaging/build_app.py
      - uses: actions/upload-artifact@v4
        with:
          name: app-${{ matrix.system }}
          path: |
            dist/*.zip
            dist/*.tar.gz
          if-no-files-found: error
          compression-level: 0
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: screenshots-${{ matrix.system }}
          path: dist/screenshots
      - name: Install from a wheel and try that too
        run: python packaging/check_install.py --only wheel
