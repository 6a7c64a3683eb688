#!/usr/bin/env bash
# Usage: scripts/pack.sh PROGRAM NAME
# Writes NAME.tar.gz with the built PROGRAM, its manual, and the licence notices of everything inside it.
set -euo pipefail
program=$1 name=$2

cargo bundle-licenses --version >/dev/null 2>&1 || cargo install --locked --debug cargo-bundle-licenses
mkdir "$name" "$name/assets"
cp -r "$program" README.md CHANGELOG.md LICENSE docs "$name"
cp assets/README.md assets/FONT-LICENSE "$name/assets"
cargo bundle-licenses --format yaml --output "$name/THIRD-PARTY-LICENSES.yml"
"$program" man > "$name/emscope.1"
tar czf "$name.tar.gz" "$name"
rm -r "$name"
