"""Python packages, and the libraries that they load."""

from support.machine import LIB
from support.python import TAG, TORCH_SYMBOL
from support.rules import rule

NEW_JITLINK = "__nvJitLinkComplete_12_4"


def torch_with_cudnn(m, version="9.1.0"):
    m.workstation()
    python = m.python()
    m.cudnn(version, f"{python.site}/nvidia/cudnn/lib", include=None)
    python.torch(cudnn=version)
    return python


def torch_with_cusparse(m, jitlink_symbol):
    m.workstation()
    python = m.python()
    name = "libnvJitLink.so.12"
    python.wheel_library("nvjitlink", name, "12.4.127", defines=[f"{jitlink_symbol}@{name}"])
    wanted = [f"{NEW_JITLINK}@{name}@{name}"]
    python.wheel_library("cusparse", "libcusparse.so.12", "12.3.1", needs=[name], imports=wanted)
    python.torch(cuda="12.4", needs=["libcusparse.so.12"])


def cuda_11_libraries(m, folder):
    for name in (
        "cublas.so.11",
        "cublasLt.so.11",
        "cufft.so.10",
        "cusolver.so.11",
        "cusparse.so.11",
    ):
        m.library(f"{folder}/lib{name}")


@rule("arch-not-in-binary", "no code for", "sm_120", "torch==2.7.1+cu128")
def test_torch_predates_the_gpu(m, broken):
    m.workstation("GeForce RTX 5090", is_open=True)
    m.python().torch(cuda="12.8", code=["sm_80", "sm_90", "sm_90a" if broken else "sm_120"])


@rule("arch-not-in-binary", "only PTX", "CUDA 10.2 predates", severity="warning")
def test_torch_reaches_the_gpu_only_through_ptx(m, broken):
    m.workstation("GeForce RTX 3090" if broken else "GeForce RTX 2070")
    m.python().torch("1.6.0", "10.2", code=["sm_75", "compute_50"])


@rule("arch-not-in-binary", "fused 1.0", "TORCH_CUDA_ARCH_LIST=8.6")
def test_extension_built_for_another_gpu(m, broken):
    python = m.builder(toolkit=False)
    python.extension(gpu_code=["sm_75"] if broken else ["sm_75", "compute_75"])


@rule("arch-not-in-binary", "sm_89")
def test_machine_code_runs_only_upward(m, broken):
    m.builder(toolkit=False).extension(gpu_code=["sm_89" if broken else "sm_80"])


@rule("arch-not-in-binary", "cuDNN 9.13.0", "sm_75")
def test_cudnn_dropped_the_gpu(m, broken):
    m.workstation("GeForce GTX 1080")
    python = m.python()
    m.cudnn("9.13.0" if broken else "9.10.2", f"{python.site}/nvidia/cudnn/lib", include=None)
    python.torch(cudnn="9.1.0")


@rule("ptx-too-new", "PTX ISA 8.7", "up to 8.2")
def test_ptx_newer_than_the_driver(m, broken):
    m.workstation(driver="535.183.01")
    python = m.python()
    python.torch()
    python.extension(gpu_code=["compute_75:8.7", *([] if broken else ["sm_86"])])


@rule("cudnn-version-mismatch", "built for cuDNN 9.5.1, but would load 9.1.0", "unset LD_LIBRARY")
def test_older_cudnn_on_the_library_path(m, broken):
    torch_with_cudnn(m, "9.5.1")
    m.cudnn("9.1.0" if broken else "8.9.7", "/opt/cudnn/lib", include=None)
    m.env["LD_LIBRARY_PATH"] = "/opt/cudnn/lib"


@rule("cudnn-version-mismatch", "parts of cuDNN 8.9.7 and 8.6.0")
def test_cudnn_parts_of_two_versions(m, broken):
    m.workstation()
    m.cudnn("8.9.7")
    if broken:
        m.library(f"{LIB}/libcudnn_cnn_train.so.8.6.0")


@rule("cudnn-version-mismatch", "header is 8.2.1", severity="warning")
def test_cudnn_header_of_another_version(m, broken):
    m.cudnn("8.9.7")
    m.cudnn_header("8.2.1" if broken else "8.9.7")


@rule("library-not-found", "libcudnn.so.9", "nvidia-cudnn-cu12==9.1.0.70")
def test_wheel_removed(m, broken):
    python = torch_with_cudnn(m)
    m.cudnn("8.9.7")
    if broken:
        m.remove(f"{python.site}/nvidia/cudnn")


@rule("library-not-found", "libcudnn_ops_infer.so.8", severity="warning")
def test_cudnn_without_its_parts(m, broken):
    m.cudnn("8.0.5")
    if broken:
        m.remove(f"{LIB}/libcudnn_ops_infer.so.8")


@rule("library-not-found", "libcudart.so.11.0", "LD_LIBRARY_PATH=/usr/local/cuda-11.2/lib64")
def test_tensorflow_opens_libraries_off_the_path(m, broken):
    m.workstation()
    m.python().tensorflow("2.10.0", "11.2", "8")
    cuda_11_libraries(m, m.toolkit("11.2") + "/lib64")
    m.cudnn("8.1.1")
    if not broken:
        m.env["LD_LIBRARY_PATH"] = "/usr/local/cuda/lib64"


@rule("library-not-found", "refresh the loader's cache")
def test_stale_loader_cache(m, broken):
    m.workstation()
    m.python().tensorflow("2.10.0", "11.2", "8")
    m.cudnn("8.1.1")
    m.ldconfig("/usr/local/cuda-11.2/lib64")
    cuda_11_libraries(m, m.toolkit("11.2") + "/lib64")
    if not broken:
        m.ldconfig()


