# shellcheck shell=bash
# Sourced by scripts/deb and scripts/archive: reads their options, and has their shared steps.
# It sets `out`, `fast`, `binaries`, `version`, and `work`, which is a temporary folder.

binaries='' out='' fast=''
while (($# > 0)); do
  case $1 in
    --binaries) binaries=$(realpath -- "${2:?needs a folder}") && shift ;;
    --out) out=$(realpath -m -- "${2:?needs a folder}") && shift ;;
    --fast) fast=yes ;;
    *) false ;;
  esac || {
    echo "usage: $0 [--binaries DIR] [--out DIR] [--fast]" >&2
    exit 2
  }
  shift
done

# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../scripts/common.sh"
have dpkg || die "this needs Debian, whose packages it describes"
scripts/setup python3 >&2
find_rust
if [[ -z $binaries ]]; then
  cargo build --release --locked --bins
  binaries=${CARGO_TARGET_DIR:-target}/release
fi
[[ -x $binaries/slalom && -x $binaries/slalom-cc ]] || die "$binaries lacks slalom or slalom-cc"

umask 022
version=$("$binaries/slalom" --version)
version=${version#slalom }
mkdir -p "${out:=$PWD/target/dist}"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export fast version

# Puts both binaries in a folder, stripped.
copy_binaries() {
  local name
  mkdir -p "$1"
  for name in slalom slalom-cc; do
    strip --remove-section=.comment -o "$1/$name" "$binaries/$name"
  done
}

# Prints Slalom's licences, and those of the Rust code that is linked into it.
print_licences() {
  printf 'Slalom is under MIT OR Apache-2.0, at your option.\n\n'
  cat LICENSE-MIT
  printf '\nThe Apache License, Version 2.0, is in %s.\n\n' "$1"
  cargo metadata --locked --format-version 1 --filter-platform x86_64-unknown-linux-gnu |
    python3 packaging/crate_licences.py
}
