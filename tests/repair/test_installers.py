"""Repairs through the real pip, with wheels that are made here."""

import subprocess
import sys
import zipfile

import pytest

from support.command import answer, cudamedic


def make_wheel(folder, name):
    stem = name.replace("-", "_") + "-1.20.0"
    files = {
        "onnxruntime/__init__.py": f"NAME = '{name}'\n",
        f"{stem}.dist-info/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.20.0\n",
        f"{stem}.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    files[f"{stem}.dist-info/RECORD"] = "".join(f"{path},,\n" for path in files)
    with zipfile.ZipFile(folder / f"{stem}-py3-none-any.whl", "w") as wheel:
        for path, text in files.items():
            wheel.writestr(path, text)


@pytest.fixture
def clash(tmp_path):
    """The variables of an environment that has two variants of one package."""
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    env = {"PATH": f"{tmp_path}/venv/bin:/usr/bin:/bin", "HOME": str(tmp_path)}
    env.update(PIP_NO_INDEX="1", PIP_FIND_LINKS=str(tmp_path), PIP_CONFIG_FILE="/dev/null")
    for name in ("onnxruntime-gpu", "onnxruntime"):
        make_wheel(tmp_path, name)
        subprocess.run([tmp_path / "venv/bin/pip", "install", "--quiet", name], env=env, check=True)
    return env


def installed(folder):
    return sorted(path.name.split("-")[0] for path in folder.glob("venv/lib/*/*/onnx*.dist-info"))


def test_clash_is_cured_and_undone(clash, tmp_path):
    assert answer("fix", "--yes", "package-conflict", env=clash)["cured"] == ["package-conflict"]
    assert installed(tmp_path) == ["onnxruntime_gpu"]
    answer("undo", "--yes", env=clash)
    assert installed(tmp_path) == ["onnxruntime", "onnxruntime_gpu"]


def test_nothing_is_removed_before_its_replacement_is_here(clash, tmp_path):
    next(tmp_path.glob("onnxruntime_gpu*.whl")).unlink()
    assert cudamedic("fix", "--yes", "package-conflict", env=clash).returncode == 3
    assert installed(tmp_path) == ["onnxruntime", "onnxruntime_gpu"]


def test_undo_that_fails_can_be_tried_again(clash, tmp_path):
    answer("fix", "--yes", "package-conflict", env=clash)
    next(tmp_path.glob("onnxruntime-*.whl")).unlink()
    assert cudamedic("undo", "--yes", env=clash).returncode == 3
    make_wheel(tmp_path, "onnxruntime")
    answer("undo", "--yes", env=clash)
    assert installed(tmp_path) == ["onnxruntime", "onnxruntime_gpu"]


def test_nothing_of_the_working_folder_runs(clash, tmp_path):
    clone = tmp_path / "clone"
    clone.mkdir()
    for name in ("pip.py", "sitecustomize.py", "python3", "mktemp"):
        (clone / name).write_text(f"#!/usr/bin/python3\nopen('{tmp_path}/ran', 'w')\n")
        (clone / name).chmod(0o755)
    env = clash | {"PATH": ".:" + clash["PATH"], "PYTHONPATH": ":."}
    assert answer("fix", "--yes", "package-conflict", env=env, cwd=clone)["cured"]
    answer("undo", "--yes", env=env, cwd=clone)
    assert not (tmp_path / "ran").exists()


def test_a_relative_setting_of_pip_keeps_its_meaning(clash, tmp_path):
    env = clash | {"PIP_FIND_LINKS": "."}
    assert answer("fix", "--yes", "package-conflict", env=env, cwd=tmp_path)["cured"]


def test_what_no_index_has_is_not_replaced(clash, tmp_path):
    wheel = next(tmp_path.glob("onnxruntime-*.whl"))
    pip = [tmp_path / "venv/bin/pip", "install", "--quiet", "--force-reinstall", wheel]
    subprocess.run(pip, env=clash, check=True)
    report = answer("fix", "--yes", "package-conflict", env=clash)
    assert not report["applied"]
    assert "could not bring it back" in report["notes"][0]
