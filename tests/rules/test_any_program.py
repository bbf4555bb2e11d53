"""Programs that no table names, judged by their own files."""

import pytest

from support.command import ids, told
from support.machine import LIB
from support.python import TAG, TORCH_SYMBOL, USUAL_CODE
from support.rules import rule

CUBLAS = "libcublas.so.12"


def opener(*names, code=USUAL_CODE):
    return {"imports": ["dlopen"], "text": "\\0".join(names), "gpu_code": code}


def engine(python, *names, source="", requires=(), **parts):
    """A module, and the library that does its GPU work, as auditwheel lays them out."""
    m, site = python.tree, python.site
    library = "libengine-0a1b2c3d.so.1"
    m.library(f"{site}/engine.libs/{library}", library, **opener(*names, **parts))
    module = {"needs": [library], "defines": ["PyInit__core"], "rpath": "$ORIGIN/../engine.libs"}
    m.library(f"{site}/engine/_core{TAG}", **module)
    m.write(f"{site}/engine/__init__.py", source)
    python.record("engine", "1.0", "engine", "engine.libs", requires=requires)


@pytest.fixture
def python(m):
    m.workstation()
    return m.python()


@rule("library-not-found", CUBLAS, "nvidia-cublas-cu12", "site-packages/nvidia/cublas/lib")
def test_a_library_that_is_opened_at_run_time(m, broken):
    m.workstation()
    engine(m.python(), CUBLAS, "libnccl.so.2", "libcuda.so.1")
    m.library(f"{LIB}/{'libcublas.so.13' if broken else CUBLAS}")


@pytest.mark.parametrize(
    ("names", "code", "severity"),
    [
        ([CUBLAS, "libcublas.so.13"], USUAL_CODE, None),
        ([CUBLAS, "libcublas.so.11"], USUAL_CODE, "error"),
        (["could not load " + CUBLAS], USUAL_CODE, "error"),
        (["libcufile.so.0", "libnvinfer.so.10"], USUAL_CODE, None),
        (["libcufft.so.11"], USUAL_CODE, "warning"),
        ([CUBLAS], (), "warning"),
        (["libcudart.so"], (), None),
        (["libcublas.so.%d", CUBLAS + " is slow"], USUAL_CODE, None),
    ],
)
def test_needs_alternatives_and_features(m, python, names, code, severity):
    m.library(f"{LIB}/libcublas.so.13")
    engine(python, *names, code=code)
    found = [(item["id"], item["severity"]) for item in m.ask("doctor")["findings"]]
    assert found == ([("library-not-found", severity)] if severity else [])


@pytest.mark.parametrize(
    ("source", "requires", "finds"),
    [
        ("", [], False),
        ("from . import loading\n", [], True),
        ("try:\n    import torch\nexcept ImportError:\n    pass\n", [], True),
        ("import libcore\nlibcore.load_library()\n", [], True),
        ("", ["nvidia-cublas-cu12"], True),
    ],
)
def test_wheels_count_when_its_python_code_loads_them(m, python, source, requires, finds):
    folder = python.wheel_library("cublas", CUBLAS, "12.1.3")
    if "torch" in source:
        m.link(f"{python.site}/torch/lib/{CUBLAS}", f"{folder}/{CUBLAS}")
        python.torch(needs=[CUBLAS])
    m.write(f"{python.site}/engine/loading.py", "ctypes.CDLL(site + '/nvidia/cublas/lib/' + name)")
    engine(python, CUBLAS, source=source, requires=requires)
    assert ids(m.ask("doctor", "engine")) == ([] if finds else ["library-not-found"])
    traced = m.ask("trace", "engine")
    loaded = {item["name"]: item["path"] for item in traced["libraries"] + traced["opened"]}
    assert bool(loaded[CUBLAS]) == finds


def test_the_fix_puts_an_installed_wheel_on_the_path(m, python):
    python.wheel_library("cublas", CUBLAS, "12.1.3")
    engine(python, CUBLAS)
    m.write(f"{python.prefix}/bin/activate")
    m.env["VIRTUAL_ENV"] = python.prefix
    assert m.ask("fix", "--yes", "--program", "engine")["applied"]
    assert "nvidia/cublas/lib" in m.path(f"{python.prefix}/bin/activate").read_text()


@rule("package-conflict", "bitsandbytes 0.47.0", "built with CUDA 12", "bitsandbytes==0.48")
def test_of_several_builds_the_one_for_torchs_cuda_counts(m, broken):
    python = m.builder("13.0", torch="2.9.0")
    for tag in ["126", "129", *([] if broken else ["130", "140"])]:
        path = f"{python.site}/bitsandbytes/libbitsandbytes_cuda{tag}.so"
        m.library(path, needs=[f"libcudart.so.{tag[:2]}"], gpu_code=USUAL_CODE)
    python.package("bitsandbytes", "0.47.0", "bitsandbytes", requires=["torch"])


