"""`build` with real torch, nvcc, CMake and PyPI, in environments layered over the components."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from real_builds import KERNEL, write_extension

from support.command import BINARY, ids
from support.real import SYSTEM_PATH, component, site_of
from support.workshop import write_files


class Layer:
    """A virtual environment that sees a component's packages."""

    def __init__(self, folder, name, toolkit=None):
        self.folder, self.python = folder, folder / "venv/bin/python"
        self.use(name)
        self.env = {
            key: value
            for key, value in os.environ.items()
            if "CUDA" not in key and "LIBRARY_PATH" not in key
        }
        self.env |= {
            "PATH": f"{self.python.parent}:{SYSTEM_PATH}",
            "CUDAMEDIC_HOME": str(folder / "home"),
        }
        self.env["CUDA_HOME"] = str(component(toolkit or name))

    def use(self, name):
        for link in self.folder.glob("venv/bin/python*"):
            link.unlink()
        subprocess.run(
            [component(name) / "bin/python", "-m", "venv", self.folder / "venv"], check=True
        )
        site = next(self.folder.glob("venv/lib/python3.*/site-packages"))
        (site / "component.pth").write_text(str(site_of(name)))

    def run(self, *arguments, before=()):
        command = [*before, BINARY, *arguments, "--json", "--gpu", "sm_75"]
        done = subprocess.run(command, env=self.env, capture_output=True, text=True)
        assert done.stdout, done.stderr
        return json.loads(done.stdout) | {"said": done.stderr}

    def build(self, *arguments, **options):
        done = self.run("build", "--yes", *arguments, **options)
        assert done["installed"], done["said"]
        return done

    def evaluate(self, code):
        return subprocess.check_output([self.python, "-c", code], env=self.env, text=True).strip()


@pytest.fixture
def layer(tmp_path):
    return Layer(tmp_path, "conda-torch-2.10")


def test_spconv_2(tmp_path):
    layer = Layer(tmp_path, "pypi-torch")
    done = layer.build("spconv")
    assert done["route"] == "published"
    assert "sm_75" in done["gpu_code"]["cubin"]
    assert layer.evaluate("import spconv.pytorch, spconv; print(spconv.__version__)") == "2.3.8"
    shutil.rmtree(tmp_path)


def test_torch_scatter_from_its_source_archive(layer):
    # Its libraries for the CPU alone would double the time.
    layer.env["FORCE_ONLY_CUDA"] = "1"
    assert layer.build("torch-scatter", "--from-source")["gpu_code"]["cubin"] == ["sm_75"]
    code = "import torch, torch_scatter as s\n"
    code += "print(s.scatter_max(torch.arange(4), torch.tensor([0, 0, 1, 1]))[0].tolist())"
    assert layer.evaluate(code) == "[1, 3]"


def test_a_stale_extension_is_named_and_cured(tmp_path):
    layer = Layer(tmp_path, "conda-torch-2.8-cpu")
    source = write_files(tmp_path / "my source", {"README": ""})
    code = "#include <c10/util/Logging.h>\n"
    code += "void say() { c10::MessageLogger(__FILE__, 1, 0).stream() << 1; }\n"
    write_extension(source, "CppExtension", "ext.cpp", code)
    layer.build(source)
    layer.use("conda-torch-2.10")
    (finding,) = [item for item in layer.run("doctor")["findings"] if item["severity"] == "error"]
    assert finding["id"] == "extension-abi-mismatch"
    subprocess.run(
        f"{BINARY.parent}/{finding['commands'][0]} --yes", shell=True, env=layer.env, check=True
    )
    assert ids(layer.run("doctor"), "error") == []
    layer.evaluate("import torch, ext")


