"""What torch's extension build and CMake do beyond nvcc's own checks."""

import pytest

from support.command import ids
from support.rules import rule

TORCH_PROJECT = "project(ops CXX CUDA)\nfind_package(Torch REQUIRED)\n"


@rule("toolkit-mixed", "11.8", "export CUDACXX=", goal="/src/ops", severity="warning")
def test_cmake_prefers_the_nvcc_beside_the_compiler(m, broken):
    m.toolkit("11.8", "/usr", active=False)
    m.builder()
    m.write("/src/ops/CMakeLists.txt", "project(ops CXX CUDA)\n")
    if not broken:
        m.env["CUDACXX"] = "/usr/local/cuda-12.1/bin/nvcc"


def test_advised_list_is_one_that_torch_reads(m):
    m.builder("12.4", torch="2.6.0", toolkit="12.8", gpu=None)
    findings = m.ask("doctor", "--for", "build")["findings"]
    finding = next(item for item in findings if item["id"] == "arch-list-undetected")
    assert finding["commands"] == ["export TORCH_CUDA_ARCH_LIST='7.5;8.0;8.6;9.0+PTX'"]


@pytest.mark.parametrize("value", ["9.0a", "8.0; 8.6", "8.6;", "All", "native", "Blackwell"])
def test_list_that_torch_cannot_read(m, value):
    m.builder(torch="2.1.2")
    m.env["TORCH_CUDA_ARCH_LIST"] = value
    assert ids(m.ask("doctor", "--for", "build")) == ["arch-unsupported-by-toolkit"]
    assert m.ask("env")["set"]["TORCH_CUDA_ARCH_LIST"] == "8.6"


@rule("host-compiler-unsupported", "CC=/usr/bin/gcc-11", goal="build")
def test_torch_refuses_a_gcc_that_nvcc_accepts(m, broken):
    m.builder("12.8", torch="2.11.0" if broken else "2.12.0")
    m.gcc("14")


@rule("host-compiler-unsupported", "CC=/usr/bin/gcc-11", goal="build")
def test_gcc_too_old_for_torch(m, broken):
    m.builder(torch="2.4.0" if broken else "2.1.2")
    m.gcc("8")


@rule("host-compiler-unsupported", "up to 8", "ln -sfn /usr/bin/gcc-8", goal="build")
def test_old_torch_ignores_cc(m, broken):
    m.builder("10.2", torch="1.6.0" if broken else "1.7.1", gpu="GeForce RTX 2070")
    m.cudnn("7.6.5")
    m.gcc("8", default=False)
    m.env["CC"] = "/usr/bin/gcc-8"


@rule("build-dependency-missing", "CC=ccache gcc", goal="build")
def test_cc_of_two_words(m, broken):
    m.builder()
    m.program("/usr/bin/ccache")
    m.env["CC"] = "ccache gcc" if broken else "gcc"


def test_cmake_build_does_not_read_max_jobs(m):
    m.builder()
    m.write("/proc/meminfo", f"MemTotal: {16 << 20} kB\n")
    m.write("/src/ops/CMakeLists.txt", TORCH_PROJECT)
    m.env.update(MAX_JOBS="16", CMAKE_BUILD_PARALLEL_LEVEL="2")
    assert ids(m.ask("doctor", "--for", "/src/ops")) == []


def test_clang_compiles_cuda(m):
    m.builder()
    m.program("/usr/bin/clang++")
    m.env["CUDACXX"] = "clang++"
    m.write("/src/ops/CMakeLists.txt", "project(ops CXX CUDA)\n")
    assert ids(m.ask("doctor", "--for", "/src/ops")) == []


@rule("arch-unsupported-by-toolkit", "CUDAARCHS=86", goal="/src/ops")
def test_cudaarchs_written_like_torchs(m, broken):
    m.builder()
    m.write("/src/ops/CMakeLists.txt", "project(ops CXX CUDA)\n")
    m.env["CUDAARCHS"] = "8.6" if broken else "86-real"


@rule("toolkit-not-on-path", "cicc: not found", goal="build")
def test_lone_link_to_nvcc(m, broken):
    m.builder()
    m.write("/usr/local/cuda-12.1/bin/nvcc.profile", "TOP = $(_HERE_)/..\n")
    m.link("/usr/local/bin/nvcc", "/usr/local/cuda-12.1/bin/nvcc")
    if broken:
        m.env["PATH"] = "/usr/local/bin:" + m.env["PATH"]


def test_cmake_project_does_not_read_cuda_home(m):
    m.builder()
    m.toolkit("12.4", active=False)
    m.env["CUDA_HOME"] = "/usr/local/cuda-12.4"
    m.write("/src/ops/CMakeLists.txt", TORCH_PROJECT)
    assert ids(m.ask("doctor", "--for", "/src/ops"), "error") == []


def test_a_plan_takes_a_gcc_that_its_torch_accepts(m):
    m.gpu()
    m.gcc("14")
    for torch, gcc in [("2.10", "14"), ("2.11", "11")]:
        stack = m.ask("plan", f"torch@{torch}", "cuda@12.8")["stack"]
        assert stack["gcc"]["version"].split(".")[0] == gcc
