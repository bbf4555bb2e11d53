#!/usr/bin/env bash
# Fetches the wheels that the tests of `setup` serve from their own index, and unpacks uv.
set -euo pipefail

tools=${XDG_CACHE_HOME:-$HOME/.cache}/cudamedic-test
[ ! -x "$tools/bin/uv" ] || exit 0
/usr/bin/python3 -m pip download --quiet --dest "$tools/wheels" 'uv==0.14.*' 'setuptools==80.*' 'wheel==0.45.*'
/usr/bin/python3 -m pip install --quiet --no-index --root-user-action=ignore --upgrade \
  --target "$tools/packages" "$tools"/wheels/uv-*.whl
mkdir -p "$tools/bin"
cp "$tools/packages/bin/uv" "$tools/bin/"