def test_a_package_of_libraries_that_others_load(m, python):
    python.wheel_library("cublas", CUBLAS, "12.1.3")
    for name, needs in [("libcore.so.2", [CUBLAS]), ("libcoreMp.so.2", ["libnccl.so.2"])]:
        m.library(f"{python.site}/core/lib/{name}", needs=needs, gpu_code=USUAL_CODE)
    python.record("core", "1.0", "core")
    python.package("other", "1.0", "other", {"__init__.py": "ctypes.CDLL(name)"})
    assert m.ask("doctor")["findings"] == []


def test_a_dependency_may_have_kernels_only_for_newer_gpus(m, python):
    engine(python, code=["sm_90a"])
    assert ids(m.ask("doctor")) == ["arch-not-in-binary"]
    python.package("server", "1.0", "server", requires=["engine"])
    assert ids(m.ask("doctor")) == []
    assert ids(m.ask("doctor", "engine")) == ["arch-not-in-binary"]


def test_a_helper_with_a_library_for_each_torch(m):
    python = m.builder()
    for torch, symbol in [("23", TORCH_SYMBOL + "x"), ("24", TORCH_SYMBOL), ("25", "THPNew")]:
        m.library(
            f"{python.site}/aid/libaid_torch{torch}.so", needs=["libc10.so"], imports=[symbol]
        )
    python.package("aid", "1.0", "aid")
    assert ids(m.ask("doctor")) == []


@pytest.mark.parametrize(
    ("handler", "causes"), [("pass", []), ("raise", ["extension-abi-mismatch"])]
)
def test_a_dependency_that_goes_on_without_its_extension(m, handler, causes):
    python = m.builder()
    python.extension(imports=[TORCH_SYMBOL + "x"])
    source = f"try:\n    torch.ops.load_library(path)\nexcept OSError:\n    {handler}\n"
    m.write(f"{python.site}/fused/__init__.py", source)
    python.package("server", "1.0", "server", requires=["fused"])
    assert ids(m.ask("doctor")) == causes


def serve(m, *plugins, code=USUAL_CODE):
    m.program("/opt/serve/bin/serve", interpreter=f"{LIB}/libc.so.6", **opener("x", code=()))
    for cuda in plugins:
        folder = f"/opt/serve/lib/serve/cuda_v{cuda}"
        m.library(f"{folder}/libcudart.so.{cuda}")
        m.library(f"{folder}/libback.so", needs=[f"libcudart.so.{cuda}"], gpu_code=code)
    m.env["PATH"] += ":/opt/serve/bin"


@pytest.mark.parametrize(
    ("plugins", "code", "driver", "causes"),
    [
        ([12, 13], USUAL_CODE, "570.133.07", []),
        ([13], USUAL_CODE, "570.133.07", ["driver-too-old"]),
        ([12], ["sm_90"], "580.95.05", ["arch-not-in-binary"]),
        ([], (), "580.95.05", ["framework-cpu-only"]),
    ],
)
def test_an_executable_with_back_ends(m, plugins, code, driver, causes):
    m.workstation(driver=driver)
    m.toolkit("13.0")
    m.python().torch(cuda=None)
    serve(m, *plugins, code=code)
    report = m.ask("doctor", "serve")
    assert (ids(report), report["exit"]) == (causes, bool(causes))
    assert report["program"]["can_use_gpu"] == (not causes)
    assert ("cannot use the GPU" in m.run("doctor", "serve").stdout) == bool(causes)


def test_a_back_end_that_lacks_a_library_gets_no_wheel(m, python):
    serve(m, 12)
    m.remove("/opt/serve/lib/serve/cuda_v12/libcudart.so.12")
    (finding,) = m.ask("doctor", "serve")["findings"]
    assert (finding["id"], finding["severity"]) == ("library-not-found", "error")
    assert "cudamedic install cuda@12" in finding["fix"]
    assert "pip" not in finding["fix"]


def test_a_program_for_another_interface_is_not_called_broken(m, python):
    m.program("/usr/bin/draw", **opener("libvulkan.so.1", code=()))
    report = m.ask("doctor", "draw")
    assert (ids(report), report["program"]["can_use_gpu"]) == ([], None)
    assert "Vulkan" in report["program"]["verdict"]


