#!/bin/sh
# Runs Slalom on the example, with both properties and both data models.
set -eu
here=$(dirname "$(readlink -f "$0")")
out=$(mktemp -d)
trap 'rm -rf "$out"' EXIT

"$here/bin/slalom" --version
for model in ilp32 lp64; do
  for property in coverage-branches coverage-error-call; do
    "$here/bin/slalom" run "$here/example/gate-$model.yml" --goal "$here/example/$property.prp" \
      --time 30s --out "$out" --force
    grep -q '<input' "$out"/test-suite/test-*.xml
  done
  grep -q 'coversError="true"' "$out"/test-suite/test-*.xml
done
echo "The smoke test passed."
