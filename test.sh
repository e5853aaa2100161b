#!/usr/bin/env bash
# Runs the tests, after installing what they need. Arguments go to `cargo test`.
set -euo pipefail
cd "$(dirname -- "$(readlink -f -- "${BASH_SOURCE[0]}")")"
# shellcheck source=tests/tools.sh
source tests/tools.sh
cargo test --locked --no-fail-fast "$@"