@pytest.fixture
def capped():
    """The start of a command that runs in a cgroup of 1100 MiB, below this process's own."""
    lines = Path("/proc/self/cgroup").read_text().splitlines()
    own = next((line for line in lines if ":memory:" in line), None)
    if own is None:
        yield [
            "systemd-run",
            "--quiet",
            "--scope",
            "-p",
            "MemoryMax=1100M",
            "-p",
            "MemorySwapMax=0",
        ]
        return
    group = Path("/sys/fs/cgroup/memory" + own.split(":")[2], f"cudamedic-{os.getpid()}")
    group.mkdir()
    (group / "memory.limit_in_bytes").write_text(str(1100 << 20))
    yield ["sh", "-c", f'echo $$ > {group}/tasks && exec "$@"', "sh"]
    group.rmdir()


# Each takes cc1plus about 300 MiB, and a few seconds.
HEAVY = """#include <array>
constexpr auto make() {{
  std::array<int, 1 << 20> all{{}};
  for (int i = 0; i < 1024; ++i) for (int j = 0; j < 1024; ++j) all[i * 1024 + j] = i + j;
  return all;
}}
extern const auto table{} = make();
"""


def test_a_build_that_fails_at_full_parallelism_completes(layer, capped):
    source = write_files(
        layer.folder / "source", {f"part{n}.cpp": HEAVY.format(n) for n in range(4)}
    )
    write_extension(source, "CUDAExtension", "ext.cu", KERNEL)
    setup = source / "setup.py"
    parts = "[f'part{n}.cpp' for n in range(4)] + ['ext.cu'], "
    parts += "extra_compile_args={'cxx': ['-fconstexpr-ops-limit=1000000000'], 'nvcc': []}"
    setup.write_text(setup.read_text().replace('["ext.cu"]', parts))
    done = layer.build(source, "--jobs", "4", before=capped)
    assert "memory ran out with 4 jobs" in done["said"]


SPCONV_SETUP = """
import os, subprocess, torch
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

class CMakeBuild(build_ext):
    def run(self):
        wanted = torch.cuda.is_available() or os.getenv("SPCONV_FORCE_BUILD_CUDA")
        output = os.path.abspath(self.build_lib + "/spconv")
        subprocess.check_call(["cmake", "-B", self.build_temp,
                               f"-DCMAKE_PREFIX_PATH={torch.__path__[0]}",
                               f"-DWITH_CUDA={bool(wanted)}",
                               f"-DCMAKE_LIBRARY_OUTPUT_DIRECTORY={output}"])
        subprocess.check_call(["cmake", "--build", self.build_temp, '--', '-j4'])

setup(name="spconv", version="1.2.1", packages=["spconv"],
      ext_modules=[Extension("spconv", [])], cmdclass={"build_ext": CMakeBuild})
"""
SPCONV_CMAKE = """
cmake_minimum_required(VERSION 3.13)
project(spconv CXX CUDA)
find_package(Boost REQUIRED)
find_package(Torch REQUIRED)
add_library(spconv SHARED src/spconv/all.cc $<$<BOOL:${WITH_CUDA}>:kernel.cu>)
target_link_libraries(spconv PRIVATE ${TORCH_LIBRARIES})
"""


def test_a_stand_in_for_spconv_1(tmp_path):
    """torch 1.6 is for CUDA 10.2, whose nvcc no index serves, so the first checks are forced."""
    layer = Layer(tmp_path, "conda-torch-1.6", "conda-nvcc-12.0")
    layer.env["CUDNN_ROOT"] = str(component("conda-torch-1.6"))
    layer.env["CMAKE_LIBRARY_PATH"] = str(component("conda-torch-1.6") / "lib")
    files = {"setup.py": SPCONV_SETUP, "CMakeLists.txt": SPCONV_CMAKE, "kernel.cu": KERNEL}
    files |= {"src/spconv/all.cc": "#include <boost/version.hpp>\n", "spconv/__init__.py": ""}
    done = layer.build(write_files(tmp_path / "source", files), "--force", "--cuda", "12.0")
    assert "sm_75" in done["gpu_code"]["cubin"]
