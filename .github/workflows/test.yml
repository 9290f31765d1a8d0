name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: requirements.lock
      # PyPI's PyTorch brings gigabytes of CUDA libraries, which a runner has no use for.
      - name: Install the CPU build of PyTorch
        run: |
          python -m venv .venv
          .venv/bin/pip install --no-deps --constraint requirements.lock --index-url https://download.pytorch.org/whl/cpu torch
      - run: make test