def test_a_services_executable_under_its_own_variables(m, python):
    serve(m, 12)
    unit = "[Service]\nExecStart=/opt/serve/bin/serve\nEnvironment=CUDA_VISIBLE_DEVICES=-1\n"
    m.write("/etc/systemd/system/serve.service", unit)
    assert "cudamedic doctor --unit serve" in m.run("doctor", "serve", statuses=(0,)).stdout
    report = m.ask("doctor", "--unit", "serve")
    assert (ids(report), report["unchecked"]) == (["gpu-not-visible"], [])
    assert report["program"]["can_use_gpu"] is False


@pytest.mark.parametrize(
    ("imported", "library", "causes"),
    [
        (["execvp", "setresuid"], "libjobs.so.1", []),
        (["execvp", "setresuid"], "libother.so.1", ["library-not-found"]),
        (["execvp", "setuid"], "libjobs.so.1", ["framework-cpu-only"]),
        (["execlp", "setresuid"], "libjobs.so.1", ["framework-cpu-only"]),
    ],
)
@pytest.mark.parametrize("has_torch", [False, True])
def test_a_service_that_starts_users_programs_is_no_cpu_build(
    m, imported, library, causes, has_torch
):
    m.workstation()
    if has_torch:
        m.python().torch()
        causes = [cause for cause in causes if cause != "framework-cpu-only"]
    m.library(f"{LIB}/{library}", defines=imported)
    parts = {"needs": ["libjobs.so.1"], "imports": imported}
    m.program("/usr/sbin/jobd", interpreter=f"{LIB}/libc.so.6", **parts)
    unit = f"[Service]\nExecStart=/usr/sbin/jobd\nEnvironment=PATH={m.env['PATH']}\n"
    m.write("/etc/systemd/system/jobd.service", unit)
    report = m.ask("doctor", "--unit", "jobd")
    assert ids(report) == causes
    assert ("starts some other program" in report["verdict"]) == (not causes)


def test_a_script_is_judged_by_what_it_reaches(m, python):
    engine(python, CUBLAS)
    python.torch(cuda=None)
    python.package("front", "1.0", "front", requires=["engine>=1"])
    m.write("/work/helper.py", "import front\n")
    scripts = {
        "import os, helper": ["library-not-found"],
        "from \\\n  helper import x": ["library-not-found"],
        "# a\rimport helper\r": ["library-not-found"],
        "def f():\n    import helper\ndef g():\n    'important'": ["library-not-found"],
        "import torch.nn": ["framework-cpu-only"],
        "import json": ["framework-cpu-only"],
        "import cupy": ["requirement-unmet"],
    }
    for source, causes in scripts.items():
        m.write("/work/run.py", source + "\n")
        assert ids(m.ask("doctor", "/work/run.py"), "error") == causes, source


def test_imports_that_a_scripts_folder_does_not_hold(m, python):
    python.torch()
    m.write("/work/src/pkg/__init__.py", "import torch\n")
    scripts = [
        "import pkg",
        "import importlib\nimportlib.import_module('torch')",
        "import sys\nsys.path.insert(0, 'lib')\nimport other",
    ]
    m.write(f"{python.site}/pkg.pth", "/work/src\n")
    for source in scripts:
        m.write("/work/run.py", source + "\n")
        report = m.ask("doctor", "/work/run.py")
        assert ids(report, "error") == [], source
        assert report["program"]["can_use_gpu"] is not False, source


def test_an_import_that_is_not_installed(m, python):
    m.write("/work/run.py", "import os, sys\nfrom transformers import pipeline\n")
    [finding] = m.ask("doctor", "/work/run.py")["findings"]
    assert finding["message"] == "run.py imports transformers, which is not installed"


def test_a_module_that_only_opens_the_driver(m, python):
    m.library(f"{python.site}/jit/_c{TAG}", **opener("cuLaunchKernel", code=()))
    python.package("jit", "1.0", "jit")
    python.package("plain", "1.0", "plain", {"ops_cuda.py": ""})
    assert m.ask("doctor", "jit")["program"]["can_use_gpu"] is True
    assert m.ask("doctor", "plain")["program"]["can_use_gpu"] is None


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("nothing", "not a file, a program"),
        ("/etc", "--for /etc"),
        ("x.py", "x.py: "),
        ("/etc/os-release", "not a program or a Python script"),
    ],
)
def test_what_is_no_program(m, python, name, cause):
    assert cause in m.run("doctor", name, statuses=(2,)).stderr


def process(m, *, has_context):
    serve(m, 12)
    m.write("/proc/50/environ", "PATH=/usr/bin\0")
    m.link("/proc/50/exe", "/opt/serve/bin/serve")
    m.write("/proc/50/task/50/children", "51 ")
    mapped = [f"{LIB}/libcuda.so.580.95.05", *(["/dev/nvidia-uvm"] if has_context else [])]
    m.write("/proc/51/maps", "".join(f"7f00-7f10 rw-s 0 00:05 9   {path}\n" for path in mapped))


