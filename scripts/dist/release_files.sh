#!/usr/bin/env bash
# Copies what `make dist` built, under names that differ for each architecture.
# Usage: release_files.sh x86_64|aarch64 FOLDER
set -euo pipefail

built=$(dirname "$0")/../../dist
[ "$1" = "$(uname -m)" ] || built=$built/$1
mkdir -p "$2"
cp "$built"/cudamedic*.{tar.gz,whl,deb} "$2"
cp "$built/cudamedic" "$2/cudamedic-linux-$1"
cp "$built/THIRD_PARTY_LICENSES" "$2/THIRD_PARTY_LICENSES-$1"
