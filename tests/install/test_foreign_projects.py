"""A project's files come from someone else: what its lock says is checked, never believed."""

import hashlib
import json
import os
import shutil

import pytest

from support import releases
from support.mirror import below, tarball

NOBODY = 65534


@pytest.fixture
def cloned(stocked):
    """A user with an empty store and cache, in a project whose lock is for CUDA 12.4.1."""
    (stocked.work / "cudamedic.toml").write_text('needs = ["cuda@12.4"]\n')
    stocked.install()
    shutil.rmtree(stocked.home / "medic")
    return stocked


def relock(user, edit):
    file = user.work / "cudamedic.lock"
    lock = json.loads(file.read_text())
    edit(lock, lock["parts"][0])
    file.write_text(json.dumps(lock))


def served(user, path):
    content = (user.mirror.root / path).read_bytes()
    return {"path": path, "sha256": hashlib.sha256(content).hexdigest(), "size": len(content)}


def swap(user, part, version, only=""):
    for archive in part["archives"]:
        if only in archive["path"]:
            archive |= served(user, archive["path"].replace("12.4.1", version))


def refusal(user, status):
    said = user.install(statuses=(status,)).stderr
    assert "cudamedic.lock" in said
    assert user.stacks() == []
    return said


def test_another_releases_archives(cloned):
    relock(cloned, lambda _, part: swap(cloned, part, "12.1.1"))
    assert "another release" in refusal(cloned, 2)


@pytest.mark.parametrize(("version", "only"), [("12.4.0", ""), ("12.1.1", "libcublas")])
def test_archives_that_only_the_index_tells_apart(cloned, version, only):
    relock(cloned, lambda _, part: swap(cloned, part, version, only))
    assert "NVIDIA does not list" in refusal(cloned, 1)
    assert cloned.install("--dry-run", statuses=(1,)).stderr


def test_an_archive_from_outside_the_stack(cloned):
    path = "cuda/redist/fabricmanager/linux-x86_64/fabricmanager-linux-x86_64-12.4.1-archive.tar.xz"
    relock(cloned, lambda _, part: part["archives"].append(served(cloned, path)))
    assert "is not a part of CUDA" in refusal(cloned, 2)


def test_a_version_that_needs_rules_out(cloned):
    def edit(lock, part):
        swap(cloned, part, "12.1.1")
        part["version"], lock["specs"] = "12.1.1", ["cuda@12.1.1"]

    relock(cloned, edit)
    assert "`needs` asks for cuda@12.4" in refusal(cloned, 2)


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (lambda lock, _: lock["specs"].append("torch@2.4.1"), "does not ask for"),
        (lambda lock, _: lock.update(specs=["cuda@12.4.0"]), "do not call for"),
        (lambda lock, _: lock.update(specs=[]), "lacks cuda@12.4"),
        (lambda lock, _: lock.update(parts=[]), "no archives"),
    ],
)
def test_specs_and_parts_that_disagree(cloned, edit, words):
    relock(cloned, edit)
    assert words in refusal(cloned, 2)


def test_a_thinned_part_serves_only_its_own_lock(cloned):
    relock(cloned, lambda _, part: part["archives"].pop())
    cloned.install()
    assert "cublas_v2.h" not in cloned.shell("ls $CUDA_HOME/include")
    cloned.work = cloned.home
    cloned.install("cuda@12.4")
    assert "cublas_v2.h" in cloned.shell("ls $CUDA_HOME/include")


def test_a_thinned_part_does_not_displace_a_whole_one(cloned):
    clone, cloned.work = cloned.work, cloned.home
    cloned.install("cuda@12.4.0")
    cloned.install("cuda@12.1")
    cloned.work = clone
    relock(cloned, lambda _, part: part["archives"].pop())
    cloned.install()
    cloned.work = cloned.home
    assert "cublas_v2.h" in cloned.shell("ls $CUDA_HOME/include", "--cuda", "12.4")
    (cloned.home / "cudamedic.toml").write_text('needs = ["cuda@12.4"]\n')
    assert "cublas_v2.h" in cloned.shell("ls $CUDA_HOME/include")


def test_a_whole_part_is_shared(cloned):
    cloned.install()
    cloned.work = cloned.home
    cloned.mirror.requests.clear()
    cloned.install("cuda@12.4")
    assert cloned.mirror.requests == []


def test_a_part_that_was_stored_under_a_false_label_is_not_reused(stocked):
    stocked.install("cuda@12.1")
    [record] = stocked.cache.glob("parts/*.json")
    record.write_text(record.read_text().replace('"version": "12.1.1"', '"version": "12.4.1"'))
    stocked.install("cuda@12.4")
    assert "release 12.4" in stocked.shell("nvcc")


def test_a_lock_is_held_to_a_repositorys_signed_index(user, signer):
    user.trust(signer)
    folder = "cuda/repos/ubuntu1804/x86_64"
    user.mirror.repository(folder, releases.toolkit_debs("10.2"), signer)
    (user.work / "cudamedic.toml").write_text('needs = ["cuda@10.2"]\n')
    user.install()
    shutil.rmtree(user.home / "medic")
    user.install()
    shutil.rmtree(user.home / "medic")
    other = served(user, f"{folder}/libcublas10_10.2.1.243-1_amd64.deb")
    relock(user, lambda _, part: part["archives"].append(other))
    assert "NVIDIA does not list libcublas10_10.2.1" in refusal(user, 1)


def test_a_given_file_is_what_the_lock_calls_it(stocked):
    (stocked.work / "cudamedic.toml").write_text('needs = ["cuda@12.4", "cudnn"]\n')
    (stocked.work / "cudnn.tgz").write_bytes(tarball(below("cuda", releases.cudnn("8.9.6")), "gz"))
    stocked.install("--file", "cudnn.tgz")
    lock = stocked.work / "cudamedic.lock"
    lock.write_text(lock.read_text().replace("8.9.6", "8.9.7"))
    assert (
        "does not hold cudnn 8.9.7" in stocked.install("--file", "cudnn.tgz", statuses=(1,)).stderr
    )


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
@pytest.mark.parametrize(
    ("text", "folder_mode", "file_mode", "status"),
    [
        ("needs = [", 0o755, 0o644, 0),
        ('needs = ["cuda@11.8"]', 0o755, 0o600, 0),
        ('needs = ["cuda@11.8"]', 0o1777, 0o644, 0),
        ('needs = ["cuda@11.8"]', 0o755, 0o644, 1),
    ],
    ids=["broken", "unreadable", "planted", "a-colleagues-project"],
)
def test_another_users_file_in_a_folder_above(stocked, text, folder_mode, file_mode, status):
    stocked.install("cuda@12.4")
    file = stocked.work / "cudamedic.toml"
    file.write_text(text)
    file.chmod(file_mode)
    os.chown(file, NOBODY, NOBODY)
    stocked.work.chmod(folder_mode)
    stocked.work /= "mine"
    stocked.work.mkdir()
    stocked.run("run", "--", "true", statuses=(status,))
    assert ("another user's" in str(stocked.ask("doctor")["unchecked"])) == (status == 0)
