"""What predates manifests: apt repositories, direct archives, and files that needed a login."""

import hashlib
import subprocess
import tempfile

import pytest

from support import releases
from support.command import ids
from support.mirror import Signer, below, deb, tarball
from support.user import GPU

CUDA = "cuda/repos/ubuntu1804/x86_64"
LEARNING = "machine-learning/repos/ubuntu1804/x86_64"
ISAAC = {"cuda": "10.2.89", "cudnn": "8.0.3.33", "tensorrt": "7.1.3"}
TARBALL = "TensorRT-7.1.3.4.Ubuntu-18.04.x86_64-gnu.cuda-10.2.cudnn8.0.tar.gz"


def stock(user, signer, *, tensorrt=True, cudnn=True):
    user.trust(signer)
    user.mirror.repository(CUDA, releases.toolkit_debs("10.2"), signer)
    packages = releases.cudnn_debs("8.0.3.33", "11.0") + releases.cudnn_debs("8.0.5.39", "10.2")
    packages += releases.cudnn_debs("8.0.3.33", "10.2") * cudnn
    packages += (
        releases.tensorrt_debs("7.1.3", "11.0") + releases.tensorrt_debs("7.1.3", "10.2") * tensorrt
    )
    user.mirror.repository(LEARNING, packages, signer, key="7fa2af80.pub", inline=False)
    # Ubuntu 18.04's compiler.
    (user.work / "bin").mkdir()
    for name in ("gcc-7", "g++-7"):
        (user.work / "bin" / name).write_text("#!/bin/sh\n")
        (user.work / "bin" / name).chmod(0o755)
    user.env["PATH"] = f"{user.work}/bin:" + user.env["PATH"]


def passes_doctor(user):
    for before in ((), ("run", "--for", "isaac-2020.2", *GPU, "--", user.binary)):
        done = user.run(*before, "doctor", "--for", "isaac-2020.2", *GPU)
        assert "error[" not in done.stdout
    assert "release 10.2" in user.shell("nvcc")
    assert "for CUDA 10.2" in user.shell("cat $CUDA_HOME/include/cudnn.h")


def test_isaac_in_one_command(user, signer):
    stock(user, signer)
    assert ids(user.ask("doctor", "--for", "isaac-2020.2", *GPU), "error")
    user.install("isaac-2020.2")
    assert user.default() == ISAAC
    passes_doctor(user)
    assert not (user.home / "script-ran").exists()
    assert not [
        path
        for path in user.mirror.downloads()
        if any(word in path for word in ("drivers", "compat", "nsight", "10.2.1", "cuda11"))
    ]
    assert (user.store / "current/lib64/libcudnn.so").exists()
    assert (user.store / "current/lib64/libcublas.so").exists()


def test_real_apt_accepts_the_mirror(user, signer, tmp_path):
    stock(user, signer)
    root = tmp_path / "apt"
    for folder in (
        "etc/apt/preferences.d",
        "var/lib/apt/lists/partial",
        "var/cache/apt/archives/partial",
    ):
        (root / folder).mkdir(parents=True)
    (root / "key.asc").write_bytes(signer.public)
    lines = [
        f"deb [signed-by={root}/key.asc] {user.mirror.url}/{folder} /\n"
        for folder in (CUDA, LEARNING)
    ]
    (root / "etc/apt/sources.list").write_text("".join(lines))
    (root / "settings").write_text(
        f'Dir "{root}"; APT::Sandbox::User "root"; APT::Architecture "amd64";\n'
    )
    script = (
        "apt-get update --error-on=any && apt-get install --simulate libcudnn8-dev cuda-nvcc-10-2"
    )
    said = subprocess.check_output(
        script, shell=True, env={**user.env, "APT_CONFIG": root / "settings"}, text=True
    )
    assert "Inst libcudnn8 (8.0.5.39-1+cuda10.2" in said


def local_repository(packages):
    debs = {f"{package[0]}_{package[1]}_amd64.deb": deb(*package) for package in packages}
    return deb("nv-tensorrt-repo-ubuntu1804", "1-1", below("var/nv-tensorrt-repo", debs))


def tensorrt_files(form):
    packages = releases.tensorrt_debs("7.1.3", "10.2")
    if form == "debs":
        return {f"{package[0]}.deb": deb(*package) for package in packages}
    if form == "repository":
        return {"repo.deb": local_repository(packages + releases.cudnn_debs("8.0.0.180", "10.2"))}
    return {
        TARBALL if form == "tarball" else "download (1)": tarball(
            releases.tensorrt_tarball("7.1.3.4"), "gz"
        )
    }


