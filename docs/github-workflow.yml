# Fails a pull request that makes the generated code slower. docs/ci.md says what to adapt.
name: performance

on: pull_request

permissions:
  contents: read

concurrency:
  group: performance-${{ github.ref }}
  cancel-in-progress: true

# These are written here, because a pull request from a fork gets no repository variables.
env:
  YARDSTICK_URL: https://example.com/yardstick.git
  YARDSTICK_COMMIT: a-full-commit-hash
  SUITE: bench/suite.toml

jobs:
  # Built once, so that every shard runs the same harness.
  harness:
    runs-on: ubuntu-24.04
    steps:
      - id: cache
        uses: actions/cache@v5
        with:
          path: harness
          key: yardstick-ubuntu-24.04-${{ env.YARDSTICK_COMMIT }}
      - name: Build yardstick
        if: steps.cache.outputs.cache-hit != 'true'
        run: |
          rustup toolchain install stable --profile minimal
          cargo +stable install --locked --git "$YARDSTICK_URL" --rev "$YARDSTICK_COMMIT" \
            --root harness yardstick
      - uses: actions/upload-artifact@v6
        with:
          name: harness
          path: harness/bin/yardstick

  measure:
    needs: harness
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2]
    env:
      SHARD: ${{ matrix.shard }}
      SHARDS: ${{ strategy.job-total }}
    steps:
      # This checks out the pull request merged into its base, which is the first parent.
      - uses: actions/checkout@v6
        with:
          path: head
          fetch-depth: 2
          persist-credentials: false
      - uses: actions/download-artifact@v7
        with:
          name: harness
      # Only a shard that could not run fails here. The verdict is given on all of them together.
      - name: Time the pull request beside its base
        run: |
          chmod +x yardstick
          measure() {
            status=0
            ./yardstick --suite "head/$SUITE" --asm --against HEAD^1 \
              --shard "$SHARD/$SHARDS" --json "shard-$SHARD.json" --overwrite || status=$?
          }
          measure
          if [ "$status" -eq 3 ]; then
            echo "The measurement was inconclusive, so it is made once more."
            measure
          fi
          case "$status" in 0 | 1 | 3) ;; *) exit "$status" ;; esac
      - uses: actions/upload-artifact@v6
        with:
          name: shard-${{ matrix.shard }}
          path: shard-${{ matrix.shard }}.json
          if-no-files-found: error

  # It runs even if a shard failed, since a skipped job would satisfy a required check.
  gate:
    needs: measure
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/download-artifact@v7
        with:
          pattern: "{harness,shard-*}"
          merge-multiple: true
      - name: Merge and judge
        run: |
          chmod +x yardstick
          status=0
          ./yardstick merge shard-*.json --json results.json >verdict.txt || status=$?
          cat verdict.txt
          ./yardstick report results.json --format markdown >>"$GITHUB_STEP_SUMMARY"
          ./yardstick report results.json --format html >report.html
          if [ "$status" -eq 3 ]; then
            # A report ends with its notes and its verdict.
            reason=$(awk -v RS= '{ $1 = $1; notes = last; last = $0 } END { print notes, last }' verdict.txt)
            echo "::error title=Inconclusive::${reason//%/%25}"
          fi
          exit "$status"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: report
          path: |
            results.json
            report.html