@pytest.mark.parametrize("has_context", [True, False])
def test_a_process_whose_child_uses_the_gpu(m, python, has_context):
    process(m, has_context=has_context)
    report = m.ask("doctor", "--pid", "50")
    assert (ids(report), report["program"]["uses_gpu"]) == ([], has_context)
    m.write("/sys/power/suspend_stats/success", "2\n")
    findings = m.ask("doctor", "--pid", "50")["findings"]
    assert ["rmmod nvidia_uvm" in told(item) for item in findings] == [True] * (not has_context)


@rule("build-dependency-missing", "Triton", "Python.h", "python3.11-dev", severity="warning")
def test_triton_needs_pythons_headers(m, broken):
    m.builder().package("triton", "3.6.0", "triton")
    if broken:
        m.remove("/usr/include/python3.11")


@rule("build-dependency-missing", "a C compiler")
def test_vllm_does_not_run_without_a_c_compiler(m, broken):
    python = m.builder()
    python.package("triton", "3.6.0", "triton")
    python.package("vllm", "0.6.0", "vllm")
    if broken:
        m.remove("/usr/bin/gcc")


@rule("build-dependency-missing", f"ln -sfn libcuda.so.1 {LIB}/libcuda.so", severity="warning")
def test_older_triton_links_the_driver_by_its_plain_name(m, broken):
    m.builder().package("triton", "3.0.0" if broken else "3.6.0", "triton")


@rule("build-dependency-missing", "libnvvm", "numba-cuda[cu1", severity="warning")
def test_numba_needs_nvvm(m, broken):
    m.workstation()
    python = m.python()
    python.package("numba-cuda", "0.20.0", "numba_cuda")
    if not broken:
        m.library(f"{python.site}/nvidia/cuda_nvcc/nvvm/lib64/libnvvm.so")


@rule("toolkit-missing", "FlashInfer compiles with nvcc at run time", severity="warning")
def test_flashinfer_needs_nvcc_unless_its_kernels_are_installed(m, broken):
    python = m.builder(toolkit=False)
    python.package("flashinfer-python", "0.6.0", "flashinfer")
    if not broken:
        python.package("flashinfer-jit-cache", "0.6.0", "flashinfer_jit_cache")


@rule("arch-unsupported-by-toolkit", "DeepSpeed", "sm_120", severity="warning")
def test_deepspeed_needs_an_nvcc_that_knows_the_gpu(m, broken):
    m.workstation("GeForce RTX 5090", is_open=True)
    m.toolkit("12.4" if broken else "12.8")
    m.build_tools()
    python = m.python()
    python.torch("2.8.0", "12.8", code=["sm_120"])
    python.package("deepspeed", "0.16.0", "deepspeed")


def test_a_script_that_compiles_an_extension(m):
    m.builder(toolkit=False)
    m.remove("/usr/bin/ninja")
    m.write("/work/run.py", "from torch.utils.cpp_extension import load\nload('k', ['k.cu'])\n")
    assert ids(m.ask("doctor")) == []
    found = ids(m.ask("doctor", "/work/run.py"), "error")
    assert sorted(found) == ["build-dependency-missing", "toolkit-missing"]


@rule("package-conflict", "xformers 0.0.28", "'xformers==0.0.27.*' torch==2.4.0")
def test_a_program_for_another_torch_gets_its_published_build(m, broken):
    symbol = TORCH_SYMBOL + ("x" if broken else "")
    python = m.builder()
    python.extension(
        "xformers", "0.0.28", imports=[symbol], requires=["torch==2.5.1"], gpu_code=USUAL_CODE
    )


@rule("package-conflict", "torch 2.4.0 does not go with vllm", "install torch==2.5.1 vllm==0.7.3")
def test_a_torch_that_was_replaced_under_a_program_is_one_finding(m, broken):
    python = m.builder()
    parts = {"imports": [TORCH_SYMBOL + "x" * broken], "gpu_code": USUAL_CODE}
    pin = "torch==2.5.1" if broken else "torch==2.4.0"
    for name, version in [("vllm", "0.7.3"), ("torchvision", "0.20.1"), ("kernels", "1.0")]:
        python.extension(name, version, requires=[pin], **parts)


@rule("framework-cpu-only", "cudamedic build llama-cpp-python==0.3.4", severity="warning")
def test_a_cpu_build_that_ctypes_loads(m, broken):
    python = m.builder()
    folder = f"{python.site}/llama_cpp/lib"
    m.library(f"{folder}/libggml.so", gpu_code=() if broken else USUAL_CODE)
    m.library(f"{folder}/libllama.so", needs=["libggml.so"], runpath="$ORIGIN")
    python.package("llama-cpp-python", "0.3.4", "llama_cpp")
