#!/usr/bin/env bash
# Builds the release binary and its packages, into dist/ or, for another architecture, below it.
# Usage: make.sh [x86_64|aarch64]
set -euo pipefail
cd "$(dirname "$0")/../.."

architecture=${1:-$(uname -m)}
output=dist
[ "$architecture" = "$(uname -m)" ] || output=dist/$architecture
toolchain=$(scripts/dist/toolchain.sh "$architecture")
build=build-dist-$architecture

cmake --preset default -B "$build" --toolchain "$PWD/cmake/old_glibc.cmake" \
  -DCUDAMEDIC_TOOLCHAIN="$toolchain" -DCUDAMEDIC_STATIC_CURL=ON > /dev/null
cmake --build "$build" --target cudamedic
rm -rf "$build/stage"
cmake --install "$build" --strip --prefix "$build/stage" > /dev/null
/usr/bin/python3 scripts/dist/package.py "$build/stage" "$toolchain" "$output"
