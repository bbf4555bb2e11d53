#!/usr/bin/env bash
# Installs the real components that `make test-real` and `make bench` run against.
# Usage: components.sh [NAME...]   (default: all). Prints the cache folder on stdout.
set -euo pipefail

cache=${CUDAMEDIC_REAL_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/cudamedic-real}

from_conda() {
  local prefix=$1 cuda=$2 tool
  shift 2
  tool=$(command -v micromamba || command -v mamba || command -v conda) || {
    echo "components.sh: needs micromamba, mamba or conda on PATH" >&2
    exit 3
  }
  CONDA_OVERRIDE_CUDA=$cuda CONDA_PKGS_DIRS=$cache/.packages \
    "$tool" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@"
}

from_pypi() {
  local prefix=$1
  shift
  python3 -m venv "$prefix"
  "$prefix/bin/pip" install --quiet --no-cache-dir --no-compile "$@"
}

# These environments share their files through uv's cache, or they would fill a disk.
from_uv() {
  local prefix=$1 uv=${XDG_CACHE_HOME:-$HOME/.cache}/cudamedic-test/bin/uv
  shift
  "$(dirname "$0")/../../scripts/fetch-test-tools.sh"
  export UV_CACHE_DIR=$cache/.uv
  "$uv" venv --quiet --python /usr/bin/python3 "$prefix"
  "$uv" pip install --quiet --python "$prefix/bin/python" "$@"
}

