"""conda's share of a setup, with the real micromamba and a channel on loopback."""

import hashlib
import json
import shutil
import sys
from pathlib import Path

import pytest

from support.clone import PYTHON, changed, names
from support.mirror import Link, tarball

MICROMAMBA = shutil.which("micromamba")
pytestmark = pytest.mark.skipif(not MICROMAMBA, reason="micromamba is not installed")
SITE = f"lib/python{PYTHON}/site-packages"


@pytest.fixture
def conda(clone):
    """The channel's layout is that of conda's package specification and repodata.json."""
    records = {}

    def publish(name, version, files, depends=()):
        index = {"name": name, "version": version, "build": "0", "build_number": 0}
        index |= {"depends": list(depends), "subdir": "linux-64"}
        info = {"info/index.json": json.dumps(index), "info/files": "\n".join(files)}
        file, content = f"{name}-{version}-0.tar.bz2", tarball(files | info, "bz2")
        clone.mirror.put(f"conda-forge/linux-64/{file}", content)
        records[file] = index | {
            "size": len(content),
            "sha256": hashlib.sha256(content).hexdigest(),
        }
        records[file]["md5"] = hashlib.md5(content).hexdigest()

    python = f'#!/bin/sh\nexec {Path(sys.executable).resolve()} "$@"\n'
    publish("python", f"{PYTHON}.0", {"bin/python": python, "bin/python3": Link("python")})
    for name in ("pip", "setuptools", "wheel"):
        publish(name, "1.0", {f"share/{name}": ""})
    publish("ffmpeg", "6.1", {"bin/ffmpeg": "#!/bin/sh\necho conda\n"})
    for name, version in [("robot", "2.0"), ("shared", "1.0"), ("six", "1.5")]:
        publish(name, version, {f"{SITE}/{name}.py": f"version = 'conda {version}'\n"}, ["python"])
    clone.mirror.put("conda-forge/linux-64/repodata.json", json.dumps({"packages": records}))
    clone.mirror.put("conda-forge/noarch/repodata.json", json.dumps({"packages": {}}))
    clone.env["MAMBA_EXE"] = MICROMAMBA
    (clone.user.home / ".condarc").write_text(f"channel_alias: {clone.mirror.url}\n")
    for name in ("ffmpeg", "robot", "shared"):
        clone.publish(name)
    listed = "channels: [other]\ndependencies: [mkl=2021, ffmpeg=5.0, robot, shared]\n"
    clone.write({"environment.yml": listed, "main.py": "import robot, shared\n"})
    return clone


BOTH = ("--source", "pypi,conda-forge")


def test_pypi_serves_only_what_is_the_same_project_there(conda):
    answer = conda.setup(*BOTH)
    assert (conda.version("shared"), conda.version("robot")) == ("1.0", "conda 2.0")
    assert conda.shell("ffmpeg") == "conda"
    assert conda.shell('deactivate; echo "$PATH"') == conda.env["PATH"]
    assert changed(answer) == {"ffmpeg": ("5.0", "6.1")}
    assert not [path for path, _ in conda.mirror.requests if path.startswith("other")]


def test_conda_forge_alone(conda):
    conda.write({"environment.yml": "dependencies: [robot, shared, {pip: [six]}]\n"})
    conda.mirror.requests.clear()
    answer = conda.plan("--source", "conda-forge")
    assert answer["packages"]["six"] == "1.5"
    assert not [path for path, _ in conda.mirror.requests if path.startswith("simple")]


def test_a_program_is_never_taken_from_pypi(conda):
    conda.write({"environment.yml": "dependencies: [ffmpeg]\n"})
    answer = conda.plan()
    assert (answer["packages"], names(answer["left_out"])) == ({}, ["ffmpeg"])


def test_a_lock_and_an_offline_run_hold_condas_packages(conda):
    conda.run("--yes", "--download-only", "--save", *BOTH)
    assert conda.plan(*BOTH)["files"][0].endswith("cudamedic.lock")
    conda.mirror.requests.clear()
    assert conda.setup("--offline", *BOTH)["ready"]
    assert (conda.shell("ffmpeg"), conda.mirror.requests) == ("conda", [])
