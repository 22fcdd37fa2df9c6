# shellcheck shell=bash
# Sourced by the other scripts: goes to the top of the repository, and has their shared functions.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

rust_needed=$(sed -n 's/^rust-version = "\([0-9.]*\)".*/\1/p' Cargo.toml)
rustup_bin=${CARGO_HOME:-${HOME:-~}/.cargo}/bin

say() { printf '==> %s\n' "$*" >&2; }

die() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

have() { command -v "$1" >/dev/null; }

rust_is_new_enough() {
  local version
  have cargo && version=$(RUSTUP_AUTO_INSTALL=0 rustc --version 2>/dev/null) || return 1
  printf '%s\n' "$rust_needed" "${version#rustc }" | sort --version-sort --check=quiet
}

# Prefers the toolchain on PATH, then rustup's default, then the version that scripts/setup adds.
# Only this shell's environment changes.
find_rust() {
  rust_is_new_enough && return
  export PATH=$rustup_bin:$PATH
  rust_is_new_enough && return
  have rustup && rustup toolchain list | grep -q "^${rust_needed}[.-]" || return 1
  export RUSTUP_TOOLCHAIN=$rust_needed
  rust_is_new_enough
}
