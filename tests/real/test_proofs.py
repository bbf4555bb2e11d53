"""`verify` without a GPU, on real stacks and on really broken ones."""

import json
import re
import subprocess

import pytest

from support.command import BINARY, PROJECT
from support.double import check_of, failures, statuses
from support.real import PRIVATE_DEVICES, SYSTEM_PATH, component, shell

PROGRAMS = PROJECT / "programs"


def verify(arguments, folder, **variables):
    command = f"{PRIVATE_DEVICES} {BINARY} verify --json {arguments} 2> errors"
    done = shell(command, folder, **variables)
    return {**json.loads(done.stdout), "exit": done.returncode}


def passed(report):
    assert failures(report) == {}, report
    return {name for name, status in statuses(report).items() if status == "passed"}


def cudnn_8(folder, parts=True):
    """cuDNN 8 in a folder of its own."""
    (folder / "lib").mkdir(parents=True)
    (folder / "include").symlink_to(component("conda-cudnn-8") / "include")
    for library in component("conda-cudnn-8").glob("lib/libcudnn*" if parts else "lib/libcudnn.*"):
        (folder / "lib" / library.name).hardlink_to(library.resolve())
    return folder


def test_cuda_12_with_cudnn_9_and_torch(tmp_path):
    home = component("conda-torch-2.10")
    report = verify("--no-gpu --gpu sm_86", tmp_path, PATH=f"{home}/bin:{SYSTEM_PATH}")
    wanted = {"toolkit.build", "cublas.build", "cublas.load", "cudnn.load", "torch.load"}
    assert (report["exit"], wanted - passed(report)) == (0, set())
    assert re.match(r"nvcc 12\.9 .* sm_86", check_of(report, "toolkit.build")["detail"])
    assert "what `trace` predicts" in check_of(report, "torch.load")["detail"]


@pytest.mark.parametrize("toolkit", ["conda-nvcc-12.0", "conda-nvcc-13.0"])
@pytest.mark.parametrize("cudnn", ["7.6.5", "8.0.5", "9"])
def test_each_cudnn_with_each_toolkit(tmp_path, toolkit, cudnn):
    source = {"7.6.5": "conda-torch-1.6", "8.0.5": "conda-cudnn-8", "9": "conda-cudnn-9"}[cudnn]
    root = component(source)
    paths = f"{root}/lib:{component('conda-cublas-11')}/lib" if cudnn == "8.0.5" else ""
    variables = {"CUDA_HOME": component(toolkit), "CUDNN_ROOT": root, "LD_LIBRARY_PATH": paths}
    report = verify("--no-gpu --only toolkit,cudnn", tmp_path, **variables)
    assert passed(report) == {"toolkit.build", "cudnn.build", "cudnn.load"}
    assert re.match(f"loads cuDNN {cudnn}.*as its header", check_of(report, "cudnn.load")["detail"])


@pytest.mark.parametrize(
    ("name", "layers"),
    [
        ("pypi-torch", "cublas cudnn nccl torch"),
        ("pypi-torch-cuda13", "cublas cudnn nccl torch"),
        ("pypi-tensorflow", "cublas cudnn nccl tensorflow"),
        ("pypi-jax", "cublas cudnn nccl jax"),
        ("pypi-inference", "cudnn cupy onnxruntime tensorrt tensorrt-python"),
    ],
)
def test_wheels_alone(tmp_path, name, layers):
    hidden = "--tmpfs /usr/local --bind /dev/null /etc/ld.so.cache"
    command = f"{PRIVATE_DEVICES} {hidden} {BINARY} verify --json --python {component(name)}"
    done = shell(command, tmp_path)
    report = json.loads(done.stdout)
    assert passed(report) >= {f"{layer}.load" for layer in layers.split()}
    assert done.returncode == 3


def test_a_toolkit_of_wheels(tmp_path):
    home = next(component("pypi-nvcc").glob("lib/*/site-packages/nvidia/cu13"))
    assert passed(verify("--no-gpu --only toolkit", tmp_path, CUDA_HOME=home)) == {"toolkit.build"}


