"""`import cudamedic` and `python -m cudamedic`, laid out as the wheel installs them."""

import json
import shutil
import subprocess
import sys

import pytest

from support.command import BINARY, PROJECT
from support.workshop import write_files

BAD_ARCH = "nvcc fatal   : Unsupported gpu architecture 'compute_30' <script>\u202e</script>"


@pytest.fixture
def python(tmp_path):
    """Runs a virtual environment's Python, which has a CPU-only torch and is not on PATH."""
    prefix = tmp_path / "a venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", prefix], check=True)
    site = next(prefix.glob("lib/*/site-packages"))
    shutil.copytree(PROJECT / "python/cudamedic", site / "cudamedic")
    (prefix / "bin/cudamedic").symlink_to(BINARY)
    version = "__version__ = '2.4.0+cpu'\ncuda = None\n"
    write_files(site, {"torch/__init__.py": "", "torch/version.py": version})

    def run(*arguments):
        env = {"PATH": "/usr/bin:/bin", "HOME": str(tmp_path)}
        command = [prefix / "bin/python", *arguments]
        return subprocess.run(command, env=env, cwd=tmp_path, capture_output=True, text=True)

    return run


def printed(python, code):
    done = python("-c", f"import cudamedic, os, pathlib\n{code}")
    assert done.stderr == ""
    return done.stdout


def test_doctor_examines_the_running_interpreter(python):
    code = """r = cudamedic.doctor(gpu="sm_86", driver="580.95.05")
print(r.ok, r.findings[0].id, r.findings[0].confidence); print(r); print(r._repr_html_())"""
    text = printed(python, code)
    assert text.startswith("True framework-cpu-only None\n1 warning.\n")
    assert "Packages  torch 2.4.0+cpu" in text
    assert "a venv/bin/python</td>" in text


def test_a_library_path_set_too_late_does_not_count(python):
    code = """os.environ.update(LD_LIBRARY_PATH="/late", CUDA_HOME="/in-time")
print({v["name"]: v["value"] for v in cudamedic.doctor().data["machine"]["variables"]})"""
    text = printed(python, code)
    assert "/in-time" in text
    assert "/late" not in text


@pytest.mark.parametrize("log", ["TEXT", "RuntimeError(TEXT)", "pathlib.Path('-log')"])
def test_explain_keeps_a_log_as_text(python, log):
    code = f"""TEXT = {BAD_ARCH!a}; pathlib.Path("-log").write_bytes(TEXT.encode())
r = cudamedic.explain({log}); print(r.findings[0].id); print(r._repr_html_())"""
    text = printed(python, code)
    assert text.startswith("arch-unsupported-by-toolkit")
    assert "&lt;script&gt;" in text
    assert "<script" not in text
    assert "\u202e" not in text


def test_an_unrecognised_failure_is_not_ok(python):
    code = "r = cudamedic.explain('a.c:3:1: error: eaten by a grue'); print(r.ok, r)"
    text = printed(python, code)
    assert text.startswith("False")
    assert "grue" in text


def test_bad_input_raises(python):
    error = python("-c", "import cudamedic; cudamedic.doctor(gpu='fast')").stderr
    assert "Error: --gpu fast: expected an architecture" in error


def test_the_module_runs_the_program_for_its_interpreter(python):
    done = python("-m", "cudamedic", "doctor", "--json", "--strict", "--gpu", "sm_86")
    assert done.returncode == 1
    assert json.loads(done.stdout)["machine"]["python"]["prefix"].endswith("a venv")


def test_a_program_that_cannot_use_the_gpu_is_not_ok(python):
    text = printed(python, "r = cudamedic.doctor('torch'); print(r.ok, r.verdict)")
    assert text.startswith("False torch cannot use the GPU")


def test_a_command_under_run_gets_nothing_from_the_module(python):
    script = 'yes | head -1; echo "${CUDAMEDIC_PYTHON-unset}"'
    done = python("-m", "cudamedic", "run", "--for", "run", "--", "sh", "-c", script)
    assert (done.stdout, done.stderr) == ("y\nunset\n", "")
