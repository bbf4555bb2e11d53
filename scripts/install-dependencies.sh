#!/usr/bin/env bash
# Installs the Debian or Ubuntu packages that a job lacks, and does nothing when it lacks none.
# Usage: install-dependencies.sh build|test|real|lab|lint|dist|sanitize
set -euo pipefail

build=(g++ cmake ninja-build libcli11-dev libfmt-dev libexpected-dev nlohmann-json3-dev
  libtomlplusplus-dev libre2-dev zlib1g-dev pkg-config libarchive-dev liblzma-dev libzstd-dev
  libbz2-dev nettle-dev libssl-dev libyaml-dev)
# Any flavour of libcurl's header will do, and the flavours' packages conflict.
compgen -G '/usr/include/*/curl/curl.h' > /dev/null || build+=(libcurl4-openssl-dev)
test=("${build[@]}" libgtest-dev libgmock-dev python3-pytest python3-pytest-xdist python3-venv python3-pip rpm
  python3-jsonschema python3-dev python3-setuptools python3-wheel git luarocks lua5.1 liblua5.1-0-dev zip make procps
  ccache fish tcsh zsh groff-base apt-utils libcurl3-gnutls openssl gpg gpg-agent gpgv xz-utils zstd
  binutils-x86-64-linux-gnu binutils-aarch64-linux-gnu curl)

case ${1:-} in
  build) wanted=("${build[@]}") ;;
  test) wanted=("${test[@]}") ;;
  real) wanted=("${test[@]}" bubblewrap clang-19 time dnf dnf-plugins-core createrepo-c
    libopenblas-dev libboost-dev chromium chromium-driver python3-selenium fonts-dejavu-core
    slurmctld slurmd slurm-client munge openssh-server openssh-client clustershell iproute2
    python3-ipykernel python3-jupyter-client) ;;
  lab) wanted=("${test[@]}" mmdebstrap debian-archive-keyring bubblewrap eatmydata e2fsprogs
    qemu-system-x86 qemu-utils ovmf) ;;
  dist) wanted=(cmake ninja-build pkg-config binutils python3-wheel debian-archive-keyring xz-utils
    qemu-user-static debootstrap patchelf dpkg-dev) ;;
  sanitize) wanted=("${test[@]}" clang-19 libclang-rt-19-dev) ;;
  lint) wanted=("${test[@]}" clang-format-19 clang-tidy-22 git shellcheck) ;;
  *)
    echo "usage: $0 build|test|real|lab|lint|dist|sanitize" >&2
    exit 2 ;;
esac

if ! command -v apt-get > /dev/null; then
  echo "No apt-get here, so nothing is installed. On Debian this job needs: ${wanted[*]}" >&2
  exit 0
fi

# Ubuntu 22.04 has no package of toml++, so there CMake fetches it with git.
if grep -qs '^UBUNTU_CODENAME=jammy' /etc/os-release; then
  wanted=("${wanted[@]/libtomlplusplus-dev/git}" ca-certificates)
fi

missing=()
for package in "${wanted[@]}"; do
  state=$(dpkg-query --show --showformat='${db:Status-Status} ' "$package" 2> /dev/null || true)
  [[ " $state" == *" installed "* ]] || missing+=("$package")
done
[ ${#missing[@]} -gt 0 ] || exit 0

as_root=(env DEBIAN_FRONTEND=noninteractive)
if [ "$(id -u)" -ne 0 ]; then
  if ! command -v sudo > /dev/null; then
    echo "There is no sudo. As root, run: apt-get install ${missing[*]}" >&2
    exit 3
  fi
  as_root=(sudo "${as_root[@]}")
fi

echo "Installing ${missing[*]}"
# A broken NVIDIA repository fails the update, and may be the very fault to diagnose.
"${as_root[@]}" apt-get update -qq || echo "apt-get update failed; trying the old lists" >&2
"${as_root[@]}" apt-get install -qq --yes --no-remove --no-install-recommends "${missing[@]}" > /dev/null
