# shellcheck shell=bash
# Runs cargo for another system. Sourced by the other scripts.

has_standard_library() {
    [ -d "$(rustc --print target-libdir --target "$1")" ]
}

# The same Rust again from conda-forge, with the source of its standard library.
fetch_toolchain() {
    local version
    version=$(rustc --version | cut -d ' ' -f 2)
    toolchain=$PWD/target/toolchain-$version
    if [ -d "$toolchain/lib/rustlib/src" ]; then return; fi
    command -v micromamba >/dev/null && micromamba create --quiet --yes --prefix "$toolchain" --channel conda-forge \
        --no-deps "rust=$version" "rust-std-$(rustc --print host-tuple)=$version" "rust-src=$version"
}

# Usage: cargo_for TARGET COMMAND [ARGUMENT...]
# A missing standard library is built from source where there is micromamba, and else comes from rustup.
cargo_for() {
    local target=$1 command=$2 toolchain
    shift 2
    if ! has_standard_library "$target" && fetch_toolchain; then
        # Build scripts notice RUSTC_BOOTSTRAP, so they get a folder of their own and the usual one stays fresh.
        PATH=$toolchain/bin:$PATH RUSTC_BOOTSTRAP=1 CARGO_BUILD_BUILD_DIR=$PWD/target/from-source \
            cargo "$command" -Zbuild-std --locked --target "$target" "$@"
    else
        has_standard_library "$target" || rustup target add "$target"
        cargo "$command" --locked --target "$target" "$@"
    fi
}
