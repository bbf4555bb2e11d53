#!/usr/bin/env bash
# Builds MinkowskiEngine from PyPI, imports it, and compares its convolution with conv3d on the CPU.
# Usage: minkowski.sh [STACK...]   (default: all)
#
#   cuda11  torch 1.13 and Debian's nvcc 11.8, in an overlay on the lab's root. It needs root.
#   cuda12  torch 2.8 and CUDA 12.8
#   cuda13  the current torch and CUDA 13.0
#
# A stack takes about half an hour on two cores. One that fails leaves its folder in the cache of
# components.sh, and the next run resumes from there.
set -euo pipefail

here=$(dirname "$(realpath "$0")")
checks=$(realpath "$here/../../programs/python")
cudamedic=$(realpath "${CUDAMEDIC:-$here/../../build/cudamedic}")
lab=${CUDAMEDIC_LAB:-$HOME/.cache/cudamedic-lab}
architecture=${ARCHITECTURE:-sm_86}

# in_lab_root BWRAP_OPTION... COMMAND...
# What the command writes outside the stack's folder stays in a layer there.
in_lab_root() {
  mkdir -p "$work"/overlay/{upper,work,root}
  # shellcheck disable=SC2016
  unshare --mount bash -ec 'mount -t overlay overlay -o "$1" "$2"; exec "${@:3}"' - \
    "lowerdir=$lab/bookworm-toolkit:$lab/bookworm,upperdir=$work/overlay/upper,workdir=$work/overlay/work" \
    "$work/overlay/root" \
    bwrap --bind "$work/overlay/root" / --proc /proc --remount-ro /proc --dev /dev --tmpfs /run \
    --tmpfs /sys --ro-bind "$cache" "$cache" --bind "$work" "$work" --ro-bind "$checks" "$checks" \
    --ro-bind "$cudamedic" "$cudamedic" --unshare-pid --die-with-parent --chdir / \
    --cap-drop CAP_SYS_MODULE --cap-drop CAP_SYS_BOOT --cap-drop CAP_SYS_ADMIN \
    --clearenv --setenv PATH /usr/sbin:/usr/bin --setenv HOME /root \
    --setenv DEBIAN_FRONTEND noninteractive --setenv CUDAMEDIC_HOME "$CUDAMEDIC_HOME" "$@"
}

# An environment that sees the packages of the component $1, and changes none of them.
make_environment() {
  [ -d "$work/venv" ] || "$cache/$1/bin/python" -m venv "$work/venv"
  local theirs=("$cache/$1"/lib/python3.*/site-packages) own=("$work"/venv/lib/python3.*/site-packages)
  echo "${theirs[-1]}" > "${own[-1]}/component.pth"
}

# test_stack NAME TORCH [TOOLKIT]
# TORCH and TOOLKIT are components. With no toolkit, the lab's root supplies one.
test_stack() {
  cache=$(realpath "$("$here/components.sh" "${@:2}")")
  work=$cache/minkowski-$1
  export CUDAMEDIC_HOME=$work/home
  make_environment "$2"
  local target=(--python "$work/venv" --gpu "$architecture" --driver 580.95.05) on_stack
  "$cudamedic" build minkowskiengine --yes --download-only "${target[@]}"
  if [ $# -eq 3 ]; then
    on_stack=(env "CUDA_HOME=$cache/$3")
  else
    "$here/../lab/roots.sh" bookworm-toolkit
    in_lab_root apt-get install --yes libopenblas-dev ninja-build > /dev/null
    on_stack=(in_lab_root --unshare-net)
  fi

  "${on_stack[@]}" "$cudamedic" build minkowskiengine --yes --offline "${target[@]}"
  "${on_stack[@]}" "$cudamedic" trace MinkowskiEngineBackend._C --python "$work/venv" --json |
    grep "\"$architecture\""
  "${on_stack[@]}" env "PYTHONPATH=$checks" "$work/venv/bin/python" -B -c "
import torch, check_minkowskiengine as check
print('$1: torch', torch.__version__, check.load(), check.work(torch.device('cpu')))"
  rm -rf "$work"
}

[ $# -gt 0 ] || set -- cuda11 cuda12 cuda13
for stack in "$@"; do
  case $stack in
    cuda11) test_stack cuda11 pypi-torch-1.13 ;;
    cuda12) test_stack cuda12 pypi-torch conda-cuda-12.8 ;;
    cuda13) test_stack cuda13 pypi-torch-cuda13 conda-cuda-13.0 ;;
    *) echo "$0: no stack is called $stack; there are cuda11, cuda12 and cuda13" >&2; exit 2 ;;
  esac
done
