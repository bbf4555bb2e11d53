"""Real programs: healthy, broken as their users report, and cured by the printed fix."""

import json
import os
import shutil
import subprocess
from dataclasses import dataclass

import pytest
from real_builds import WITHOUT_LOCAL

from support.command import BINARY, ids
from support.real import CACHE, CACHES, FITTING_GPU, SYSTEM_PATH, component, shell

DOCTOR = f"{BINARY} doctor --json {' '.join(FITTING_GPU)}"
LOAD = "python -c 'import ctypes, glob, sys; {}; ctypes.CDLL(glob.glob(sys.prefix + \"/{}\")[0]){}'"
SITE = "lib/python3*/site-packages"
EXPOSE = 'export LD_LIBRARY_PATH=$(echo "$PREFIX"/lib/*/site-packages/nvidia/*/lib | tr " " :)'


@dataclass
class Case:
    program: str
    harm: str
    cause: str
    proof: str  # It passes only if the real loader loads the program's GPU code.
    prepare: str = "true"


CASES = {
    "ctranslate2": Case(
        "ctranslate2",
        "uv pip uninstall nvidia-cublas-cu12; unset LD_LIBRARY_PATH",
        "library-not-found",
        """python -c 'import ctranslate2, ctypes; ctypes.CDLL("libcublas.so.12")'""",
        EXPOSE,
    ),
    "ctranslate2-cudnn": Case(
        "ctranslate2",
        "uv pip install --upgrade --no-deps nvidia-cudnn-cu12",
        "library-not-found",
        LOAD.format("pass", f"{SITE}/ctranslate2.libs/libcudnn-*", ".cudnnOpsInferVersionCheck()"),
        EXPOSE,
    ),
    "vllm": Case(
        "vllm",
        "uv pip install --no-deps torch==2.10.0",
        "package-conflict",
        LOAD.format("import torch", f"{SITE}/vllm/_C*.so", ""),
    ),
    "sglang": Case(
        "sglang",
        "uv pip install torch==2.8.0",
        "package-conflict",
        LOAD.format("import torch", f"{SITE}/sgl_kernel/sm90/common_ops*.so", ""),
    ),
    "bitsandbytes": Case(
        "bitsandbytes",
        "uv pip install --no-deps bitsandbytes==0.47.0",
        "package-conflict",
        LOAD.format("import torch", f"{SITE}/bitsandbytes/*_cuda130.so", ""),
    ),
    "xformers": Case(
        "xformers",
        "uv pip install --no-deps xformers==0.0.28",
        "package-conflict",
        LOAD.format("import torch", f"{SITE}/xformers/_C.so", ""),
    ),
    "cudf": Case(
        "cudf",
        "uv pip uninstall nvidia-nvjitlink",
        "library-not-found",
        "python -c 'import pylibcudf'",
    ),
    "paddle": Case(
        "paddle",
        'rm "$PREFIX"/lib/*/site-packages/nvidia/*/lib/libcu{dnn,blas}.so; unset LD_LIBRARY_PATH',
        "library-not-found",
        "python -c 'import paddle; assert paddle.base.core.cudnn_version() > 8000'",
        'cd "$PREFIX"/lib/*/site-packages/nvidia; ln -s libcudnn.so.8 cudnn/lib/libcudnn.so; '
        f"ln -s libcublas.so.11 cublas/lib/libcublas.so; cd; {EXPOSE}",
    ),
    "llama.cpp": Case(
        "llama-cli",
        'conda remove -p "$PREFIX" --force libcublas',
        "library-not-found",
        "llama-cli --version",
    ),
    "ollama": Case(
        "ollama",
        'rm -r "$PREFIX"/lib/ollama/cuda_v13',
        "framework-cpu-only",
        "LD_LIBRARY_PATH=$LD_LIBRARY_PATH:$PREFIX/lib/ollama:$PREFIX/lib/ollama/cuda_v13 "
        "LD_PRELOAD=libggml-cuda.so /bin/true 2>&1 | (! grep .)",
    ),
}


