#!/usr/bin/env bash
# Checks the workflows with actionlint, and with them the action's inputs and the shell lines.
set -euo pipefail
cd "$(dirname "$0")/.."

tools=${XDG_CACHE_HOME:-$HOME/.cache}/cudamedic-lint/actionlint
if [ ! -x "$tools/bin/actionlint" ]; then
  installer=$(command -v micromamba || command -v mamba || command -v conda) || {
    echo "$0: needs micromamba, mamba or conda on PATH" >&2
    exit 3
  }
  "$installer" create --yes --quiet --prefix "$tools" --override-channels --channel conda-forge \
    'actionlint=1.7.*'
fi
"$tools/bin/actionlint"
