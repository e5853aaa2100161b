#!/usr/bin/env bash
# Runs yardstick on this checkout's suites. Cargo is called only when the harness itself has
# changed, so editing a kernel costs one compile.
set -euo pipefail

# rustup's folder, for shells that have not been told of it.
PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin
root=$(dirname -- "$(readlink -f -- "${BASH_SOURCE[0]}")")
if [[ -w $root ]]; then
    target=${CARGO_TARGET_DIR:-$root/target}
    export YARDSTICK_OUT=${YARDSTICK_OUT:-$root/out}
else
    target=${CARGO_TARGET_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/yardstick/target}
fi
harness=$target/checkout/yardstick
# Holds the checkout's path, since several may share a target folder.
stamp=$target/checkout/yardstick.checkout

is_current() {
    [[ -x $harness && -f $stamp && $(<"$stamp") == "$root" ]] &&
        [[ -z $(find "$root"/{src,build.rs,Cargo.toml,Cargo.lock} -newer "$stamp" -print -quit) ]]
}

if ! is_current; then
    command -v cargo >/dev/null || {
        echo "error: building the harness needs Rust; install it from https://rustup.rs" >&2
        exit 2
    }
    mkdir -p "$target/checkout"
    # Made first, so that an edit during the build counts as newer.
    echo "$root" >"$stamp.$$"
    # CC and RUSTC name the compilers under test, which need not be fit to build the harness.
    if ! env -u CC -u RUSTC cargo build --profile checkout --no-default-features --locked --bin yardstick \
        --manifest-path "$root/Cargo.toml" --target-dir "$target" >&2; then
        rm -f "$stamp.$$"
        exit 2
    fi
    mv "$stamp.$$" "$stamp"
fi

YARDSTICK_DATA=$root/data exec "$harness" "$@"
