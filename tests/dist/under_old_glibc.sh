#!/usr/bin/env bash
# Runs tests on the release binary under a real glibc 2.17, through qemu for another architecture.
# Usage: under_old_glibc.sh x86_64|aarch64 [PYTEST_ARGUMENT...]
set -euo pipefail
cd "$(dirname "$0")/../.."

architecture=$1
shift
# The other tests load libraries into it that are built for this machine's own glibc, as do those
# with NVML. qemu's own memory leaves too little under the cap for files at their limits.
[ $# -gt 0 ] || set -- tests/{explain,rules,survey} tests/scenarios \
  tests/install/test_{plan,store,older_stacks}.py \
  -k 'not (test_gpu_hosts and nvml) and not just_within_their_limits'
libraries=$(scripts/dist/toolchain.sh "$architecture")/compiler/$architecture-conda-linux-gnu/sysroot/lib64

# It reads rpm's database with the system's SQLite, so it needs one that is built for this glibc.
sqlite=$PWD/build-dist-$architecture/sqlite
platform=linux-${architecture/x86_64/64}
[ -e "$sqlite/lib/libsqlite3.so.0" ] || CONDA_SUBDIR=$platform CONDA_OVERRIDE_GLIBC=2.17 \
  "$(command -v micromamba || command -v mamba || command -v conda)" create --yes --quiet \
  --prefix "$sqlite" --override-channels --channel conda-forge libsqlite

export CUDAMEDIC=build-dist-$architecture/old-glibc/cudamedic
install -D "build-dist-$architecture/stage/bin/cudamedic" "$CUDAMEDIC"
patchelf --set-interpreter "$libraries/ld-2.17.so" --force-rpath \
  --set-rpath "$libraries:$sqlite/lib" "$CUDAMEDIC"

pytest=(/usr/bin/python3 -m pytest -n auto "$@")
[ "$architecture" != "$(uname -m)" ] || exec "${pytest[@]}"

# Since Linux 6.7 a user namespace has its own table of interpreters, so the machine's stays as it is.
# shellcheck disable=SC2016
exec unshare --user --map-root-user --mount sh -ec '
  mount -t binfmt_misc none /proc/sys/fs/binfmt_misc
  cat "/usr/lib/binfmt.d/qemu-$0.conf" > /proc/sys/fs/binfmt_misc/register
  exec "$@"' "$architecture" "${pytest[@]}"