@rule(
    "library-not-found", " 'nvidia-cublas-cu12==12.*' 'nvidia-cufft-cu12==11.*'", "LD_LIBRARY_PATH"
)
def test_missing_wheels_come_in_one_command(m, broken):
    m.workstation()
    python = m.python()
    names = ["libcublas.so.12", "libcufft.so.11"]
    m.library(f"{python.site}/onnxruntime/capi/libonnxruntime_providers_cuda.so", needs=names)
    python.package("onnxruntime-gpu", "1.22.0", "onnxruntime")
    for name in [] if broken else names:
        m.library(f"{LIB}/{name}")


@rule("library-not-found", "libcudart.so.11.0", "cudamedic build fused==1.0")
def test_extension_of_another_cuda(m, broken):
    m.builder().extension(needs=["libcudart.so.11.0" if broken else "libcudart.so.12"])


@rule("library-shadowed", NEW_JITLINK, "/usr/local/cuda-12.0/lib64", "unset LD_LIBRARY_PATH")
def test_old_nvjitlink_ahead_of_the_wheel(m, broken):
    torch_with_cusparse(m, NEW_JITLINK)
    old = ["__nvJitLinkComplete_12_0@libnvJitLink.so.12"]
    m.library(m.toolkit("12.0") + "/lib64/libnvJitLink.so.12.0.76", defines=old)
    if broken:
        m.env["LD_LIBRARY_PATH"] = "/usr/local/cuda-12.0/lib64"


@rule("package-conflict", "nvJitLink is too old")
def test_wheels_of_different_releases(m, broken):
    torch_with_cusparse(m, "__nvJitLinkComplete_12_1" if broken else NEW_JITLINK)


@rule("library-not-symlink", "ln -sfn libcudnn.so.7.6.5", severity="warning")
def test_only_cudnn_is_a_copy(m, broken):
    m.cudnn("7.6.5", copied=broken)
    assert ("is not a symbolic link" in m.ldconfig()) == broken


@rule("libstdcxx-too-old", "GLIBCXX_3.4.30", "/opt/matlab/lib", "unset LD_LIBRARY_PATH")
def test_old_libstdcxx_first(m, broken):
    name = "libstdc++.so.6"
    m.builder().extension(needs=[name], imports=[f"wait@GLIBCXX_3.4.30@{name}"])
    m.library(f"{LIB}/{name}.0.30", defines=["wait@GLIBCXX_3.4.30"])
    m.library(f"/opt/matlab/lib/{name}.0.25", defines=["wait@GLIBCXX_3.4.25"])
    if broken:
        m.env["LD_LIBRARY_PATH"] = "/opt/matlab/lib"


@rule("libstdcxx-too-old", "glibc 2.31", "GLIBC_2.35")
def test_glibc_older_than_the_wheel(m, broken):
    m.builder().extension(needs=["libc.so.6"], imports=["late@GLIBC_2.35@libc.so.6"])
    m.glibc("2.31" if broken else "2.35")


@rule("extension-abi-mismatch", "c10::Error::Error", "another torch", "cudamedic build fused")
def test_extension_of_another_torch(m, broken):
    gone = "_ZN3c105ErrorC2ENS_14SourceLocationESs"
    m.builder().extension(imports=[gone] if broken else [TORCH_SYMBOL], weak=["_ZN2at3optEv"])


@rule("framework-cpu-only", "torch 2.4.0 is a CPU-only build", severity="warning")
def test_cpu_torch_beside_a_gpu(m, broken):
    m.python().torch(cuda=None)
    if broken:
        m.workstation()


@rule("framework-cpu-only", "fused 1.0 needs torch's CUDA libraries")
def test_cuda_extension_on_cpu_torch(m, broken):
    python = m.python()
    python.torch(cuda=None if broken else "12.1")
    python.extension(needs=["libtorch_cuda.so"])


@rule("package-conflict", "built for torch 2.3", "torchvision==0.19.0")
def test_torchvision_of_another_torch(m, broken):
    version, torch = ("0.18.1", "2.3.1") if broken else ("0.19.0", "2.4.0")
    python = m.builder()
    python.extension("torchvision", version, gpu_code=["sm_86"], requires=[f"torch (=={torch})"])


@rule("package-conflict", "cupy-cuda11x", "cupy-cuda12x", "pip uninstall")
def test_two_cupy_builds(m, broken):
    python = m.python()
    for name in ["cupy-cuda12x", "cupy-cuda11x"][: 1 + broken]:
        python.package(name, "13.3.0", "cupy")


@rule("package-conflict", "jaxlib's exact version")
def test_jax_plugin_of_another_version(m, broken):
    python = m.python()
    python.package("jaxlib", "0.4.35", "jaxlib")
    python.package("jax-cuda12-plugin", "0.4.30" if broken else "0.4.35", "jax_cuda12_plugin")


@rule("tensorrt-version-mismatch", "bindings are 8.5.3.1", "8.6.1")
def test_bindings_of_another_tensorrt(m, broken):
    python = m.python()
    m.tensorrt("8.6.1" if broken else "8.5.3")
    m.library(f"{python.site}/tensorrt/tensorrt{TAG}", needs=["libnvinfer.so.8"])
    python.package("tensorrt", "8.5.3.1", "tensorrt")


@rule("library-not-found", "executable stack", "patchelf --clear-execstack")
def test_a_new_glibc_refuses_an_executable_stack(m, broken):
    m.glibc("2.41" if broken else "2.40")
    m.workstation()
    python = m.python()
    python.torch()
    library = f"{python.site}/torch/lib/libc10.so"
    m.library(library, defines=[TORCH_SYMBOL], options=["-z", "execstack"])
