"""The five accounts of real trouble that the product was designed from."""

import pytest

from support.broken import OLD, old_copies
from support.command import ids
from support.machine import LIB
from support.python import TORCH_SYMBOL
from support.rules import rule


def spconv_machine(m, cudnn="/usr/lib/cuda"):
    """The distribution's CUDA 9.1, and cuDNN unpacked into /usr/lib/cuda."""
    m.builder("9.1", torch="1.6.0", gpu="GeForce GTX 1080", toolkit=False)
    m.toolkit("9.1", "/usr", active=False)
    m.gcc("6")
    m.cudnn("7.6.3", f"{cudnn}/lib64", include=f"{cudnn}/include")


@rule("cudnn-not-found-by-build", "export CUDNN_ROOT=/usr/lib/cuda", goal="spconv")
def test_build_cannot_see_cudnn(m, broken):
    spconv_machine(m)
    if not broken:
        m.env["CUDNN_ROOT"] = "/usr/lib/cuda"


@pytest.mark.parametrize(
    ("settings", "works"),
    [
        ({"CUDNN_ROOT_DIR": ""}, True),
        ({"CUDNN_INCLUDE_DIR": "/include", "CUDNN_LIBRARY": "/lib64"}, True),
        ({"CUDNN_INCLUDE_DIR": "/include"}, False),
        ({"CUDNN_INCLUDE_DIR": "/include", "CUDNN_LIBRARY": "/lib64/libcudnn.so"}, False),
        ({"CUDNN_HOME": "", "CUDNN_PATH": "", "CUDNN_LIB_DIR": "/lib64"}, False),
    ],
)
def test_which_variables_torch_reads(m, settings, works):
    spconv_machine(m, "/opt/cudnn-7")
    m.env.update({name: "/opt/cudnn-7" + value for name, value in settings.items()})
    assert ids(m.ask("doctor", "--for", "spconv")) == (
        [] if works else ["cudnn-not-found-by-build"]
    )


def test_header_variable_was_enough_for_the_reporter(m):
    """CMake finds the library by itself, as /usr/lib and the suffix cuda/lib64."""
    spconv_machine(m)
    m.env["CUDNN_INCLUDE_DIR"] = "/usr/lib/cuda/include"
    assert ids(m.ask("doctor", "--for", "spconv")) == []


@rule("cudnn-version-mismatch", "pair cuDNN 7.6.3 headers with a 9.1.0 library", goal="spconv")
def test_header_variable_alone_pairs_two_cudnns(m, broken):
    spconv_machine(m)
    m.cudnn("9.1.0", include=None)
    m.link(f"{LIB}/libcudnn.so", "libcudnn.so.9")
    name, value = ("CUDNN_INCLUDE_DIR", "/include") if broken else ("CUDNN_ROOT", "")
    m.env[name] = "/usr/lib/cuda" + value


@rule("library-shadowed", "7.0.5 hides the newer 7.1.3", "mv ", beside=["library-not-symlink"])
def test_old_copies_block_an_upgrade(m, broken):
    old_copies(m)
    if not broken:
        m.path(OLD).rename(m.path("/home-of-old-files"))
        m.ldconfig()


def test_relinking_is_not_advised_and_does_not_help(m):
    old_copies(m)
    assert "libcudnn.so.7 is not a symbolic link" in m.ldconfig()
    assert not any("ln -s" in finding["fix"] for finding in m.ask("doctor")["findings"])
    m.link(f"{OLD}/libcudnn.so.7", "libcudnn.so.7.0.5")
    assert "symbolic link" not in m.ldconfig()
    assert ids(m.ask("doctor")) == ["library-shadowed"]


def test_windows_own_copies_are_left_alone(m):
    m.wsl()
    assert m.ask("doctor")["findings"] == []


def isaac_machine(m, cudnn="8.0.3"):
    m.distribution("ubuntu", "18.04", "debian")
    m.workstation("GeForce RTX 2070", "460.32.03")
    home = m.toolkit("10.2")
    m.gcc("7")
    m.cudnn(cudnn)
    m.cudnn(cudnn, f"{home}/lib64", include=f"{home}/include")
    m.tensorrt("7.1.3")
    m.ldconfig(f"{home}/lib64")


