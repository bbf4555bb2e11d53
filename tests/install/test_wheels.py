"""--source pypi and --env, with real pip and venv, and an index on loopback."""

import json
import subprocess
import sys

import pytest

from support import releases
from support.mirror import Link, below, tarball
from support.user import User
from support.wheels import publish, wheel

PYTHON = "python@{}.{}".format(*sys.version_info)


def as_in_wheel(folder, files):
    """A wheel has no links, and names each library by its soname."""
    kept = {}
    for path, content in files.items():
        if not isinstance(content, Link):
            kept[path] = content
        elif ".so." in path:
            kept[path] = kept.pop(f"lib/{content}")
    return below(folder, kept)


@pytest.fixture
def indexed(stocked):
    stocked.env |= {"PIP_INDEX_URL": f"{stocked.mirror.url}/simple", "PIP_CONFIG_FILE": "/dev/null"}
    stocked.replace_data(
        "sources",
        lambda text: text.replace("https://pypi.nvidia.com", f"{stocked.mirror.url}/simple"),
    )
    return stocked


def test_a_stack_from_wheels_and_its_lock(indexed, tmp_path):
    parts = releases.toolkit("13.0")
    names = {
        "nvcc": ("nvidia-cuda-nvcc", "cuda_nvcc"),
        "cudart": ("nvidia-cuda-runtime", "cuda_cudart"),
    }
    for name, component in names.values():
        publish(indexed, name, "13.0.88", as_in_wheel("nvidia/cu13", parts[component]))
    publish(
        indexed, "cuda-toolkit", "13.0.2", {}, [(extra, name) for extra, (name, _) in names.items()]
    )
    publish(
        indexed,
        "tensorrt-cu13-libs",
        "10.13.3.9",
        {"tensorrt_libs/libnvinfer.so.10": releases.elf("libnvinfer.so.10")},
    )
    # A source archive would have its setup.py run.
    indexed.mirror.put(
        "simple/tensorrt-cu13-libs/tensorrt_cu13_libs-10.14.1.48.tar.gz", tarball({}, "gz")
    )

    indexed.install("--save", "--source", "pypi", "cuda@13", "tensorrt")
    said = indexed.shell("nvcc; ls $CUDA_HOME/lib64")
    assert all(part in said for part in ("release 13.0", "libcudart.so\n", "libnvinfer.so\n"))
    assert "tensorrt@10.13.3" in json.loads((indexed.work / "cudamedic.lock").read_text())["specs"]

    other = User(tmp_path / "other", indexed.mirror)
    other.work, other.env = indexed.work, indexed.env | other.env
    other.install()
    assert other.stacks()[0]["name"] == indexed.stacks()[0]["name"]


def test_wheels_before_13_have_no_compiler(indexed):
    assert (
        "--runtime-only" in indexed.install("--source", "pypi", "cuda@12.4", statuses=(1,)).stderr
    )


def test_an_environment_with_torch_and_tensorrts_own_bindings(indexed):
    name, content = wheel(
        "tensorrt", "10.1.0", {"tensorrt.py": ""}, tag="cp{}{}-none-any".format(*sys.version_info)
    )
    files = releases.tensorrt_tarball("10.1.0.27") | {f"TensorRT-10.1.0.27/python/{name}": content}
    (indexed.work / "TensorRT.cuda-12.4.tgz").write_bytes(tarball(files, "gz"))
    arguments = ["--env", "venv", PYTHON, "torch@2.5.1", "--file", "TensorRT.cuda-12.4.tgz"]

    assert "environment was not made" in indexed.install(*arguments, statuses=(3,)).stderr
    assert not (indexed.work / "venv").exists()
    for package, version in [
        ("torch", "2.5.1"),
        ("torchvision", "0.20.1"),
        ("torchaudio", "2.5.1"),
    ]:
        publish(indexed, package, version, {f"{package}/__init__.py": ""})
    indexed.install(*arguments)
    subprocess.run(
        [indexed.work / "venv/bin/python", "-c", "import torch, torchvision, tensorrt"], check=True
    )
    assert indexed.default() == {"cuda": "12.4.1", "tensorrt": "10.1.0"}
    assert "not empty" in indexed.install(*arguments, statuses=(2,)).stderr


def test_an_environment_names_the_requirements_that_it_lacks(indexed):
    for package, version in [
        ("torch", "2.5.1"),
        ("torchvision", "0.20.1"),
        ("torchaudio", "2.5.1"),
    ]:
        publish(indexed, package, version, {f"{package}/__init__.py": ""})
    (indexed.work / "requirements.txt").write_text("torch==2.5.1\neinops\nscipy>=1.10\n")
    said = indexed.install("--env", "venv", PYTHON, "requirements.txt").stdout
    assert "left out: einops, scipy" in said
    assert "Ready" not in said


def test_an_installers_reason_is_shown_whole_and_without_credentials(indexed):
    reason = "".join(f"reason {number}\\n" for number in range(200))
    tool = indexed.home / "bin/micromamba"
    tool.parent.mkdir()
    tool.write_text(f"#!/bin/sh\nprintf '{reason}at https://ada:Walnut7@x.example'; exit 1\n")
    tool.chmod(0o755)
    indexed.env["PATH"] = f"{tool.parent}:{indexed.env['PATH']}"
    done = indexed.install("--json", "--env", "venv", "python@3.9", "cuda@12.4", statuses=(3,))
    for said in (done.stderr, json.loads(done.stdout)["error"]["message"]):
        assert all(f"reason {number}\n" in said for number in range(200))
        assert "https://HIDDEN@x.example" in said
