"""cudamedic.toml and cudamedic.lock."""

import json
import shutil
from pathlib import Path

import pytest

from support import releases
from support.command import ids
from support.mirror import below, tarball
from support.user import User

NEEDS = 'needs = ["cuda@12", "cudnn"]\n'


@pytest.fixture
def project(stocked):
    (stocked.work / "cudamedic.toml").write_text(NEEDS)
    stocked.lock = stocked.work / "cudamedic.lock"
    return stocked


def colleague(project, tmp_path):
    other = User(tmp_path / "other", project.mirror)
    other.work = project.work
    return other


def test_the_lock_reproduces_the_stack(project, tmp_path):
    project.install()
    locked = project.lock.read_text()
    assert str(tmp_path) not in locked
    assert "127.0.0.1" not in locked
    project.mirror.manifest("cuda", "12.6.0", releases.toolkit("12.6.0"))
    other = colleague(project, tmp_path)
    other.install()
    assert other.stacks()[0]["name"] == project.stacks()[0]["name"]
    assert project.lock.read_text() == locked


def test_run_and_doctor_follow_the_project(project):
    project.install("cuda@12.1")
    assert "requirement-unmet" in ids(project.ask("doctor"), "error")
    assert "cudamedic install" in project.run("run", "--", "true", statuses=(1,)).stderr
    project.install()
    assert project.default() == {"cuda": "12.1.1"}
    top = project.work
    project.work = top / "src/deep"
    project.work.mkdir(parents=True)
    assert "release 12.4" in project.shell("nvcc")
    assert "requirement-unmet" not in ids(project.ask("doctor"))
    project.work = top.parent
    assert "release 12.1" in project.shell("nvcc")


def test_new_needs_make_a_new_lock(project):
    project.install()
    (project.work / "cudamedic.toml").write_text(NEEDS.replace("@12", "@12.1"))
    assert "requirement-unmet" in ids(project.ask("doctor"), "error")
    project.install()
    assert "cuda@12.1.1" in json.loads(project.lock.read_text())["specs"]


def test_an_archive_that_has_changed_since_the_lock_is_refused(project, tmp_path):
    project.install()
    project.mirror.manifest(
        "cuda", "12.4.1", {**releases.toolkit("12.4.1"), "cuda_nvcc": {"bin/nvcc": "other"}}
    )
    assert "SHA-256" in colleague(project, tmp_path).install(statuses=(1,)).stderr


def test_a_lock_asks_for_the_file_that_it_pins(project, tmp_path):
    (project.work / "cudnn.tgz").write_bytes(tarball(below("cuda", releases.cudnn("8.9.6")), "gz"))
    project.install("--file", "cudnn.tgz")
    other = colleague(project, tmp_path)
    assert "cudnn.tgz" in other.install(statuses=(1,)).stderr
    other.install("--file", "cudnn.tgz")
    assert "8.9.6" in other.shell("ls $CUDA_HOME/lib64")


def test_options_beside_a_lock(project, tmp_path):
    project.install()
    for option in (["--with", "profilers"], ["--source", "pypi"]):
        assert "pins other files" in project.install(*option, statuses=(2,)).stderr
    image = colleague(project, tmp_path)
    image.install("--runtime-only")
    assert not [path for path in image.contents() if path.suffix == ".h" or path.name == "nvcc"]
    assert "libcudnn.so.9" in image.shell('ls "${LD_LIBRARY_PATH%%:*}"')


def test_a_lock_that_this_gpu_cannot_run(project):
    project.install()
    assert "sm_120" in project.install("--gpu", "sm_120", statuses=(1,)).stdout


def test_save_writes_both_files(stocked):
    stocked.install("--save", "cuda@12.1", "cudnn@8")
    assert 'needs = ["cuda@12.1", "cudnn@8"]' in (stocked.work / "cudamedic.toml").read_text()
    assert "release 12.1" in stocked.shell("nvcc")
    assert "already" in stocked.install("--save", "cuda@12.4", statuses=(2,)).stderr


def test_doctor_holds_python_to_the_project(project):
    (project.work / "cudamedic.toml").write_text('needs = ["cuda@12.4", "torch@2.4"]\n')
    assert "cu124" in project.install().stdout
    assert "torch@2.4" in str(project.ask("doctor")["findings"])
    assert "release 12.4" in project.shell("nvcc")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_windows_saves_them(project, encoding):
    project.install()
    for file in (project.work / "cudamedic.toml", project.lock):
        file.write_bytes(file.read_text().replace("\n", "\r\n").encode(encoding))
    assert "release 12.4" in project.shell("nvcc")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('needs = ["cuda@12; touch ran"]', "expected a version"),
        ('needs = ["$(touch ran)"]', "no such component"),
        ('needs = ["torch@2.4 --index-url http://127.0.0.1:1"]', "expected a version"),
        ('needs = ["/etc/passwd"]', "no such component"),
        (NEEDS + 'mirror = "http://127.0.0.1:1"', "is not a setting"),
        (NEEDS + 'source = "touch ran"', "conda-forge or pypi"),
        (NEEDS + "format = 2", "newer"),
        ('needs = "cuda"', "a list"),
        ("needs = [", "line 1"),
        ("", "needs"),
    ],
)
def test_a_project_file_can_only_name_specs(project, text, words):
    (project.work / "cudamedic.toml").write_text(text)
    for command in (["install", "--yes"], ["run", "--", "true"]):
        said = project.run(*command, statuses=(2,)).stderr
        assert words in said
        assert "cudamedic.toml" in said
    assert words in str(project.ask("doctor")["unchecked"])
    assert not (project.work / "ran").exists()


@pytest.mark.parametrize(
    ("part", "archive"),
    [
        ({}, {"path": "../../x.tar.xz"}),
        ({}, {"path": "http://127.0.0.1:1/x.tar.xz"}),
        ({}, {"sha256": "../../x"}),
        ({}, {"path": "cuda/redist/nvidia_driver-linux.tar.xz"}),
        ({"name": "../x"}, {}),
        ({"name": "torch"}, {}),
        ({"source": "pypi"}, {"path": "nvidia_evil-1.0-py3-none-any.whl"}),
        ({"source": "pypi"}, {"path": "--index-url"}),
        ({"source": "conda-forge"}, {"path": "evil-1.0-0.conda"}),
    ],
)
def test_a_lock_can_only_name_what_we_would_choose(project, part, archive):
    project.install()
    lock = json.loads(project.lock.read_text())
    first = lock["parts"][0]
    first |= {**part, "archives": [first["archives"][0] | archive]}
    project.lock.write_text(json.dumps(lock))
    assert "cudamedic.lock" in project.install(statuses=(2,)).stderr


def test_a_project_of_format_1_opens(user):
    shutil.copytree(
        Path(__file__).with_name("samples") / "project-1", user.work, dirs_exist_ok=True
    )
    parts = user.ask("install", "--dry-run")["parts"]
    assert [(part["name"], part["version"], len(part["archives"])) for part in parts] == [
        ("cuda", "12.4.1", 3),
        ("cudnn", "9.1.0", 1),
    ]
    shutil.copytree(Path(__file__).with_name("samples") / "store-1", user.store, symlinks=True)
    assert "requirement-unmet" not in ids(user.ask("doctor"))
