# shellcheck shell=sh
# Sourced after setup.sh. It installs cyanea into a temporary prefix, beside copies of the bindings and examples.

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
prefix="$work/prefix"
need pkg-config pkg-config
make install PREFIX="$prefix" >/dev/null
export PKG_CONFIG_PATH="$prefix/lib/pkgconfig"
cp -R bindings c-examples "$work"

# ocaml_dune ARGUMENT...: dune, on the copy of the OCaml package.
ocaml_dune() { (cd "$work/bindings/ocaml" && dune "$@"); }

# haskell_cabal ARGUMENT...: cabal, on the copy of the Haskell package, which needs only what comes with GHC.
haskell_cabal() {
    : >"$work/cabal.config"
    (cd "$work/bindings/haskell" && CABAL_DIR="$work/cabal" cabal --config-file="$work/cabal.config" "$@")
}
