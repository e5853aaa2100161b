# shellcheck shell=bash
# Sourced from the checkout's root: finds or installs the programs that the tests and linters use,
# and puts them on PATH. A test whose program is still missing says that it skipped.

tools=$PWD/target/tools
PATH=$tools/python/bin:$tools/conda/bin:$tools/bin:$PATH:${CARGO_HOME:-$HOME/.cargo}/bin
command -v cargo >/dev/null || {
    echo "error: the tests need Rust; install it from https://rustup.rs" >&2
    exit 2
}
mkdir -p "$tools/bin"

# Each Debian package, and a file or program that shows it is there.
declare -A system_packages=(
    [gcc]=cc [g++]=c++ [clang-19]=clang-19 [tcc]=tcc [gfortran]=gfortran [ccache]=ccache
    [valgrind]=valgrind [parallel]=parallel [chromium]=chromium [shellcheck]=shellcheck
    [mold]=mold [lld-19]=ld.lld-19 [cmark-gfm]=cmark-gfm [gnumeric]=ssconvert
    [llvm-19]=llvm-profdata-19 [libclang-rt-19-dev]=/usr/share/doc/libclang-rt-19-dev
    [zlib1g-dev]=/usr/include/zlib.h [python3]=/usr/bin/python3
    [python3-venv]=/usr/share/doc/python3-venv [python3-dev]=/usr/bin/python3-config
)
missing=()
for package in "${!system_packages[@]}"; do
    sign=${system_packages[$package]}
    [[ $sign == /* && -e $sign ]] || command -v "$sign" >/dev/null || missing+=("$package")
done
if ((${#missing[@]} > 0)); then
    if ((EUID == 0)) && command -v apt-get >/dev/null; then
        apt-get update -qq
        DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
    else
        echo "Some tests will skip. For all of them: sudo apt-get install ${missing[*]}" >&2
    fi
fi

if ! cmp -s tests/requirements.txt "$tools/python/requirements.txt"; then
    if python3 -m venv --clear "$tools/python" &&
        "$tools/python/bin/pip" install --quiet --requirement tests/requirements.txt; then
        ln -sf "$tools/python/bin/python-zig" "$tools/bin/zig"
        cp tests/requirements.txt "$tools/python/"
    else
        echo "Some tests will skip: the packages in tests/requirements.txt are not installed." >&2
    fi
fi

if ! command -v actionlint >/dev/null && command -v micromamba >/dev/null; then
    micromamba create --quiet --yes --prefix "$tools/conda" --channel conda-forge actionlint >&2
fi

# The oldest compiler that the stock Rust kernels support.
if [[ ! -e $tools/bin/rustc-1.75 ]] && command -v micromamba >/dev/null; then
    micromamba create --quiet --yes --prefix "$tools/rust-1.75" --channel conda-forge rust=1.75 >&2
    ln -sf "$tools/rust-1.75/bin/rustc" "$tools/bin/rustc-1.75"
fi

if ! python3.14t -c '' 2>/dev/null; then
    if command -v micromamba >/dev/null; then
        micromamba create --quiet --yes --prefix "$tools/python3.14t" --channel conda-forge python-freethreading=3.14 >&2
        ln -sf "$tools/python3.14t/bin/python3.14t" "$tools/bin/"
    else
        echo "A test will skip. It needs a free-threaded CPython: uv python install 3.14t" >&2
    fi
fi

# Catnip needs it. It has a folder of its own, so that it does not become `python3`.
if ! python3.13 -c '' 2>/dev/null && ! compgen -G "$(pyenv root 2>/dev/null)/versions/3.1[3-9].*" >/dev/null; then
    if command -v micromamba >/dev/null; then
        micromamba create --quiet --yes --prefix "$tools/python3.13" --channel conda-forge python=3.13 >&2
        ln -sf "$tools/python3.13/bin/python3.13" "$tools/bin/"
    else
        echo "Some tests may skip. Catnip's need CPython 3.13: uv python install 3.13" >&2
    fi
fi
