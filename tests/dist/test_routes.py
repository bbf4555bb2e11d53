"""Each way to get the program, outside the checkout and as an ordinary user."""

import json
import os
import platform
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from support.command import PROJECT, ids

AS_NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
NETWORK_SETTINGS = ("PIP_", "UV_", "SSL_", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
VENV = "python3 -m venv venv && venv/bin/pip install --quiet"
DOCTOR = "doctor --for build --json"
# What gets it, and what then runs it.
ROUTES = {
    "binary": (
        "sha256sum --check --quiet SHA256SUMS && mkdir 'a b' && mv cudamedic 'a b'",
        "'a b'/",
    ),
    "tarball": (
        "mkdir t && tar -xzf *.tar.gz -C t --strip-components=1 && cd t"
        " && sha256sum --check --quiet SHA256SUMS && test -s share/doc/*/THIRD_PARTY_LICENSES",
        "t/bin/",
    ),
    "pip": (f"{VENV} --no-index *.whl && test -s venv/share/man/man1/cudamedic.1", "venv/bin/"),
    "uvx": (f"{VENV} uv", "venv/bin/uvx --offline --no-index --find-links . "),
    "deb-unpacked": ("dpkg-deb --extract *.deb d", "d/usr/bin/"),
    "git": (f'{VENV} "git+file://$HOME/source"', "venv/bin/"),
}


@pytest.fixture
def home():
    with tempfile.TemporaryDirectory() as folder:
        for file in filter(Path.is_file, (PROJECT / "dist").iterdir()):
            shutil.copy(file, folder)
        subprocess.run(["git", "clone", "--quiet", PROJECT, f"{folder}/source"], check=True)
        if os.geteuid() == 0:
            subprocess.run(["chown", "-R", "65534:65534", folder], check=True)
        yield Path(folder)


def as_user(home, script):
    env = {k: v for k, v in os.environ.items() if k.upper().startswith(NETWORK_SETTINGS)}
    env |= {"HOME": str(home), "PATH": "/usr/bin:/bin"}
    command = [*(AS_NOBODY if os.geteuid() == 0 else []), "bash", "-c", script]
    return subprocess.run(command, cwd=home, env=env, capture_output=True, text=True)


def assert_diagnoses(home, before):
    done = as_user(home, f"CUDA_HOME=/nowhere {before}cudamedic {DOCTOR}")
    assert done.returncode == 1, done.stderr
    assert "cuda-home-wrong" in ids(json.loads(done.stdout))


def assert_works_from_python(home):
    """`explain`, `setup` and the Python package, with the environment not on PATH."""
    log = "echo \"nvcc fatal : Unsupported gpu architecture 'compute_30'\""
    for program in ("venv/bin/cudamedic", "venv/bin/python -m cudamedic"):
        explained = as_user(home, f"{log} | {program} explain --json")
        assert ids(json.loads(explained.stdout)) == ["arch-unsupported-by-toolkit"]
    project = "mkdir project && echo torch==2.4.1 > project/requirements.txt"
    options = "--dry-run --json --source pypi --gpu sm_86 --driver 580.95.05"
    planned = as_user(home, f"{project} && venv/bin/cudamedic setup project {options}")
    assert json.loads(planned.stdout)["stack"]["torch"]["version"] == "2.4.1", planned.stderr
    code = "import cudamedic; print(cudamedic.doctor().data['machine']['python']['prefix'])"
    assert as_user(home, f'venv/bin/python -c "{code}"').stdout == f"{home}/venv\n"


@pytest.mark.parametrize("route", ROUTES)
def test_a_route_ends_in_a_diagnosis(home, route):
    script, before = ROUTES[route]
    done = as_user(home, script)
    assert done.returncode == 0, done.stdout + done.stderr
    assert_diagnoses(home, before)
    if before == "venv/bin/":
        assert_works_from_python(home)


def test_cmake_installs_it_with_its_manual(home):
    build = PROJECT / f"build-dist-{platform.machine()}"
    subprocess.run(["cmake", "--install", build, "--prefix", home / "p"], check=True)
    assert_diagnoses(home, "p/bin/")
    assert "doctor" in as_user(home, "groff -man -Tascii p/share/man/man1/cudamedic.1").stdout
    assert len(list(home.glob("p/share/*/*/*cudamedic*"))) == 5
    assert (home / "p/share/cudamedic/skills/cudamedic/SKILL.md").exists()
