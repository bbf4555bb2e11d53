"""Each port's sample fails on a real stack, and works once `build` has ported it.

A sample is a file or a folder in tests/ports/samples, named after its port. A Python file is run.
A C, C++ or CUDA file is compiled, and run if it has a main(). A folder is a project: it is built,
and its check.py, if it has one, is run against the wheel.

The stack is the current torch with CUDA 13. PORTS_PYTHON and PORTS_CUDA name an environment and a
toolkit that are used instead of those components. A sample whose first line is a comment such as
"needs: gcc-14, python-3.13" gets these parts of NEEDS.
"""

import functools
import json
import os
import re
import shlex
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

from support.command import BINARY
from support.ports import PORTS, files_of, needs_of, sample_of
from support.real import FITTING_GPU, SYSTEM_PATH, component

NEEDS = {
    "cmake-4": ("tools", "conda-cmake-4"),
    "cuda-12": ("cuda", "conda-nvcc-12.0"),
    "gcc-14": ("tools", "conda-gcc-14"),
    "numpy-1": ("python", "conda-numpy-1"),
    "python-3.13": ("python", "conda-python-3.13"),
    "torch-1.4": ("python", "pypi-torch-1.4"),
    "torch-1.13": ("python", "pypi-torch-1.13"),
    "torch-2.8": ("python", "pypi-torch"),
}
USES_TORCH = r'#\s*include\s*[<"](torch|ATen|c10|caffe2|pybind11|TH\w*)/|\b(import|from) torch\b'
# What torch gives nvcc for every extension.
TORCH_NVCC_FLAGS = [
    "--expt-relaxed-constexpr",
    *(
        f"-D__CUDA_NO_{name}__"
        for name in ["HALF_OPERATORS", "HALF_CONVERSIONS", "HALF2_OPERATORS"]
    ),
]
# The project around a sample that is one file. Its only build step is the sample's own check.
SETUP = """import subprocess
{imports}
from setuptools import setup
from setuptools.command.build_py import build_py


class Check(build_py):
    def run(self):
        subprocess.run({command!r}, shell=True, check=True)
        super().run()


setup(name="sample", version="1", py_modules=["sample"], cmdclass=dict(build_py=Check))
"""


@functools.cache
def folders_of(python):
    """Its site-packages, and the folder of Python.h."""
    code = "import sysconfig; print(*map(sysconfig.get_path, ['purelib', 'include']), sep='\\n')"
    return [*map(Path, subprocess.check_output([python, "-c", code], text=True).splitlines())]