@rule("requirement-unmet", "cuDNN 8.0.3, but 8.1.1 is installed", goal="isaac-2020.2")
def test_exact_stack(m, broken):
    isaac_machine(m, "8.1.1" if broken else "8.0.3")


@rule("tensorrt-not-found-by-build", "is not installed", goal="isaac-2020.2")
def test_exact_stack_without_tensorrt(m, broken):
    isaac_machine(m)
    for name in ["libnvinfer.so", "libnvinfer.so.7", "libnvinfer.so.7.1.3"] if broken else []:
        m.remove(f"{LIB}/{name}")
        m.remove("/usr/include/NvInferVersion.h")


@rule("library-not-found", "cannot read cuDNN", "chmod a+r", severity="warning")
def test_cudnn_copied_without_chmod(m, broken):
    m.cudnn("8.0.3")
    m.path(f"{LIB}/libcudnn.so.8.0.3").chmod(0o000 if broken else 0o644)


def test_nvidia_smi_may_show_a_newer_cuda(m):
    isaac_machine(m)
    shown = " ".join(m.run("doctor").stdout.split())
    assert "nvidia-smi shows CUDA 11.2 and nvcc 10.2. That difference is healthy" in shown


@rule("driver-version-mismatch", "reboot", never=["luarocks"])
def test_lua_torch_loses_its_gpu(m, broken):
    m.workstation("GeForce GTX 1080", "390.116")
    m.load_driver("384.130" if broken else "390.116")
    m.ldconfig(m.toolkit("9.0") + "/lib64")
    prefix = "/home/ada/torch/install"
    for rock in ("torch", "cutorch", "cunn"):
        m.folder(f"{prefix}/lib/luarocks/rocks/{rock}/scm-1")
    m.library(f"{prefix}/lib/libTHC.so", needs=["libcudart.so.9.0"], gpu_code=["sm_61"])
    rocks = {package["name"]: package["cuda"] for package in m.survey()["packages"]}
    assert rocks == {"torch7": None, "cutorch": "9.0", "cunn": None}


@rule("toolkit-too-old", "a link to cuda-10.0", "11.8", goal="minkowskiengine")
def test_default_link_to_an_old_toolkit(m, broken):
    m.builder("11.8", toolkit=False)
    m.toolkit("10.0", active=False)
    m.toolkit("11.8", active=False)
    m.link("/usr/local/cuda", "cuda-10.0" if broken else "cuda-11.8")
    m.env["CUDA_HOME"] = "/usr/local/cuda"
    m.env["PATH"] += ":/usr/local/cuda/bin"


@rule("cuda-home-wrong", "cublas_v2.h", "/home/ada/.bashrc:1", goal="minkowskiengine")
def test_bashrc_names_a_thin_toolkit(m, broken):
    m.builder("11.8")
    m.toolkit("11.8", "/opt/thin", cublas=False, active=False)
    m.write("/home/ada/.bashrc", 'export CUDA_HOME="/opt/thin"\n')
    if broken:
        m.env["CUDA_HOME"] = "/opt/thin"


@rule("build-out-of-memory", "MAX_JOBS=5", goal="minkowskiengine")
def test_one_job_for_each_cpu(m, broken):
    m.builder("11.8")
    m.write("/proc/meminfo", f"MemTotal: {16 << 20} kB\n")
    m.write("/sys/devices/system/cpu/online", "0-31\n" if broken else "0-1\n")


@rule("extension-abi-mismatch", "CoordsManager", "stale")
def test_stale_objects(m, broken):
    own = ["_ZNK13CoordsManagerILh5EiE8toStringB5cxx11Ev"] * broken
    python = m.builder("11.8")
    python.extension("MinkowskiEngine", "0.5.4", imports=[TORCH_SYMBOL, *own], gpu_code=["sm_86"])