def test_the_stub(tmp_path):
    (tmp_path / "stubs").mkdir()
    stub = next(component("conda-torch-2.10").glob("targets/*/lib/stubs/libcuda.so"))
    (tmp_path / "stubs/libcuda.so.1").symlink_to(stub)
    report = verify("--only driver", tmp_path, LD_LIBRARY_PATH=tmp_path / "stubs")
    assert failures(report) == {"driver.load": ["driver-stub-loaded"]}


def test_cuda_compat_with_no_module(tmp_path):
    compat = next(component("conda-compat").rglob("libcuda.so.1")).parent
    report = verify("--only driver", tmp_path, LD_LIBRARY_PATH=compat)
    assert check_of(report, "driver.load")["detail"].endswith("12.9")
    assert failures(report) == {"driver.run": ["driver-missing"]}


def test_cudnn_8_without_its_parts(tmp_path, near_cache):
    root = cudnn_8(near_cache / "cudnn", parts=False)
    variables = {"CUDA_HOME": component("conda-nvcc-12.0"), "LD_LIBRARY_PATH": root / "lib"}
    report = verify("--no-gpu --only cudnn", tmp_path, **variables)
    assert failures(report) == {"cudnn.load": ["library-not-found"]}
    assert "libcudnn_ops_infer.so.8" in check_of(report, "cudnn.load")["detail"]


def test_mixed_header_and_library(tmp_path):
    variables = {"CUDA_HOME": component("conda-nvcc-12.0")}
    variables["CPATH"] = component("conda-cudnn-8") / "include"
    variables["LD_LIBRARY_PATH"] = component("conda-cudnn-9") / "lib"
    report = verify("--no-gpu --only cudnn", tmp_path, **variables)
    assert failures(report) == {"cudnn.load": ["cudnn-version-mismatch"]}


def test_another_copy_takes_the_place_of_the_one_linked(tmp_path):
    newer = next(component("pypi-torch-cuda13").glob("lib/*/site-packages/nvidia/cudnn/lib"))
    variables = {"CUDA_HOME": component("conda-nvcc-13.0"), "LD_LIBRARY_PATH": newer}
    variables["LIBRARY_PATH"] = component("conda-cudnn-9") / "lib"
    report = verify("--no-gpu --only cudnn", tmp_path, **variables)
    assert failures(report) == {"cudnn.load": ["cudnn-version-mismatch"]}


def test_a_provider_that_would_not_load(tmp_path):
    arguments = f"--no-gpu --gpu sm_86 --only onnxruntime --python {component('pypi-inference')}"
    assert failures(verify(arguments, tmp_path))["onnxruntime.load"][0] == "library-not-found"


@pytest.mark.parametrize(
    ("gpu", "compiler", "cause"),
    [("sm_120", "", "arch-unsupported-by-toolkit"), ("sm_86", "14", "host-compiler-unsupported")],
)
def test_a_toolkit_that_cannot_compile(tmp_path, gpu, compiler, cause):
    variables = {"CUDA_HOME": component("conda-nvcc-12.0")}
    if compiler:
        variables["CUDAHOSTCXX"] = component("conda-gcc-14") / "bin/g++"
    report = verify(f"--no-gpu --only toolkit --gpu {gpu}", tmp_path, **variables)
    assert failures(report) == {"toolkit.build": [cause]}


def test_odd_paths_stay_text(tmp_path):
    root = tmp_path / "a b,$(touch x)`touch y`"
    root.symlink_to(component("conda-cudnn-9"))
    variables = {"CUDA_HOME": component("conda-nvcc-13.0"), "CUDNN_ROOT": root, "TMPDIR": root}
    assert "cudnn.build" in passed(verify("--no-gpu --only cudnn", tmp_path, **variables))
    assert not {"x", "y"} & {path.name for path in tmp_path.iterdir()}