class Stack:
    def __init__(self, needs, home):
        if "cuda-11.8" in needs:
            pytest.skip("only the lab has nvcc 11.8; `make test-minkowski` meets this port there")
        parts = {
            part: Path(os.environ[variable]) if variable in os.environ else component(name)
            for part, variable, name in [
                ("python", "PORTS_PYTHON", "pypi-torch-cuda13"),
                ("cuda", "PORTS_CUDA", "conda-cuda-13.0"),
            ]
        }
        parts |= {NEEDS[need][0]: component(NEEDS[need][1]) for need in needs}
        self.environment, self.cuda = parts["python"], parts["cuda"]
        self.python = self.environment / "bin/python"
        self.site, self.python_include = folders_of(self.python)
        self.target = next(self.cuda.glob("targets/*"), self.cuda)
        path = [f"{parts[part]}/bin" for part in ["tools", "python", "cuda"] if part in parts]
        self.env = {
            name: value
            for name, value in os.environ.items()
            if not re.search("CUDA|NVCC|FLAGS|LIBRARY_PATH|^CC$|^CXX$", name)
        }
        self.env |= {
            "PATH": ":".join([*path, SYSTEM_PATH]),
            "CUDA_HOME": str(self.cuda),
            "CUDAMEDIC_HOME": str(home),
            "PYTHONDONTWRITEBYTECODE": "1",
        }
        if "gcc-14" in needs:
            self.env |= {"CC": f"{parts['tools']}/bin/gcc", "CXX": f"{parts['tools']}/bin/g++"}

    def run(self, command, folder):
        """`stdout` holds both of its outputs."""
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.run(command, shell=True, cwd=folder, env=self.env, text=True, **pipes)

    def standard(self):
        """The C++ standard in which this torch compiles extensions."""
        builder = self.site / "torch/utils/cpp_extension.py"
        return re.search(r"-std=c\+\+\d+", builder.read_text())[0] if builder.exists() else ""

    def check_of_file(self, sample):
        """A shell line that compiles or runs the file, as cheaply as shows whether it works."""
        if sample.suffix == ".py":
            return f"{self.python} {sample.name}"
        text, torch = sample.read_text(), self.site / "torch"
        is_cuda, is_run = sample.suffix == ".cu", "int main(" in text
        compiler = {
            ".c": "${CC:-gcc} $CFLAGS",
            ".cpp": f"${{CXX:-g++}} $CXXFLAGS {self.standard()}",
            ".cu": f"nvcc -arch=sm_86 {self.standard()}",
        }[sample.suffix]
        includes = [self.target / "include", self.target / "include/cccl", self.python_include]
        includes += [self.site / "numpy/_core/include", self.cuda / "include"]
        flags = []
        if re.search(USES_TORCH, text):
            includes += [torch / "include", torch / "include/torch/csrc/api/include"]
            flags += ["-DTORCH_EXTENSION_NAME=sample", *(TORCH_NVCC_FLAGS if is_cuda else [])]
            if is_run:
                names = ["c10", "torch_cpu", *(["c10_cuda", "torch_cuda"] if is_cuda else [])]
                flags += [f"-L{torch}/lib", *(f"-l{name}" for name in names)]
                flags += ["-Xlinker", f"-rpath={torch}/lib"]
        flags += [f"-I{folder}" for folder in includes]
        command = f"{compiler} {sample.name} {shlex.join(flags)}"
        if is_run:
            return f"{command} -o program && ./program"
        return f"{command} {'-cubin' if is_cuda else '-fsyntax-only'}"

    def check_of_folder(self, sample):
        if (sample / "setup.py").exists():
            return f"TORCH_CUDA_ARCH_LIST=8.6 {self.python} setup.py build"
        return "cmake -B build -DCMAKE_CUDA_ARCHITECTURES=86 && cmake --build build"

    def build(self, project, *options):
        """The names of the ports that `cudamedic build` applied."""
        command = [BINARY, "build", project, "--python", self.environment, *FITTING_GPU]
        command += ["--yes", "--force", "--json", *options]
        done = subprocess.run(command, env=self.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr + done.stdout
        return [port["name"] for port in json.loads(done.stdout)["ports"]]


def write_project(sample, command, folder):
    if sample.is_dir():
        return shutil.copytree(sample, folder)
    folder.mkdir()
    shutil.copy(sample, folder)
    (folder / "sample.py").touch()
    imports = (
        "import torch.utils.cpp_extension" if re.search(USES_TORCH, sample.read_text()) else ""
    )
    (folder / "setup.py").write_text(SETUP.format(imports=imports, command=command))
    return folder


def is_foreseen(port):
    """Whether the scan's diff holds all that the port does."""
    return not {"error", "add", "tools"} & port.keys()


@pytest.mark.parametrize("port", PORTS, ids=lambda port: port["name"])
def test_port(port, tmp_path):
    sample = sample_of(port)
    stack = Stack(needs_of(sample), tmp_path / "home")
    check = stack.check_of_folder(sample) if sample.is_dir() else stack.check_of_file(sample)
    unported = stack.run(check, write_project(sample, check, tmp_path / "unported"))
    assert unported.returncode != 0, "the sample works without its port"

    project = write_project(sample, check, tmp_path / "project")
    patch, wheels = tmp_path / "ports.diff", tmp_path / "wheels"
    if sample.is_file() and is_foreseen(port):
        assert port["name"] in stack.build(project, "--dry-run", "--patch", patch), unported.stdout
        ported = stack.run(f"patch -p1 < {patch} && {check}", project)
        assert ported.returncode == 0, ported.stdout
    else:
        saving = ["--wheel-dir", wheels] if (project / "setup.py").exists() else []
        assert port["name"] in stack.build(project, "--patch", patch, *saving), unported.stdout
        if sample / "check.py" in files_of(sample):
            (wheel,) = wheels.glob("*.whl")
            zipfile.ZipFile(wheel).extractall(wheels)
            checked = stack.run(
                f"{stack.python} {shutil.copy(sample / 'check.py', wheels)}", wheels
            )
            assert checked.returncode == 0, checked.stdout
        if patch.exists() and patch.read_text():
            assert stack.run(f"patch -p1 < {patch}", project).returncode == 0

    # What has been ported is left as it is.
    patch.unlink(missing_ok=True)
    stack.build(project, "--dry-run", "--patch", patch)
    assert not patch.exists() or patch.read_text() == ""
