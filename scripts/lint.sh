#!/usr/bin/env bash
# Every check that reads the code without running it. `make lint` prepares for it.
set -euo pipefail
cd "$(dirname "$0")/.."

# Debian 12 does not package ruff.
tools=${XDG_CACHE_HOME:-$HOME/.cache}/cudamedic-lint/python
if [ ! -x "$tools/bin/mypy" ]; then
  /usr/bin/python3 -m venv "$tools"
  "$tools/bin/pip" install --quiet 'ruff==0.14.*' 'mypy==1.18.*'
fi

files() { git ls-files -z --cached --others --exclude-standard -- "$@"; }

set -x
files '*.c' '*.h' '*.cu' '*.cpp' '*.hpp' | xargs -0 clang-format-19 --dry-run --Werror
files '*.sh' .ci/run | xargs -0 shellcheck
"$tools/bin/ruff" format --check --quiet
"$tools/bin/ruff" check --quiet
"$tools/bin/mypy" scripts bench python programs/python src/build/python src/setup/python
"$tools/bin/python" scripts/check_includes.py
"$tools/bin/python" scripts/tidy.py build
