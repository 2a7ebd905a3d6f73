# Copy this to .github/workflows/foreword.yml, and fill in the two values.
name: foreword
on: [push, pull_request]
permissions:
  contents: read
env:
  FOREWORD_REPOSITORY: URL-of-foreword's-repository
  FOREWORD_COMMIT: the-commit-to-install
jobs:
  records:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # the audit reads every committed version of a record
      - uses: actions/cache@v4
        id: binary
        with:
          path: ~/.cargo/bin/foreword
          key: foreword-${{ runner.os }}-${{ env.FOREWORD_COMMIT }}
      - if: steps.binary.outputs.cache-hit != 'true'
        run: cargo install --locked --git "$FOREWORD_REPOSITORY" --rev "$FOREWORD_COMMIT" foreword
      - run: foreword check
      - if: ${{ !cancelled() }}
        run: foreword audit
