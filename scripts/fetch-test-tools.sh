#!/usr/bin/env bash
# Fetches uv, the wheels that the tests of `setup` serve from their own index, and the official
# client of the Model Context Protocol.
set -euo pipefail

tools=${XDG_CACHE_HOME:-$HOME/.cache}/cudamedic-test
if [ ! -x "$tools/bin/uv" ]; then
  /usr/bin/python3 -m pip download --quiet --dest "$tools/wheels" 'uv==0.14.*' 'setuptools==80.*' 'wheel==0.45.*'
  /usr/bin/python3 -m pip install --quiet --no-index --root-user-action=ignore --upgrade \
    --target "$tools/packages" "$tools"/wheels/uv-*.whl
  mkdir -p "$tools/bin"
  cp "$tools/packages/bin/uv" "$tools/bin/"
fi
if [ ! -x "$tools/mcp/bin/mcp" ]; then
  /usr/bin/python3 -m venv --without-pip "$tools/mcp"
  /usr/bin/python3 -m pip --python "$tools/mcp/bin/python" install --quiet --no-compile 'mcp==2.4.*'
fi
