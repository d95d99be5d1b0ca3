name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  memory:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.pull_request.head.sha }}
      - uses: ./

  test:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, python: "3.11" }
          - { os: ubuntu-latest, python: "3.14" }
          - { os: macos-latest, python: "3.11" }
          - { os: windows-latest, python: "3.11" }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    env:
      PYTHONUTF8: "1" # For the tests' own files.
    steps:
      - run: git config --global core.autocrlf false # The snapshots are compared byte for byte.
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
          cache: pip
      - uses: actions/cache@v4
        with:
          path: .pytest_cache/models
          key: models-${{ runner.os }}-${{ hashFiles('norn_tui/core/engine/model_files.py') }}
      - run: python -m venv .venv && echo "$PWD/.venv/bin" >> "$GITHUB_PATH"
        if: runner.os != 'Windows'
      - run: python -m venv .venv && cygpath -w "$PWD/.venv/Scripts" >> "$GITHUB_PATH"
        if: runner.os == 'Windows'
      - run: pip install -q -e ".[dev]"
      - run: ruff check . && ruff format --check . && mypy
        if: runner.os == 'Linux'
      - run: pytest -n auto