@pytest.mark.parametrize("form", ["tarball", "renamed", "debs", "repository"])
def test_isaac_with_tensorrt_from_a_file(user, signer, form):
    stock(user, signer, tensorrt=False)
    said = user.install("isaac-2020.2", statuses=(1,)).stderr
    for part in ("TensorRT-*7.1.3*cuda-10.2*", "developer.nvidia.com/tensorrt", "login", "--file"):
        assert part in said
    assert not user.mirror.downloads()

    flags = []
    for name, content in tensorrt_files(form).items():
        (user.work / name).write_bytes(content)
        flags += ["--file", name]
    user.install(*flags, "isaac-2020.2")
    assert user.default() == ISAAC
    passes_doctor(user)
    assert next(user.store.glob("parts/tensorrt*/lib/libnvinfer.so.7")).is_symlink()
    if form == "tarball":
        assert user.shell("trtexec") == "trtexec\n"


def test_cudnn_from_a_direct_archive_with_a_known_hash(user, signer):
    stock(user, signer, cudnn=False)
    assert "cudnn-archive" in user.install("isaac-2020.2", statuses=(1,)).stderr
    content = tarball(below("cuda", releases.cudnn("8.0.3", "10.2", "lib64")), "gz")
    user.mirror.put("redist/cudnn/v8.0.3/cudnn-10.2-linux-x64-v8.0.3.33.tgz", content)
    assert "not b3d487c621e24b57" in user.install("isaac-2020.2", statuses=(1,)).stderr
    real = "b3d487c621e24b5711983b89bb8ad34f0378bdbf8a1a4b86eefaa23b19956dcc"
    user.replace_data(
        "archives", lambda text: text.replace(real, hashlib.sha256(content).hexdigest())
    )
    user.install("isaac-2020.2")
    passes_doctor(user)


def spoil(user, path, old, new):
    file = user.mirror.root / path
    assert old in file.read_bytes()
    file.write_bytes(file.read_bytes().replace(old, new, 1))


@pytest.mark.parametrize("fault", ["inline", "detached", "unsigned", "index", "other key", "deb"])
def test_a_repository_that_was_tampered_with(user, signer, fault):
    stock(user, signer)
    if fault == "inline":
        (user.mirror.root / CUDA / "Release.gpg").unlink(missing_ok=True)
        spoil(user, f"{CUDA}/InRelease", b"NVIDIA", b"NVIDIB")
    elif fault == "detached":
        spoil(user, f"{LEARNING}/Release", b"NVIDIA", b"NVIDIB")
    elif fault == "unsigned":
        (user.mirror.root / LEARNING / "Release.gpg").unlink()
    elif fault == "index":
        spoil(user, f"{CUDA}/Packages.gz", b"\x1f\x8b\x08\x00", b"\x1f\x8b\x08\x01")
    elif fault == "deb":
        spoil(user, f"{CUDA}/cuda-nvcc-10-2_10.2.89-1_amd64.deb", b"100644", b"100755")
    else:
        with tempfile.TemporaryDirectory() as home:
            stranger = Signer(home)
            user.mirror.repository(CUDA, [], stranger)
            stranger.close()
    said = user.install("isaac-2020.2", statuses=(1,)).stderr
    assert ("SHA-256" if fault in ("index", "deb") else "sign") in said
    assert user.default() == {}


def test_a_file_joins_the_stack_without_a_network(stocked):
    stocked.install("cuda@12.4")
    stocked.mirror.requests.clear()
    name = "cudnn-linux-x86_64-8.9.6.50_cuda12-archive"
    (stocked.work / f"{name}.tar.xz").write_bytes(tarball(below(name, releases.cudnn("8.9.6"))))
    stocked.install("--file", f"{name}.tar.xz")
    assert stocked.default() == {"cuda": "12.4.1", "cudnn": "8.9.6"}
    assert stocked.mirror.requests == []
    said = stocked.install("cuda@11.8", "--file", f"{name}.tar.xz", statuses=(1,)).stdout
    assert "works with CUDA 12.0" in " ".join(said.split())


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (None, "no such file"),
        (b"", "not an archive"),
        (b"<html>Log in</html>", "not an archive"),
        (tarball({"notes/a.txt": "x"}), "no cuDNN"),
        (
            tarball(below("cuda", releases.library("libcudnn", "9.1.0", arch="aarch64"))),
            "Linux on x86_64",
        ),
        (
            tarball(
                {"cuda/include/cudnn_version.h": releases.cudnn("9.1.0")["include/cudnn_version.h"]}
            ),
            "no libraries",
        ),
        (deb("vim", "9.0", {"usr/bin/vim": ""}), "no cuDNN"),
        (deb(*releases.cudnn_debs("8.0.3.33", "10.2")[1]), "only headers"),
    ],
    ids=range(8),
)
def test_a_file_that_is_none_of_these(user, content, words):
    if content is not None:
        (user.work / "given").write_bytes(content)
    assert words in user.install("--file", "given", statuses=(2,)).stderr
