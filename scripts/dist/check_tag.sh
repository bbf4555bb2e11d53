#!/usr/bin/env bash
# Fails unless a release's tag names the version that this source builds. Usage: check_tag.sh TAG
set -euo pipefail
cd "$(dirname "$0")/../.."

version=$(sed -n 's/^project(cudamedic VERSION \([^ ]*\) .*/\1/p' CMakeLists.txt)
[ "$1" = "v$version" ] || {
  echo "the tag is $1, but CMakeLists.txt has version $version" >&2
  exit 1
}
