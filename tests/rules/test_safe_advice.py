"""Fixes that would do nothing, or do harm, on a machine that differs a little from the usual."""

from support.broken import OLD
from support.command import ids
from support.machine import LIB
from support.rules import rule

LOCAL = "/usr/local/lib"


def versions(m):
    return sorted(item["version"] for item in m.survey()["libraries"])


def test_stray_main_library_is_moved_and_not_the_good_parts(m):
    m.cudnn("8.9.7")
    m.library(f"{LOCAL}/libcudnn.so.8.1.0")
    m.ldconfig(LOCAL, LIB)
    assert ids(m.ask("doctor")) == ["library-shadowed"]
    assert m.ask("fix", "--yes")["findings"] == []
    assert versions(m) == ["8.9.7"]


def test_other_major_version_stays(m):
    m.cudnn("7.0.5", LOCAL, include=None)
    m.cudnn("8.9.7", LOCAL, include="/usr/local/include")
    m.cudnn("7.6.5")
    m.ldconfig(LOCAL, LIB)
    assert m.ask("fix", "--yes")["findings"] == []
    assert versions(m) == ["7.6.5", "8.9.7"]


def test_copy_that_is_newer_than_its_original_is_kept(m):
    m.cudnn("7.0.5", LOCAL, include=None)
    m.library(f"{LOCAL}/libcudnn.so.7", returns={"cudnnGetVersion": 7605})
    m.ldconfig(LOCAL)
    m.ask("fix", "--yes")
    assert [item["version"] for item in m.survey()["libraries"] if item["active"]] == ["7.6.5"]


def test_old_copies_go_even_before_there_is_a_cache(m):
    m.cudnn("7.0.5", OLD, include=None, copied=True)
    m.cudnn("7.1.3")
    m.write("/etc/ld.so.conf", OLD + "\n")
    m.ask("fix", "--yes")
    assert versions(m) == ["7.1.3"]


@rule(
    "library-shadowed", "export LD_LIBRARY_PATH=/other", "/usr/local/cuda/lib64", severity="warning"
)
def test_entry_through_a_link(m, broken):
    m.cudnn("8.2.1", m.toolkit("11.8") + "/lib64", include=None)
    m.cudnn("8.9.7")
    m.env["LD_LIBRARY_PATH"] = "/usr/local/cuda/lib64:/other" if broken else "/other"


@rule("requirement-unmet", "but 8.2.1", "'libcudnn8=8.0.3[.-]*cuda10.2'", goal="isaac-2020.2")
def test_fitting_copy_that_loses_does_not_count(m, broken):
    m.distribution("ubuntu", "18.04", "debian")
    m.workstation("GeForce RTX 2070", "460.32.03")
    home = m.toolkit("10.2")
    m.gcc("7")
    m.cudnn("8.0.3")
    m.cudnn("8.2.1" if broken else "8.0.3", f"{home}/lib64", include=f"{home}/include")
    m.tensorrt("7.1.3")
    m.ldconfig(f"{home}/lib64")


@rule("framework-cpu-only", "whl/cu118", goal="minkowskiengine")
def test_torch_follows_the_toolkit(m, broken):
    m.builder("11.8").torch(cuda=None if broken else "11.8")


@rule("arch-unsupported-by-toolkit", "TORCH_CUDA_ARCH_LIST='8.0;8.6'", goal="build")
def test_misspelt_architectures(m, broken):
    m.builder()
    m.env["TORCH_CUDA_ARCH_LIST"] = "8.0,sm_86" if broken else "8.0;8.6"


@rule("driver-missing", "has no NVIDIA driver", never=["is fine"])
def test_graphics_switch_without_any_driver(m, broken):
    m.write("/etc/prime-discrete", "off\n")
    if broken:
        m.gpu()


@rule("driver-missing", "cannot work in WSL2")
def test_linux_driver_in_wsl(m, broken):
    m.wsl()
    if broken:
        m.remove("/usr/lib/wsl")
        m.driver_libraries()
        m.ldconfig()


@rule("gpu-not-visible", "--gpus all")
def test_container_that_sees_only_the_hosts_driver(m, broken):
    m.write("/.dockerenv")
    if broken:
        m.write("/proc/driver/nvidia/version", "NVRM version: Kernel Module  550.54.15\n")


def test_unreadable_torch_is_not_called_cpu_only(m):
    m.workstation()
    python = m.python()
    python.torch()
    m.path(f"{python.site}/torch/version.py").chmod(0)
    report = m.ask("doctor")
    assert (ids(report), len(report["unchecked"])) == ([], 1)


@rule("library-not-found", "cuda-version=12 libcublas")
def test_conda_is_held_to_the_right_cuda(m, broken):
    m.workstation()
    m.python("/home/ada/env", kind="conda").torch(needs=["libcublas.so.12"])
    if not broken:
        m.library(f"{LIB}/libcublas.so.12")
