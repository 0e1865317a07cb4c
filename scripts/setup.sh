# shellcheck shell=sh
# Sourced by the other scripts, from the top of the checkout. It installs what is lacking on a Debian-like machine.
#
# With root or sudo, packages are installed as usual. Without, programs that can run from any folder (the SMT solvers,
# make, pkg-config) are unpacked into target/tools, which goes on PATH.

tools="$PWD/${CARGO_TARGET_DIR:-target}/tools"
case "${CARGO_TARGET_DIR:-}" in /*) tools="$CARGO_TARGET_DIR/tools" ;; esac
PATH="$PATH:$tools/bin:${CARGO_HOME:-$HOME/.cargo}/bin"

have() { command -v "$1" >/dev/null; }

die() {
    echo "$0: $*" >&2
    exit 1
}

as_root() {
    if [ "$(id -u)" = 0 ]; then
        "$@"
    elif [ -t 0 ]; then
        have sudo && sudo "$@"
    else
        have sudo && sudo -n "$@"
    fi
}

install_package() {
    [ -n "${lists_are_fresh:-}" ] || as_root apt-get -qq update || return
    lists_are_fresh=yes
    as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends "$@" >/dev/null
}

private_apt() {
    apt-get -qq -o Dir::State::Lists="$tools/lists" -o Dir::Cache="$tools/cache" -o Dir::Cache::Archives="$tools/debs" \
        -o Debug::NoLocking=1 -o APT::Sandbox::User="$(id -un)" "$@"
}

# unpack_package PROGRAM PACKAGE: with the libraries that the machine lacks, behind a script that finds them.
unpack_package() {
    mkdir -p "$tools/lists/partial" "$tools/cache" "$tools/debs/partial" "$tools/bin"
    private_apt update && private_apt install --reinstall --download-only --no-install-recommends "$2" || return
    for archive in "$tools"/debs/*.deb; do dpkg-deb -x "$archive" "$tools/root"; done
    [ -x "$tools/root/usr/bin/$1" ] || return
    cat >"$tools/bin/$1" <<SCRIPT
#!/bin/sh
root="\${0%/*}/../root"
LD_LIBRARY_PATH="\$root/usr/lib/$(uname -m)-linux-gnu:\$root/usr/lib" exec "\$root/usr/bin/$1" "\$@"
SCRIPT
    chmod +x "$tools/bin/$1"
}

# need PROGRAM PACKAGE...: for what only the system's package manager can install.
need() {
    program=$1
    shift
    have "$program" && return
    echo "Installing $*" >&2
    install_package "$@" || die "$program is missing; as root, run: apt-get install $*"
}

# obtain PROGRAM: for a package of the same name that also runs unpacked. It fails if there is no such package.
obtain() {
    have "$1" && return
    echo "Installing $1" >&2
    { install_package "$1" && have "$1"; } || unpack_package "$1" "$1"
}

need_rust() {
    wanted=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
    found=$(rustc --version 2>/dev/null | cut -d ' ' -f 2)
    printf '%s\n' "$wanted" "$found" | sort -VC && return
    echo "Installing Rust, since cyanea needs $wanted or later" >&2
    if have rustup; then
        rustup toolchain install stable --no-self-update
    else
        need curl curl ca-certificates
        curl --proto '=https' -sSf https://sh.rustup.rs | sh -s -- -y --no-modify-path
    fi
    PATH="${CARGO_HOME:-$HOME/.cargo}/bin:$PATH"
    export RUSTUP_TOOLCHAIN=stable
    have cargo || die "Rust could not be installed"
}

need cc gcc libc6-dev
obtain make || die "make is missing"
need_rust
obtain z3 || echo "z3 could not be installed" >&2
obtain cvc5 || echo "cvc5 could not be installed" >&2
have z3 || have cvc5 || die "an SMT solver is missing: put cvc5 or z3 on PATH"
