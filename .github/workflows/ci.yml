name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # It installs from the checkout's git URL, which a shallow clone cannot serve.
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: .ci/run