@pytest.mark.parametrize(
    ("toolkit", "gpu"), [("conda-nvcc-12.0", "sm_50"), ("conda-nvcc-13.0", "sm_121")]
)
def test_the_ptx_assembles(tmp_path, toolkit, gpu):
    (tmp_path / "k.ptx").write_text(
        re.search(r'R"\((.*?)\)"', (PROGRAMS / "driver.cpp").read_text(), re.S)[1]
    )
    done = shell(f"{component(toolkit)}/bin/ptxas -arch {gpu} k.ptx -o k.cubin", tmp_path)
    assert (done.returncode, done.stdout) == (0, b"")


def test_the_kept_project_builds_and_our_declarations_are_nvidias(tmp_path):
    home = component("conda-torch-2.10")
    variables = {"PATH": f"{home}/bin:{SYSTEM_PATH}", "CUDNN_ROOT": component("conda-cudnn-9")}
    variables["NCCL_ROOT"] = next(component("pypi-torch").glob("lib/*/site-packages/nvidia/nccl"))
    verify("--no-gpu --only driver --keep kept", tmp_path)
    done = shell(
        "cd kept && cmake -B b && cmake --build b && b/cudnn --no-gpu", tmp_path, **variables
    )
    assert done.returncode == 0, done.stdout.decode()

    ours = "".join(path.read_text() for path in (PROJECT / "src/verify/declared").glob("*.h"))
    headers = ["cuda.h", "cuda_runtime_api.h", "cublas_v2.h", "cudnn.h", "nccl.h", "tuple"]
    source = "".join(f"#include <{name}>\n" for name in headers)
    source += """
template <class A, class B> struct Alike;
template <class T> constexpr int kind = sizeof(T) * (std::is_floating_point_v<T> ? -1 : 1);
template <class R, class... A, class S, class... B> struct Alike<R(A...), S(B...)> {
  static constexpr bool value = kind<R> == kind<S> && ((kind<A> == kind<B>) && ...);
};
constexpr bool same(const char* a, const char* b) {
  return *a == *b && (!*a || same(a + 1, b + 1));
}
#define TEXT(x) #x
#define LOADED_AS(name, symbol, ...) \\
  static_assert(Alike<decltype(name), __VA_ARGS__>::value && same(TEXT(name), #symbol), #name)
#define LOADED(name, ...) \\
  static_assert(Alike<decltype(name), __VA_ARGS__>::value && same(TEXT(name), #name), #name)
"""
    source += "\n".join(re.findall(r"^LOADED.*?;", ours, re.M | re.S))
    for name, value in re.findall(r"constexpr int (\w+) = (\d+);", ours):
        source += f"\nstatic_assert({name} == {value});"
    assert source.count("LOADED") > 45
    roots = [next(home.glob("targets/*")), variables["CUDNN_ROOT"], variables["NCCL_ROOT"]]
    command = ["c++", "-std=c++17", "-fsyntax-only", *(f"-I{root}/include" for root in roots)]
    subprocess.run([*command, "-xc++", "-"], input=source.encode(), check=True)


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("conda-torch-1.6", "torch as c; print(c.work('cpu'))"),
        ("pypi-torch-cuda13", "torch as c; print(c.work('cpu'))"),
        ("pypi-tensorflow", "tensorflow as c; print(c.work('/CPU:0'))"),
        ("pypi-jax", "jax as c, jax; print(c.work(jax.devices('cpu')[0]))"),
        ("pypi-inference", "onnxruntime as c; print(c.compute('CPUExecutionProvider', {}))"),
        ("pypi-inference", "cupy as c, numpy; print(c.compute(numpy))"),
    ],
)
def test_a_frameworks_work_on_its_cpu(name, call):
    command = f'{component(name)}/bin/python -B -c "import check_{call}"'
    done = shell(command, PROGRAMS / "python", HOME="/nonexistent", JAX_PLATFORMS="cpu")
    assert b"a product and a convolution match" in done.stdout, done.stdout.decode()