install_component() {
  local prefix=$cache/$1
  case $1 in
    conda-torch-2.10)
      from_conda "$prefix" 12.9 'pytorch=2.10.0=cuda129*py313*' cuda-nvcc=12.9 cuda-cudart-dev \
        cuda-cuobjdump libcublas-dev libcusparse-dev libcusolver-dev libcurand-dev \
        cuda-version=12.9 ninja ;;
    conda-torch-1.6)
      from_conda "$prefix" 10.2 'pytorch=1.6.0=cuda102py38*' cudatoolkit=10.2 cudnn=7.6.5 'mkl<2021' ;;
    conda-torch-2.8-cpu) from_conda "$prefix" '' 'pytorch=2.8.0=cpu_mkl*py313*' ninja ;;
    conda-nvcc-12.0) from_conda "$prefix" 12.0 cuda-nvcc=12.0 cuda-cudart-dev cuda-version=12.0 ;;
    conda-nvcc-13.0)
      from_conda "$prefix" 13.0 cuda-nvcc cuda-cudart-dev cuda-cuobjdump libcurand cuda-version=13.0 ;;
    conda-cuda-12.8 | conda-cuda-13.0)
      from_conda "$prefix" "${1##*-}" cuda-nvcc cuda-cudart-dev cuda-nvtx-dev libcublas-dev \
        libcusparse-dev libcusolver-dev libcurand-dev libcufft-dev libcudnn-dev cuda-driver-dev \
        "cuda-version=${1##*-}" ;;
    conda-gcc-14) from_conda "$prefix" '' gxx=14 ;;
    conda-cmake-4) from_conda "$prefix" '' cmake=4 ;;
    conda-python-3.13) from_conda "$prefix" '' python=3.13 pip setuptools ;;
    conda-numpy-1) from_conda "$prefix" '' python=3.12 numpy=1.26 pip setuptools ;;
    conda-nvjitlink-12.0) from_conda "$prefix" 12.0 --no-deps libnvjitlink=12.0.76 ;;
    conda-cudnn-8) from_conda "$prefix" 11.0 --no-deps cudnn=8.0.5 ;;
    conda-cudnn-9) from_conda "$prefix" 12.9 --no-deps cudnn=9.10 libcudnn=9.10 libcudnn-dev=9.10 ;;
    conda-cublas-11) from_conda "$prefix" 11.0 --no-deps cudatoolkit=11.0 ;;
    conda-compat) from_conda "$prefix" 12.9 cuda-compat=12.9.1 ;;
    pypi-inference)
      # The last TensorRT whose libraries PyPI itself holds has no wheel for a later Python.
      from_conda "$prefix" '' python=3.10 pip
      "$prefix/bin/pip" install --quiet --no-cache-dir tensorrt==8.5.3.1 'nvidia-cudnn-cu11<9' \
        cupy-cuda11x onnxruntime-gpu==1.18.0 'numpy<2' ;;
    pypi-torch) from_pypi "$prefix" torch==2.8.0 torchvision==0.23.0 torchaudio==2.8.0 ;;
    # These two have no wheel for a current Python.
    pypi-torch-1.4)
      from_conda "$prefix" '' python=3.8 pip
      "$prefix/bin/pip" install --quiet --no-cache-dir --no-compile torch==1.4.0 ;;
    pypi-torch-1.13)
      from_conda "$prefix" '' python=3.9 pip
      "$prefix/bin/pip" install --quiet --no-cache-dir --no-compile torch==1.13.1 'numpy<2' \
        'setuptools>=82' ;;
    pypi-torch-cuda13) from_pypi "$prefix" torch torchvision ;;
    pypi-tensorflow) from_pypi "$prefix" 'tensorflow[and-cuda]' ;;
    pypi-jax) from_pypi "$prefix" 'jax[cuda12]' ;;
    program-vllm) from_uv "$prefix" vllm==0.36.0 ;;
    program-sglang) from_uv "$prefix" sglang==0.5.9 ;;
    program-bitsandbytes) from_uv "$prefix" bitsandbytes==0.51.0 torch==2.13.0 ;;
    program-flashinfer) from_uv "$prefix" flashinfer-python==0.7.0.post1 torch==2.13.0 ;;
    program-xformers) from_uv "$prefix" xformers==0.0.32.post2 numpy ;;
    program-ctranslate2-cudnn) from_uv "$prefix" ctranslate2==4.4.0 'setuptools<81' nvidia-cublas-cu12 'nvidia-cudnn-cu12<9' ;;
    program-ctranslate2) from_uv "$prefix" ctranslate2==4.9.5 nvidia-cublas-cu12 ;;
    program-cudf) from_uv "$prefix" cudf-cu13==26.10.2 ;;
    program-paddle)
      from_uv "$prefix" paddlepaddle-gpu==2.6.2 setuptools nvidia-cublas-cu11 'nvidia-cudnn-cu11<9' ;;
    program-llama.cpp) from_conda "$prefix" 12.9 'llama.cpp=7880=cuda129*' ;;
    program-llama.cpp-cpu) from_conda "$prefix" '' 'llama.cpp=7880=cpu*' 'libblas=*=*openblas' ;;
    program-ollama) from_conda "$prefix" 13.0 'ollama=0.17.0=cuda*' ;;
    pypi-env-doctor) from_pypi "$prefix" env-doctor==0.3.5 ;;
    pypi-nvcc) from_pypi "$prefix" 'cuda-toolkit[nvcc,cudart,cccl,crt,nvvm]==13.0.*' ;;
    *)
      echo "components.sh: no component is called '$1'" >&2
      exit 2 ;;
  esac
}

[ $# -gt 0 ] || set -- conda-torch-2.10 pypi-torch pypi-tensorflow pypi-jax pypi-nvcc \
  conda-torch-1.6 conda-nvcc-12.0 conda-nvcc-13.0 conda-gcc-14 conda-nvjitlink-12.0 \
  conda-cudnn-8 conda-torch-2.8-cpu pypi-torch-cuda13 conda-cudnn-9 conda-cublas-11 conda-compat \
  pypi-inference conda-cuda-13.0 conda-cmake-4 conda-python-3.13 conda-numpy-1 pypi-torch-1.13 \
  pypi-torch-1.4 program-{vllm,sglang,bitsandbytes,flashinfer,xformers,cudf,paddle} \
  program-{ctranslate2,ctranslate2-cudnn,llama.cpp,llama.cpp-cpu,ollama}

mkdir -p "$cache"
for name in "$@"; do
  [ ! -e "$cache/$name.done" ] || continue
  echo "installing $name into $cache" >&2
  rm -rf "${cache:?}/$name"
  install_component "$name" >&2
  touch "$cache/$name.done"
done
echo "$cache"