class Copy:
    """A copy of a component, and a shell that has activated it and keeps its variables."""

    def __init__(self, name, folder):
        self.folder, self.prefix = folder, folder / "env"
        subprocess.run(["cp", "-al", component(f"program-{name}"), self.prefix], check=True)
        for script in self.prefix.glob(f"bin/{name}") if name in ("vllm", "sglang") else ():
            source = script.read_text().partition("\n")[2]
            script.unlink()
            script.write_text(f"#!{self.prefix}/bin/python\n{source}")
            script.chmod(0o755)
        (folder / "bin").mkdir()
        shutil.copy(shutil.which("micromamba"), folder / "bin")
        (folder / "bin/uv").symlink_to(CACHES / "cudamedic-test/bin/uv")
        (folder / "bin/conda").write_text('#!/bin/sh\nexec micromamba "$@" --yes\n')
        (folder / "bin/conda").chmod(0o755)
        (folder / "variables").write_text("")
        self.driver = next(component("conda-compat").rglob("libcuda.so.1")).parent
        self.variables = {name: value for name, value in os.environ.items() if "SSL" in name} | {
            "PREFIX": self.prefix,
            "PATH": f"{self.prefix}/bin:{folder}/bin:{SYSTEM_PATH}",
            "VIRTUAL_ENV": self.prefix,
            "UV_CACHE_DIR": CACHE / ".uv",
            "CONDA_PKGS_DIRS": CACHE / ".packages",
            "CONDA_OVERRIDE_CUDA": "13.0",
        }

    def change(self, script):
        done = shell(
            f"set -e; . ./variables\n{script}\nexport -p >~/variables",
            self.folder,
            **self.variables,
        )
        assert done.returncode == 0, done.stdout.decode()

    def run(self, command, before="true"):
        (self.folder / "command").write_text(f". ./variables; {before}; {command}")
        return shell(WITHOUT_LOCAL + "bash ./command", self.folder, **self.variables)

    def doctor(self, program=""):
        return json.loads(self.run(f"{DOCTOR} {program}").stdout)

    def proves(self, command):
        return self.run(
            command, f"export LD_LIBRARY_PATH=${{LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}}{self.driver}"
        )

    def assert_healthy(self, program):
        for report in (self.doctor(), self.doctor(program)):
            assert ids(report, "error") == [], report["findings"]
            assert len(ids(report, "warning")) <= 1, report["findings"]
        assert report["program"]["can_use_gpu"] is True

    def follow_advice(self, program):
        for finding in self.doctor(program)["findings"]:
            if finding["severity"] == "error":
                self.change("\n".join(finding["commands"]))


@pytest.mark.parametrize("name", CASES)
def test_healthy_then_broken_then_cured(name, near_cache):
    case, copy = CASES[name], Copy(name, near_cache)
    copy.change(case.prepare)
    copy.assert_healthy(case.program)
    assert (done := copy.proves(case.proof)).returncode == 0, done.stdout.decode()

    copy.change(case.harm)
    assert copy.proves(case.proof).returncode != 0
    report = copy.doctor(case.program)
    assert case.cause in ids(report, "error"), report["findings"]
    assert report["program"]["can_use_gpu"] is False

    copy.follow_advice(case.program)
    assert (done := copy.proves(case.proof)).returncode == 0, done.stdout.decode()
    copy.assert_healthy(case.program)


def test_a_cpu_build_from_conda_is_replaced(near_cache):
    copy = Copy("llama.cpp-cpu", near_cache)
    said = copy.run(f"{BINARY} run --why {' '.join(FITTING_GPU)} -- llama-cli --version")
    assert (said.returncode, b"llama-cli did not use the GPU" in said.stdout) == (0, True)
    assert ids(copy.doctor("llama-cli")) == ["framework-cpu-only"]
    copy.follow_advice("llama-cli")
    copy.assert_healthy("llama-cli")
    assert b"ggml_cuda_init" in copy.proves("llama-cli --list-devices").stdout


def test_flashinfer_and_the_edit_to_ninjas_command(near_cache):
    copy = Copy("flashinfer", near_cache)
    assert ids(copy.doctor()) == ["toolkit-missing"]
    builder = next(copy.prefix.glob(f"{SITE}/torch/utils/cpp_extension.py"))
    original = builder.read_bytes()
    copy.change(f"""sed -i "s/'ninja', '-v'/'ninja', '--version'/" {builder}""")
    (finding,) = [item for item in copy.doctor()["findings"] if item["id"] == "package-modified"]
    assert "compiles no extension" in finding["message"]
    copy.change("\n".join(finding["commands"]))
    assert builder.read_bytes() == original


@pytest.mark.parametrize(
    ("name", "program", "command"),
    [
        ("llama.cpp", "llama-cli", "llama-cli --version"),
        ("bitsandbytes", "torch", "python -c 'import torch'"),
        ("paddle", "paddle", CASES["paddle"].proof),
    ],
)
def test_a_run_loads_nothing_but_what_was_predicted(name, program, command, near_cache):
    copy = Copy(name, near_cache)
    copy.change(CASES[name].prepare)
    trace = json.loads(copy.proves(f"{BINARY} trace --json {program}").stdout)
    predicted = {item["name"] for item in trace["libraries"] + trace["opened"] if item["path"]}
    said = copy.proves(f"{BINARY} run --why --verbose -- {command}").stdout.decode()
    shown = said.partition("Loaded")[2].partition("\n\n")[0].partition("Not found")[0]
    loaded = {word.strip(",") for word in shown.split() if word.startswith("lib") and ".so" in word}
    assert loaded
    assert {name for name in loaded if not name.startswith("libnvidia")} <= predicted
